"""The agent: frames go in one at a time, and questions can be asked between any two."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from ..memory.database import Database, is_memory
from ..memory.records import Keyframe
from ..memory.replacement import successors
from ..memory.scene import Place
from ..memory.stays import SHORT_SHOT
from ..memory.store import Store
from ..sensors.captions import Caption
from ..sensors.errors import HippocamError
from ..sensors.images import checked_rgb
from ..sensors.models import Models
from ..sensors.opening import open_source
from ..sensors.readings import Readings
from ..sensors.sources import Frame, Source
from .answering.dispatch import Conversation
from .answers import Answer, Change, Evidence, Object
from .changes import changes
from .faculties import Faculties
from .inventory import Inventory
from .settings import Settings
from .spotting import spot_stored
from .vocabulary import Vocabulary, vocabulary_text
from .watcher import Watcher

FIRST_CATCH_UP = 256


class Agent:
    """Opens the memory in a folder, or starts one there. Use it from one thread at a time.

    `models` lets several agents share one loaded set.
    """

    def __init__(self, memory: str | Path, settings: Settings | None = None, models: Models | None = None) -> None:
        folder, settings = Path(memory).expanduser(), settings or Settings()
        words = vocabulary_text(Path(settings.vocabulary)) if settings.vocabulary else None
        if models is None and not is_memory(folder):
            # A model that can't be had should leave no empty memory behind.
            models = Models(settings.checkpoints(), settings.device)
        self._database = Database(folder)
        try:
            facts = self._database.facts()
            self._models = models or Models(settings.checkpoints(facts.get("models")), settings.device)
            self._check_models(facts)
        except BaseException:
            self._database.close()
            raise
        self._words = words or facts.get("vocabulary") or vocabulary_text()
        self._store = Store(self._database)
        self._faculties = Faculties(self._store, self._models, Vocabulary.parse(self._words), settings)
        self._conversation = Conversation()
        self._blas = ThreadpoolController()
        self._next_source: tuple[str, datetime | None, str | None] = "camera", None, None
        self._next_captions: list[Caption] = []
        self._watcher: Watcher | None = None
        self._shot_length = 0
        self._last_inventory: Inventory | None = None
        self._is_closed = False

    def begin(
        self, name: str, started_at: datetime | None = None, world: str | None = None, captions: Iterable[Caption] = ()
    ) -> None:
        """Start a new source, with a clock of its own. `started_at` is its wall-clock start, if that is known.

        Sources that name one `world` have their poses in one frame.
        """
        self._record_duration()
        self._next_source, self._watcher = (str(name), started_at, world), None
        self._next_captions = list(captions)

    def observe(
        self,
        rgb: np.ndarray,
        time_s: float,
        depth_m: np.ndarray | None = None,
        world_from_camera: np.ndarray | None = None,
        intrinsics: ArrayLike | None = None,
    ) -> None:
        """Watch one (height, width, 3) uint8 frame. Times are seconds, and must rise within a source."""
        if not isinstance(time_s, numbers.Real) or not math.isfinite(time_s):
            raise HippocamError(f"time_s must be a number of seconds, not {time_s!r}")
        rgb = checked_rgb(rgb)
        readings = Readings.checked((rgb.shape[1], rgb.shape[0]), depth_m, world_from_camera, intrinsics)
        self._observe(Frame(float(time_s), lambda: rgb, readings))

    def watch(self, source: Source | str | Path, progress: Callable[[float], object] | None = None) -> None:
        """Watch a whole video file or frame folder as a new source. `progress` is given each frame's time."""
        source = open_source(source) if isinstance(source, str | Path) else source
        self.begin(source.name)
        for frame in source:
            self._observe(frame)
            if progress:
                progress(frame.time_s)
        self.begin("camera")

    def ask(self, question: str, at: float | None = None) -> Answer:
        """`at` leaves out what was first seen later than this many seconds, counted over all sources."""
        if at is not None and not at >= 0:
            raise HippocamError(f"the time to ask at must be 0 seconds or later, not {at}")
        with self.snapshot(math.inf if at is None else at) as inventory:
            return self._conversation.answer(question, inventory)

    def objects(self) -> list[Object]:
        with self.snapshot() as inventory:
            return list(inventory.objects.values())

    def object(self, object_id: int) -> Object | None:
        """The object that now stands for an id given out earlier, or None if it is no longer believed in."""
        with self.snapshot() as inventory:
            heirs = set(successors(self._store, object_id))
            current = {thing.id for thing in inventory.things if heirs.intersection(thing.sighting_ids + thing.strays)}
            return next((one for one in inventory.objects.values() if one.id in current), None)

    def places(self) -> list[Place]:
        with self.snapshot() as inventory:
            return inventory.scene.places()

    def place(self, place_id: int) -> Place | None:
        """The place that now stands for an id given out earlier."""
        return next((place for place in self.places() if place_id in [visit.id for visit in place.visits]), None)

    def graph(self) -> nx.MultiDiGraph:
        """Nodes are ("place", id) and ("visit", id). Edges have the keys "in", "transition" and "revisit"."""
        with self.snapshot() as inventory:
            return inventory.scene.graph

    def changes(self) -> list[Change]:
        """What has moved, gone or come, the latest first."""
        with self.snapshot() as inventory:
            return changes(inventory)

    def loops(self) -> list[tuple[Evidence, Evidence]]:
        """Each moment that shows an earlier view again, with that view."""
        with self.snapshot() as inventory:
            return [(inventory.evidence_at(key), inventory.evidence_at(old)) for key, old in inventory.scene.loops]

    def close(self) -> None:
        """Everything watched is already stored. This also stores what follows from it, so later questions are quick."""
        try:
            if not self._is_closed and self._database.is_writer:
                self._catch_up()
        finally:
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        else:
            self._release()

    def _release(self) -> None:
        self._is_closed, self._watcher = True, None
        self._database.close()

    def _observe(self, frame: Frame) -> None:
        watcher = self._watcher or self._start_source(frame.time_s)
        if watcher.time_s is not None and frame.time_s <= watcher.time_s:
            raise HippocamError(
                f"time must rise within a source, but {frame.time_s} s came after {watcher.time_s} s; "
                "call begin() to start a new source"
            )
        with self._one_blas_thread():
            keyframe = watcher.observe(frame)
        if keyframe and self._is_time_to_catch_up(keyframe):
            self._catch_up()

    def _start_source(self, start_s: float) -> Watcher:
        self._check_open()
        self._models.load()
        lexicon = self._faculties.lexicon
        self._become_writer()
        with self._database.transaction():
            source_id = self._store.add_source(*self._next_source, start_s)
            self._store.add_captions(source_id, self._next_captions)
        self._watcher = Watcher(self._store, source_id, start_s, self._models, lexicon)
        return self._watcher

    def _become_writer(self) -> None:
        self._database.become_writer()
        with self._database.transaction():
            self._check_models(self._database.facts())
            identities = {
                role: {"name": c.name, "revision": c.revision} for role, c in self._models.checkpoints.items()
            }
            self._database.set_facts({"models": identities, "vocabulary": self._words})
        spot_stored(self._store, self._models, self._faculties.lexicon)

    def _is_time_to_catch_up(self, keyframe: Keyframe) -> bool:
        """After each shot, and each time a long one doubles, so that no question or close has much left to do."""
        before, self._shot_length = self._shot_length, keyframe.id - keyframe.shot_id + 1
        has_doubled = self._shot_length >= FIRST_CATCH_UP and self._shot_length.bit_count() == 1
        return has_doubled or (self._shot_length == 1 and before >= SHORT_SHOT)

    def _catch_up(self) -> None:
        with self.snapshot() as inventory:
            _ = inventory.namer

    @contextmanager
    def snapshot(self, until_s: float = math.inf) -> Iterator[Inventory]:
        """One state of the memory, for hippocam's own tools. Its form may change with any version."""
        self._check_open()
        self._record_duration()
        if self._store.unspotted():
            self._become_writer()
        with self._database.transaction(), self._one_blas_thread():
            scene, last = self._faculties.surveyor.scene(), self._last_inventory
            if last is None or last.scene is not scene or last.until_s != until_s:
                last = Inventory(self._faculties, scene, until_s)
            self._last_inventory = last
            yield last

    def _record_duration(self) -> None:
        if self._watcher:
            with self._database.transaction():
                self._watcher.record_duration()

    def _one_blas_thread(self) -> Any:
        """The matrices here are small, and NumPy's idle threads would spin on the cores that the models need."""
        return self._blas.limit(limits=1, user_api="blas")

    def _check_open(self) -> None:
        if self._is_closed:
            raise HippocamError("this agent is closed; open the memory again")

    def _check_models(self, facts: dict[str, Any]) -> None:
        for role, identity in facts.get("models", {}).items():
            if self._models.checkpoints[role].revision != identity["revision"]:
                raise HippocamError(f"this memory was made with another {role} model: {identity['name']}")
