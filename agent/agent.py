"""The agent: frames go in one at a time, and questions can be asked between any two."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from ..memory.places.scene import Place
from ..sensors.data.captions import Caption
from ..sensors.data.frames import Frame, Source, checked_time
from ..sensors.data.images import checked_rgb
from ..sensors.data.lenses import Distortion
from ..sensors.data.measurements import Measurements
from ..sensors.data.mounting import Mounting
from ..sensors.errors import HippocamError
from ..sensors.sources.opening import open_source
from .answers import Answer, Change, Evidence, Object
from .core import Core
from .graph.export import exported
from .ingest.recorder import Feed
from .ingest.resuming import unwatched
from .inventory.changes import changes
from .inventory.correcting import correction_of
from .language.queries import Query


class Agent(Core):
    """Opens the memory in a folder, or starts one there. Calls from several threads take turns.

    `models` lets several agents share one loaded set.
    """

    def begin(
        self,
        name: str,
        started_at: datetime | None = None,
        world: str | None = None,
        captions: Iterable[Caption] = (),
        *,
        rotate: int | None = None,
        crop: str | Sequence[int] | None = None,
        mask: object = None,
        distortion: ArrayLike | None = None,
        distortion_model: str = "plumb_bob",
    ) -> None:
        """Start a new source, with a clock of its own. `started_at` is its wall-clock start, if that is known.

        Sources that name one `world` have their poses in one frame.
        """
        if not isinstance(started_at, datetime | None):
            raise HippocamError(f"started_at must be a datetime, not {started_at!r}")
        feed = Feed(str(name))
        feed.started_at, feed.world, feed.captions = started_at, world, list(captions)
        feed.mount(Mounting.checked(rotate, crop, mask))
        feed.distortion = None if distortion is None else Distortion.checked(distortion, distortion_model)
        with self._turn():
            self._recorder.begin(feed)

    def observe(
        self,
        rgb: np.ndarray,
        time_s: float,
        depth_m: np.ndarray | None = None,
        world_from_camera: np.ndarray | None = None,
        intrinsics: ArrayLike | None = None,
    ) -> None:
        """Watch one (height, width, 3) uint8 frame. Times are seconds, and must rise within a source."""
        rgb = checked_rgb(rgb)
        measurements = Measurements.checked((rgb.shape[1], rgb.shape[0]), depth_m, world_from_camera, intrinsics)
        self.observe_frame(Frame(checked_time(time_s), lambda: rgb, measurements))

    def watch(self, source: Source | str | Path, progress: Callable[[float], object] | None = None) -> None:
        """Watch a source to its end, resuming it if it was the last and was cut off. `progress` gets each time."""
        source = open_source(source) if isinstance(source, str | Path) else source
        self.get_ready()
        with self.records() as store:
            parts = unwatched(store, [source])
        for part in parts:
            self._watch_to_its_end(part, progress)

    def _watch_to_its_end(self, source: Source, progress: Callable[[float], object] | None) -> None:
        with self._turn():
            self._recorder.begin(source)
        with nullcontext() if source.fingerprint else self.deriving_aside():
            for frame in source:
                self.observe_frame(frame)
                if progress:
                    progress(frame.time_s)
        with self._turn():
            self._recorder.finish()

    def ask(self, question: str | Query, at: float | None = None) -> Answer:
        """Takes English or a query. `at` leaves out what was first seen after that many seconds over all sources."""
        if at is not None and not at >= 0:
            raise HippocamError(f"the time to ask at must be 0 seconds or later, not {at}")
        with self.snapshot(math.inf if at is None else at) as inventory:
            return self.conversation.answer(question, inventory)

    def on(self, event: str, callback: Callable[[Any], object]) -> None:
        """Be called with each new "object" and new "place", or with the visit of each "revisit"."""
        with self.snapshot() as inventory:
            self._events.listen(event, callback, inventory)

    def tell_me(self, request: str, callback: Callable[[Evidence], object]) -> None:
        """Be called whenever a thing comes into view, as in "tell me when you see a cat"."""
        with self._turn():
            self._events.look_out(request, callback)

    def objects(self) -> list[Object]:
        with self.snapshot() as inventory:
            return list(inventory.objects.values())

    def object(self, object_id: int) -> Object | None:
        """The object that now stands for an id given out earlier, or None if it is no longer believed in."""
        with self.snapshot() as inventory:
            holder = self.conversation.graph(inventory).holder(object_id)
            return holder and inventory.object_of(holder, inventory.counted[holder])

    def places(self) -> list[Place]:
        with self.snapshot() as inventory:
            return inventory.scene.places()

    def place(self, place_id: int) -> Place | None:
        """The place that now stands for an id given out earlier."""
        return next((place for place in self.places() if place_id in [visit.id for visit in place.visits]), None)

    def graph(self) -> nx.MultiDiGraph:
        """Nodes are ("place", id), ("visit", id) and ("object", id). Each edge's key is its relation."""
        with self.snapshot() as inventory:
            return self.conversation.graph(inventory).graph

    def export(self, form: str = "json") -> str:
        """The graph as "json" or "graphml"."""
        return exported(self.graph(), form)

    def changes(self) -> list[Change]:
        """What has moved, gone or come, the latest first."""
        with self.snapshot() as inventory:
            return changes(inventory)

    def loops(self) -> list[tuple[Evidence, Evidence]]:
        """Each moment that shows an earlier view again, with that view."""
        with self.snapshot() as inventory:
            return [(inventory.evidence_at(key), inventory.evidence_at(old)) for key, old in inventory.scene.loops]

    def gaps(self) -> list[tuple[str, float, float]]:
        """The source, start and end of each break in the frames."""
        with self.snapshot() as inventory:
            return [
                (inventory.sources[one.source_id].name, one.time_s - one.gap_s, one.time_s) for one in inventory.gaps
            ]

    def correct(self, kind: str, ids: Sequence[int], words: str | None = None) -> int:
        """Put something right, and return the number that undoes it.

        "name" takes a place and words, "separate" a visit that was wrongly joined, "rename" an object and words,
        "merge" objects, "dismiss" an object, and "split" an object followed by the sightings that are of another.
        "size" takes an object and words such as "75 cm high", which fix the scale of its map.
        """
        self._database.check_writable()
        with self._turn():
            with self.snapshot() as inventory:
                subject, words = correction_of(inventory, kind, ids, words)
            if kind == "separate":
                # Its keyframes will have to be looked at again, which only the writer may do.
                self._recorder.backfill_stored()
            with self._store.database.transaction(writes=True):
                if self._database.fact("erasures") != self._erasures:
                    raise HippocamError("part of the memory has just been forgotten or rebuilt; look again, and retry")
                if kind == "separate":
                    self._store.mark_undetected(self._store.retraced_in_shot(subject[0][0]))
                return self._store.add_correction(kind, subject, words)

    def undo(self, correction_id: int) -> None:
        self._database.check_writable()
        with self._turn(), self._store.database.transaction(writes=True):
            if not self._store.remove_correction(correction_id):
                raise HippocamError(f"there is no correction {correction_id}")
