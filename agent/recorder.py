"""The writing side of an agent: it starts and resumes sources, and keeps the memory in order as it grows."""

import logging
from collections.abc import Callable, Iterator

from ..memory.erasure import shrink_images, thin
from ..memory.records import Keyframe
from ..memory.replacement import LONGEST
from ..memory.stays import SHORT_SHOT
from ..sensors.frames import Frame, Source, checked_time
from .faculties import Faculties
from .spotting import spot_stored
from .watcher import Watcher

log = logging.getLogger(__name__)

FIRST_CATCH_UP = 256
UPKEEP_EVERY = 200
# The latest keyframes may yet turn out to lead into something new.
UNSETTLED = 60


class Feed(Source):
    """A source whose frames the caller brings."""

    def __init__(self, name: str = "camera") -> None:
        self.name = name

    def __iter__(self) -> Iterator[Frame]:
        return iter(())


class Recorder:
    """`catch_up` derives and stores what follows from the records."""

    def __init__(self, faculties: Faculties, catch_up: Callable[[], None]) -> None:
        self._faculties = faculties
        self._store, self._database = faculties.store, faculties.store.database
        self._catch_up = catch_up
        self._source: Source = Feed()
        self._watcher: Watcher | None = None
        self._shot_length = 0
        self._is_over_budget = False

    def begin(self, source: Source) -> None:
        self.record_duration()
        self._source, self._watcher = source, None

    def observe(self, frame: Frame) -> Keyframe | None:
        watcher = self._watcher or self._start(frame.time_s)
        checked_time(frame.time_s, watcher.time_s)
        keyframe = watcher.observe(frame)
        if keyframe and self._is_time_to_catch_up(keyframe):
            self._catch_up()
        if keyframe and keyframe.id % UPKEEP_EVERY == 0:
            self.keep_up()
        return keyframe

    def finish(self) -> None:
        """The source has been watched to its end."""
        if self._watcher:
            with self._database.transaction():
                self._store.set_finished(self._watcher.source_id)
        self.begin(Feed())

    def record_duration(self) -> None:
        if self._watcher:
            with self._database.transaction():
                self._watcher.record_duration()

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None

    def get_ready(self) -> None:
        self._database.become_writer()
        self._faculties.models.load()
        self._become_writer()

    def spot_stored(self) -> None:
        """A reader holds the writer's lock only while it does this."""
        was_writer = self._database.is_writer
        self._database.become_writer()
        try:
            self._become_writer()
        finally:
            if not was_writer:
                self._database.stop_writing()

    def _become_writer(self) -> None:
        faculties = self._faculties
        with self._database.transaction():
            faculties.check_models()
            models = {
                role: {"name": c.name, "revision": c.revision} for role, c in faculties.models.checkpoints.items()
            }
            self._database.set_facts({"models": models, "vocabulary": faculties.words})
            if faculties.settings.disk_mb:
                self._database.set_facts({"disk_mb": faculties.settings.disk_mb})
        spot_stored(self._store, faculties.models, faculties.lexicon)

    def keep_up(self) -> None:
        """Thin out repeats, and over the budget give up their spares and then the pictures' quality."""
        with self._database.transaction():
            stays, last_id = self._faculties.surveyor.stays(), self._store.last_keyframe_id()
            if not stays:
                return
            shot_id = stays[-1].keyframes[-1].shot_id
            # A shot that may yet replace an earlier one needs its pictures to do it.
            needed = shot_id if self._watcher and last_id - shot_id < LONGEST else last_id - UNSETTLED
            echoes = [one.id for stay in stays if not stay.learned for one in stay.keyframes if one.id < needed]
            thin(self._store, echoes)
            if (budget_mb := self._database.facts().get("disk_mb")) and self._database.size_mb() > budget_mb:
                thin(self._store, echoes, keep_a_spare=False)
                shrink_images(self._store, budget_mb)
                if self._database.size_mb() > budget_mb and not self._is_over_budget:
                    log.warning("The memory needs more than its %g MB, since no object is ever given up.", budget_mb)
                    self._is_over_budget = True

    def _start(self, start_s: float) -> Watcher:
        faculties, source = self._faculties, self._source
        self.get_ready()
        with self._database.transaction():
            last = max(self._store.sources().values(), key=lambda one: one.id, default=None)
            if last and source.fingerprint and last.unfinished == source.fingerprint:
                log.info("Resuming %s after %.0f s.", source.name, last.duration_s)
                source_id = last.id
            else:
                source_id = self._store.add_source(source, start_s)
            self._watcher = Watcher(self._store, source_id, start_s, faculties.models, faculties.lexicon)
        return self._watcher

    def _is_time_to_catch_up(self, keyframe: Keyframe) -> bool:
        """After each shot, and each time a long one doubles, so that no question or close has much left to do."""
        before, self._shot_length = self._shot_length, keyframe.id - keyframe.shot_id + 1
        has_doubled = self._shot_length >= FIRST_CATCH_UP and self._shot_length.bit_count() == 1
        return has_doubled or (self._shot_length == 1 and before >= SHORT_SHOT)
