"""The writing side of an agent: it starts and resumes sources, and keeps the memory in order as it grows."""

import logging
from collections.abc import Callable, Iterator

from ...memory.mapping.replacement import LONGEST
from ...memory.mapping.segments import SHORT_SHOT
from ...memory.storage.budget import fit, thin
from ...memory.storage.erasure import PASSED_OVER, inherit_forgotten
from ...memory.storage.records import Keyframe
from ...sensors.data.frames import Frame, Source, checked_time
from ..inventory.components import Components
from .backfill import backfill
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

    def __init__(self, components: Components, catch_up: Callable[[], None]) -> None:
        self._components = components
        self._store, self._database = components.store, components.store.database
        self._catch_up = catch_up
        self._source: Source = Feed()
        self._watcher: Watcher | None = None
        self._shot_length = 0
        self._is_over_budget = False

    def begin(self, source: Source) -> None:
        self.record_duration()
        self._source, self._watcher = source, None

    def go_on_from(self, other: "Recorder") -> None:
        """Take over from the recorder that the agent had before a `forget`, so that its source goes on."""
        self._source = source = other._source
        if (watcher := other._watcher) is None:
            return
        if watcher.keeps_going(self._components):
            self._watcher, self._shot_length = watcher, other._shot_length
        elif stored := self._store.sources().get(watcher.source_id):
            self._watcher = Watcher(self._components, source, stored.id, stored.start_s)
            self._watcher.go_on_from(watcher)
        else:
            self._source = Feed(source.name)
            self._source.world, self._source.path = source.world, source.path
            self._source.mounting, self._source.distortion = source.mounting, source.distortion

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
                self._database.set_facts({PASSED_OVER: None})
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
        self._components.models.load()
        self._become_writer()

    def backfill_stored(self) -> None:
        with self._database.as_writer():
            self._become_writer()

    def _become_writer(self) -> None:
        components = self._components
        with self._database.transaction():
            components.check_models()
            models = {
                role: {"name": c.name, "revision": c.revision} for role, c in components.models.checkpoints.items()
            }
            self._database.set_facts({"models": models, "vocabulary": components.words})
            if components.settings.disk_mb:
                self._database.set_facts({"disk_mb": components.settings.disk_mb})
        backfill(self._store, components.models, components.lexicon)

    def keep_up(self, is_over: bool = False) -> None:
        """Thin out repeats, and keep to the disk budget. Once the watching is over, the file itself shrinks to it."""
        with self._database.transaction():
            segments, last_id = self._components.scene_builder.segments(), self._store.last_keyframe_id()
            if not segments:
                return
            shot_id = segments[-1].keyframes[-1].shot_id
            # A shot that may yet replace an earlier one needs its pictures to do it.
            needed = shot_id if self._watcher and last_id - shot_id < LONGEST else last_id - UNSETTLED
            echoes = [
                one.id for segment in segments if not segment.learned for one in segment.keyframes if one.id < needed
            ]
            thin(self._store, echoes)
        budget_mb = self._database.fact("disk_mb")
        if budget_mb and not fit(self._store, budget_mb, echoes, compacts=is_over) and not self._is_over_budget:
            log.warning(
                "The memory needs %.1f MB, not %g: no object is ever given up, and coarser pictures won't do.",
                self._database.size_mb(), budget_mb,
            )  # fmt: skip
            self._is_over_budget = True

    def _start(self, start_s: float) -> Watcher:
        components, source = self._components, self._source
        self.get_ready()
        with self._database.transaction():
            last = max(self._store.sources().values(), key=lambda one: one.id, default=None)
            if last and source.fingerprint and last.unfinished == source.fingerprint:
                log.info("Resuming %s after %.0f s.", source.name, last.duration_s)
                source_id = last.id
            else:
                source_id = self._store.add_source(source, start_s)
                inherit_forgotten(self._store, source_id)
            self._watcher = Watcher(components, source, source_id, start_s)
        return self._watcher

    def _is_time_to_catch_up(self, keyframe: Keyframe) -> bool:
        """After each shot, and each time a long one doubles, so that no question or close has much left to do."""
        before, self._shot_length = self._shot_length, keyframe.id - keyframe.shot_id + 1
        has_doubled = self._shot_length >= FIRST_CATCH_UP and self._shot_length.bit_count() == 1
        return has_doubled or (self._shot_length == 1 and before >= SHORT_SHOT)
