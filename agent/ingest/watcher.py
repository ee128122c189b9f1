"""One source's frames go in. Those that become keyframes go through the pipeline, each in one transaction."""

import math
from collections import deque
from dataclasses import replace

from ...memory.mapping.replacement import stored_view
from ...memory.storage.records import Keyframe
from ...sensors.data.frames import Frame, Source
from ...sensors.tracking.framer import Framer, Revision
from ...sensors.tracking.keyframes import BREAK_S, View
from ..inventory.components import Components
from .amending import reframe, retract
from .pipeline import Pipeline
from .uprighting import Uprighter

# A still scene makes no keyframes, so the time watched is stored this often.
HEARTBEAT_S = 5.0


class Watcher:
    """It knows no question, and sees no frame before its time. A source that was cut off is resumed."""

    def __init__(self, components: Components, source: Source, source_id: int, start_s: float) -> None:
        self.source_id, self._source = source_id, source
        self.time_s: float | None = None
        self._seen_s: float | None = None
        """The time of the last frame that is not forgotten."""
        self._forgotten = components.store.forgotten(source_id)
        self._gap_s = 0.0
        self._recorded_s = start_s
        self._components, self._store = components, components.store
        self._start_s = start_s
        self._erasures = self._store.database.fact("erasures")
        self._framer = Framer(source, components.models.keyframe_selector())
        self._retracted_s: float | None = None
        self._uprighter = Uprighter(components.models)
        self._pipeline = Pipeline(components, source_id)
        self._cut_off = deque(self._store.last_shot(source_id))
        self._resumes_s = self._cut_off[-1].time_s if self._cut_off else -math.inf

    def keeps_going(self, components: Components) -> bool:
        """With the agent's new components, if nothing has been erased but by this watcher's own amending."""
        if is_sound := self._erasures == self._store.database.fact("erasures"):
            self._components, self._store = components, components.store
        return is_sound

    def go_on_from(self, other: "Watcher") -> None:
        """Take over a source from the watcher that had it before a `forget`. A new shot starts."""
        self._framer = other._framer
        self._start_afresh()
        end_s = self._start_s + self._store.sources()[self.source_id].duration_s
        self.time_s, self._gap_s = other.time_s, other._gap_s
        self._seen_s = other._seen_s
        if self._seen_s is not None and end_s < self._seen_s:
            self._seen_s, self._gap_s = end_s, 0.0
        self._cut_off.clear()

    def observe(self, frame: Frame) -> Keyframe | None:
        """Returns the keyframe, already committed, if the frame became one."""
        self.time_s = frame.time_s
        if any(start_s <= frame.time_s <= end_s for start_s, end_s in self._forgotten):
            return None
        self._gap_s = frame.time_s - (self._start_s if self._seen_s is None else self._seen_s)
        self._seen_s = frame.time_s
        try:
            if frame.time_s <= self._resumes_s:
                return self._go_over(frame)
            view = self._framer.push(frame)
            if (edit_s := self._framer.selector.edit_s) is not None and edit_s != self._retracted_s:
                self._retract(edit_s)
            if view or frame.time_s - self._recorded_s > HEARTBEAT_S:
                with self._store.database.transaction():
                    self.record_duration()
                    return view and self._add(frame, view)
            return None
        except BaseException:
            # The store has rolled back, so the tracks and indexes are ahead of it.
            self._start_afresh()
            raise

    def record_duration(self) -> None:
        if self._seen_s is not None and self._seen_s >= self._resumes_s:
            # A break in the frames says nothing of how long the last one lasts.
            last_lasts_s = self._gap_s if self._gap_s <= BREAK_S else 0.0
            self._store.set_duration(self.source_id, self._seen_s + last_lasts_s - self._start_s)
            self._recorded_s = self._seen_s

    def _start_afresh(self) -> None:
        self._framer.restart(self._components.models.keyframe_selector())
        self._pipeline = Pipeline(self._components, self.source_id)

    def _add(self, frame: Frame, view: View) -> Keyframe:
        while self._framer.revisions:
            self._reframe(self._framer.revisions.pop(0))
        keyframe = self._pipeline.add(view, self._gap_s)
        if self._source.mounting.rotate is None and (
            degrees := self._uprighter.turn(view, self._store.vector("moment", keyframe.id))
        ):
            self._reframe(self._uprighter.revision(self._framer.turn(frame, degrees), degrees))
            return self._store.keyframe(keyframe.id)
        return keyframe

    def _reframe(self, revision: Revision) -> None:
        if pipeline := reframe(self._components, self.source_id, revision):
            pipeline.take_over_from(self._pipeline)
            self._pipeline, self._erasures = pipeline, self._store.database.fact("erasures")

    def _retract(self, after_s: float) -> None:
        with self._store.database.transaction():
            retract(self._components, self.source_id, after_s)
            self._erasures = self._store.database.fact("erasures")
        self._pipeline, self._retracted_s = Pipeline(self._components, self.source_id), after_s

    def _go_over(self, frame: Frame) -> None:
        """Follow the shot that was cut off up to where it stopped, without the models, so that it runs on unbroken."""
        if not self._cut_off or (
            self._cut_off[0].id == self._cut_off[0].shot_id and frame.time_s < self._cut_off[0].time_s
        ):
            return
        view = self._framer.go_over(frame, self._cut_off[0].framing)
        if (view is not None) != (frame.time_s == self._cut_off[0].time_s):
            # Another version chose other keyframes, or some are forgotten, so a new shot will have to do.
            self._cut_off.clear()
            self._start_afresh()
        elif view:
            stored = self._cut_off.popleft()
            if stored.framing:
                view = replace(stored_view(self._store, stored), follows=True)
            self._pipeline.resume(view, stored)
