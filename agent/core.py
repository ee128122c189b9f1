"""What an agent is underneath: an open memory, one thread at a time in it, and snapshots of what it knows."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Self

from ..memory.storage.database import Database, is_memory
from ..memory.storage.store import Store, Write
from ..sensors.data.frames import Frame
from ..sensors.errors import HippocamError
from ..sensors.perception.models import Models
from . import forgetting
from .answering.dispatch import Conversation
from .ingest.background import BackgroundUpdate
from .ingest.events import Events
from .ingest.recorder import Feed, Recorder
from .ingest.threads import one_blas_thread
from .inventory.components import Components
from .inventory.inventory import Inventory
from .language.vocabulary import vocabulary_text
from .settings import Settings


class Core:
    def __init__(self, memory: str | Path, settings: Settings | None = None, models: Models | None = None) -> None:
        folder, self._settings = Path(memory).expanduser(), settings or Settings()
        self._words = vocabulary_text(Path(self._settings.vocabulary)) if self._settings.vocabulary else None
        self._has_own_models = models is None
        if models is None and not is_memory(folder):
            # A model that can't be had should leave no empty memory behind.
            models = Models(self._settings.checkpoints(), self._settings.device)
        self._database = Database(folder)
        self._lock, self._is_closed = RLock(), False
        self._events = Events(lambda: self._components)
        self._background: BackgroundUpdate | None = None
        self._handed_over = deque[tuple[object, list[Write]]]()
        try:
            self._start_afresh(models)
        except BaseException:
            self._database.close()
            raise

    def get_ready(self) -> None:
        """Take the memory for writing and load the models now, so that the first frame needn't wait for them."""
        with self._turn():
            self._recorder.get_ready()

    def forget(
        self, source: str | Path | int | None = None, start_s: float = -math.inf, end_s: float = math.inf
    ) -> int:
        """Remove a source, given by number, path or name, or a span on its clock. Returns the number of keyframes."""
        with self._turn():
            self._database.check_writable()
            with self._database.as_writer():
                span = forgetting.span_of(self._store, source, start_s, end_s)
                self._complete_records()
                count = forgetting.forget(self._components, span)
                self._start_afresh(self.models)
                if not forgetting.wipe(self._database):
                    raise HippocamError(
                        f"forgot {count} keyframes, but their bytes are still in {self._database.folder} while "
                        "another program is in the middle of reading it; hippocam wipes them at its next use after that"
                    )
                self._catch_up()
            return count

    @contextmanager
    def snapshot(self, until_s: float = math.inf) -> Iterator[Inventory]:
        """One state of the memory, for hippocam's own tools. Its form may change with any version."""
        with self._turn():
            self._complete_records()
            with self._database.transaction():
                self._drop_what_is_stale()
                scene, last = self._components.scene_builder.scene(), self._inventory
                if not (
                    last
                    and last.scene is scene
                    and (last.until_s, last.corrections) == (until_s, self._store.corrections())
                ):
                    last = self._inventory = Inventory(self._components, scene, until_s)
                yield last

    @contextmanager
    def records(self) -> Iterator[Store]:
        """The records alone, which costs no deriving. Like `snapshot`, it is for hippocam's own tools."""
        with self._turn(), self._database.transaction():
            yield self._store

    def close(self) -> None:
        """Everything watched is already stored. This also stores what follows from it, so later questions are quick."""
        with self._lock:
            try:
                if not self._is_closed and self._database.is_writer:
                    self._recorder.begin(Feed())
                    self._take_over()
                    self._catch_up(is_over=True)
                    self._recorder.keep_up(is_over=True)
            finally:
                self.abandon()

    def abandon(self) -> None:
        """Close at once. Nothing that was watched is lost."""
        with self._lock:
            if not self._is_closed:
                with suppress(HippocamError):
                    self._recorder.record_duration()
                forgetting.finish_wiping(self._database)
            self._is_closed = True
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.abandon() if kind else self.close()

    def observe_frame(self, frame: Frame) -> None:
        """Watch a frame of a source, whose pixels are converted only if they are needed."""
        with self._turn(is_settled=self._recorder.is_watching):
            if (keyframe := self._recorder.observe(frame)) is None:
                return
            self._take_over()
            self._events.look_at(keyframe)
            if self._events.is_due:
                self._catch_up_soon()

    @contextmanager
    def deriving_aside(self) -> Iterator[None]:
        """Meanwhile no frame waits for maps and names to be worked out, and `on` calls back from another thread."""
        with Core(self._database.folder, self._settings, self.models) as helper:
            helper._events = self._events

            def catch_up() -> None:
                with helper._turn():
                    unsaved = helper._store.unsaved = []
                    helper._catch_up()
                    self._handed_over.append((helper._erasures, unsaved))

            self._background = BackgroundUpdate(catch_up)
            try:
                yield
            finally:
                self._background.close()
                self._background = None

    def _take_over(self) -> None:
        """Store what was derived aside, unless it may rest on something since forgotten."""
        while self._handed_over:
            erasures, unsaved = self._handed_over.popleft()
            if erasures == self._database.fact("erasures"):
                self._store.save(unsaved)

    def _catch_up_soon(self) -> None:
        self._background.request() if self._background else self._catch_up()

    def _catch_up(self, is_over: bool = False) -> None:
        started = self._events.postpone()
        with self.snapshot() as inventory:
            _, search, places = self.conversation.tools(inventory)
            _ = inventory.namer, places.vectors, search.actors
            news = self._events.news(inventory, started, is_over) if self._events.has_listeners else []
        self._events.tell(news)

    def _complete_records(self) -> None:
        self._recorder.record_duration()
        if self._store.undetected():
            self._recorder.backfill_stored()

    @contextmanager
    def _turn(self, is_settled: bool = False) -> Iterator[None]:
        with self._lock, one_blas_thread(), self._database.faults():
            if self._is_closed:
                raise HippocamError("this agent is closed; open the memory again")
            if not is_settled:
                self._drop_what_is_stale()
            yield
            if not (is_settled or self._is_closed):
                forgetting.finish_wiping(self._database)

    def _drop_what_is_stale(self) -> None:
        """After anyone has forgotten or rebuilt, that is all that this process holds."""
        if self._database.fact("erasures") != self._erasures:
            self._start_afresh(None if self._has_own_models and not self._database.is_writer else self.models)

    def _start_afresh(self, models: Models | None) -> None:
        facts, settings = self._database.facts(), self._settings
        self.models = models or Models(settings.checkpoints(facts.get("models")), settings.device)
        self.conversation = Conversation()
        self._erasures = facts.get("erasures")
        self._store = Store(self._database, self.models.device)
        words = self._words or facts.get("vocabulary") or vocabulary_text()
        self._components = Components(self._store, self.models, words, settings)
        self._components.check_models()
        recorder = Recorder(self._components, self._catch_up_soon)
        if earlier := getattr(self, "_recorder", None):
            recorder.go_on_from(earlier)
        self._recorder = recorder
        self._inventory: Inventory | None = None
