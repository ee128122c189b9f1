"""The per-frame loop: one source's frames go in, and records come out."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from ..memory.recognition import Recogniser
from ..memory.records import Geometry, Keyframe, Link
from ..memory.replacement import Retraces, stored_view
from ..memory.shots import Shot
from ..memory.store import Store
from ..sensors.frames import Frame
from ..sensors.keyframes import BREAK_S, View
from ..sensors.lexicon import Lexicon
from ..sensors.models import Look, Models

# A still scene makes no keyframes, so the time watched is stored this often.
HEARTBEAT_S = 5.0


class Watcher:
    """Writes one source into the store. It knows no question, and sees no frame before its time."""

    def __init__(self, store: Store, source_id: int, start_s: float, models: Models, lexicon: Lexicon) -> None:
        self.source_id = source_id
        self.time_s: float | None = None
        self._gap_s = 0.0
        self._recorded_s = start_s
        self._store = store
        self._start_s = start_s
        self._models = models
        self._lexicon = lexicon
        self._start_afresh()
        self._replay = deque(store.last_shot(source_id))
        self._resumes_s = self._replay[-1].time_s if self._replay else -math.inf

    def observe(self, frame: Frame) -> Keyframe | None:
        """Returns the keyframe, already committed, if the frame became one."""
        self._gap_s = 0.0 if self.time_s is None else frame.time_s - self.time_s
        self.time_s = frame.time_s
        try:
            if frame.time_s <= self._resumes_s:
                return self._go_over(frame)
            view = self._selector.push(frame)
            if view or frame.time_s - self._recorded_s > HEARTBEAT_S:
                with self._store.database.transaction():
                    self.record_duration()
                    return view and self.take(view, self._gap_s)
            return None
        except BaseException:
            # The store has rolled back, so the tracks and indexes are ahead of it.
            self._start_afresh()
            raise

    def take(self, view: View, gap_s: float) -> Keyframe:
        with self._store.database.transaction():
            keyframe = self._remember(view, self._store.last_keyframe_id() + 1, gap_s)
            if replacements := self._retraces.outgrown_shot(keyframe):
                self._relearn(keyframe, replacements)
            return keyframe

    def take_thinned(self, keyframe: Keyframe, retraces: int) -> int:
        """Stands in for a keyframe whose picture wasn't kept, and returns its id."""
        with self._store.database.transaction():
            key, earlier = self._store.last_keyframe_id() + 1, self._store.keyframe(retraces)
            shot_id = key if keyframe.id == keyframe.shot_id else self._store.keyframe(key - 1).shot_id
            self._store.add_thinned(replace(keyframe, id=key, shot_id=shot_id, retraces=earlier.retraces or earlier.id))
            self._store.add_vector("moment", key, self._store.vector("moment", earlier.id).astype(np.float16))
            self._shot = None
            return key

    def record_duration(self) -> None:
        if self.time_s is not None and self.time_s >= self._resumes_s:
            # A break in the frames says nothing of how long the last one lasts.
            last_lasts_s = self._gap_s if self._gap_s <= BREAK_S else 0.0
            self._store.set_duration(self.source_id, self.time_s + last_lasts_s - self._start_s)
            self._recorded_s = self.time_s

    def _start_afresh(self) -> None:
        self._selector = self._models.keyframe_selector()
        self._shot: Shot | None = None
        self._retracing: int | None = None
        self._recogniser = Recogniser(self._store)
        self._retraces = Retraces(self._store)

    def _go_over(self, frame: Frame) -> None:
        """Follow the shot that was cut off up to where it stopped, without the models, so that it runs on unbroken."""
        if not self._replay or (self._shot is None and frame.time_s < self._replay[0].time_s):
            return
        view = self._selector.push(frame)
        if (view is not None) != (frame.time_s == self._replay[0].time_s):
            # Another version chose other keyframes, so a new shot will have to do.
            self._replay.clear()
            self._start_afresh()
        elif view:
            keyframe = self._replay.popleft()
            self._shot, self._retracing = self._shot or Shot(keyframe.id), keyframe.retraces
            self._shot.add(view)
            self._retraces.outgrown_shot(keyframe)

    def _remember(self, view: View, keyframe_id: int, gap_s: float) -> Keyframe:
        store, look = self._store, self._models.look(view.rgb)
        # The models run while the camera is located. After a retrace, most of them are unlikely to be needed.
        look.start("image_text") if self._retracing else look.start()
        if self._shot is None or not self._shot.runs_on_to(view, gap_s):
            self._shot, self._retracing = Shot(keyframe_id), None
        latest = self._shot.add(view)
        for other_id, geometry in enumerate(latest, keyframe_id + 1 - len(latest)):
            store.set_pose(other_id, geometry)

        keyframe = Keyframe(
            keyframe_id, self.source_id, self._shot.id, view.time_s, gap_s, view.surprise,
            *view.size, view.source_scale, retraces=None,
        )  # fmt: skip
        links = self._recognise(keyframe, view, look, latest[-1])
        keyframe = replace(keyframe, retraces=self._retracing)
        store.add_keyframe(keyframe, view.jpeg, latest[-1])
        for link in links:
            store.add_link(link)
        if keyframe.retraces is None:
            if not store.sightings([keyframe_id]):
                store.add_sightings(keyframe_id, look.regions(self._lexicon))
            self._recogniser.remember(keyframe_id, look.place, view.features)
        if not store.has_vector("moment", keyframe_id):
            store.add_vector("moment", keyframe_id, look.moment().astype(np.float16))
        return keyframe

    def _relearn(self, latest: Keyframe, replacements: dict[int, int]) -> None:
        """Go over the present shot again from its records, this time without leaning on the shot that it replaces."""
        own = range(latest.shot_id, latest.id + 1)
        self._store.add_replacements(replacements)
        self._store.forget_recognition([*replacements, *own])
        self._recogniser, self._shot = Recogniser(self._store), None
        for keyframe in map(self._store.keyframe, own):
            self._remember(stored_view(self._store, keyframe), keyframe.id, keyframe.gap_s)

    def _recognise(self, keyframe: Keyframe, view: View, look: Look, geometry: Geometry) -> list[Link]:
        """Try the path that was being retraced, if any, and only then search the whole memory."""
        recogniser, links, tried = self._recogniser, [], set[int]()

        def is_retrace(candidates: list[int]) -> bool:
            links.extend(recogniser.links(keyframe, view.features, geometry, [c for c in candidates if c not in tried]))
            links.sort(key=lambda link: -len(link.pairs))
            tried.update(candidates)
            self._retracing = recogniser.retraced(keyframe, view, links)
            return self._retracing is not None

        if self._retracing is None or not is_retrace(recogniser.around(self._retracing)):
            is_retrace(recogniser.candidates(keyframe, look.place))
        return links
