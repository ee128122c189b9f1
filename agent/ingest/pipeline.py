"""What is done with each keyframe: locate it, recognise it, detect its objects, and index it."""

from dataclasses import replace

import numpy as np

from ...memory.mapping.place_recognition import PlaceRecogniser
from ...memory.mapping.replacement import Retraces, stored_view
from ...memory.mapping.shots import Shot
from ...memory.objects.coverage import adds_little, is_in_one_period
from ...memory.storage.records import Geometry, Keyframe
from ...sensors.perception.models import Look
from ...sensors.tracking.keyframes import View
from ..inventory.components import Components


class Pipeline:
    """Takes the keyframes of one source in order. Call it inside a transaction."""

    def __init__(self, components: Components, source_id: int) -> None:
        self._store, self._models, self._lexicon = components.store, components.models, components.lexicon
        self._odometry = components.odometry
        self._source_id = source_id
        self._shot: Shot | None = None
        self._shot_ids: list[int] = []
        self._last_view: View | None = None
        self._recogniser = PlaceRecogniser(self._store)
        self._retraces = Retraces(self._store)

    def add(self, view: View, gap_s: float, keyframe_id: int | None = None) -> Keyframe:
        """`gap_s` is the time since the frame before the view. A keyframe that is replayed brings its id."""
        keyframe = self._process(view, keyframe_id or self._store.last_keyframe_id() + 1, gap_s)
        if replacements := self._retraces.outgrown_shot(keyframe):
            self._redo_shot(replacements)
        return keyframe

    def resume(self, view: View, stored: Keyframe) -> None:
        """Go over a keyframe that is already stored, so that the next one follows on from it."""
        self._shot = self._shot or Shot(stored.id, self._odometry())
        self._shot.add(view)
        self._shot_ids.append(stored.id)
        self._last_view = view
        self._recogniser.retracing = stored.retraces
        self._retraces.outgrown_shot(stored)

    def take_over_from(self, other: "Pipeline") -> None:
        """After replaying the other's shot, so that the tracker's next points join the stored ones."""
        if self._shot and other._shot:
            self._shot.track_offset = other._shot.track_offset

    def end_shot(self) -> None:
        self._shot = None

    def _process(self, view: View, keyframe_id: int, gap_s: float) -> Keyframe:
        is_covered = self._is_covered(view)
        look = self._start_models(view, keyframe_id, is_covered)
        keyframe, geometry = self._locate(view, keyframe_id, gap_s)
        links, retraces = self._recogniser.recognise(keyframe, view, geometry, lambda: look.place)
        keyframe = replace(keyframe, retraces=retraces)
        self._store.add_keyframe(keyframe, view.jpeg, geometry, links)
        if retraces is None:
            if not is_covered:
                self._detect(keyframe, look)
            self._recogniser.remember(keyframe.id, look.place, view.features)
        self._index(keyframe, look)
        return keyframe

    def _is_covered(self, view: View) -> bool:
        last = self._last_view if self._shot and view.follows else None
        return bool(last and is_in_one_period(view.time_s, last.time_s) and adds_little(view, last, view.surprise))

    def _start_models(self, view: View, keyframe_id: int, is_covered: bool) -> Look:
        """They run while the camera is located. After a retrace, most of them are unlikely to be needed."""
        look = self._models.look(view.rgb)
        if self._store.has_vector("moment", keyframe_id):
            return look
        if self._recogniser.retracing:
            return look.start("image_text")
        return look.start("appearance", "image_text") if is_covered else look.start()

    def _locate(self, view: View, keyframe_id: int, gap_s: float) -> tuple[Keyframe, Geometry]:
        if self._shot is None or not self._shot.runs_on_to(view, gap_s):
            self._shot, self._recogniser.retracing = Shot(keyframe_id, self._odometry()), None
            self._shot_ids = []
        latest = self._shot.add(view)
        self._shot_ids.append(keyframe_id)
        self._last_view = view
        for other_id, geometry in zip(self._shot_ids[-len(latest) :], latest):
            self._store.set_pose(other_id, geometry)
        keyframe = Keyframe(
            keyframe_id, self._source_id, self._shot.id, view.time_s, gap_s, view.surprise,
            *view.size, view.source_scale, retraces=None, framing=view.framing,
        )  # fmt: skip
        return keyframe, latest[-1]

    def _detect(self, keyframe: Keyframe, look: Look) -> None:
        if not self._store.detections([keyframe.id]):
            framing, proposals = keyframe.framing, look.proposals(self._lexicon)
            self._store.add_detections(
                keyframe.id, (one for one in proposals if not (framing and framing.hides(one.box)))
            )

    def _index(self, keyframe: Keyframe, look: Look) -> None:
        if not self._store.has_vector("moment", keyframe.id):
            self._store.add_vector("moment", keyframe.id, look.moment().astype(np.float16))

    def _redo_shot(self, replacements: dict[int, int]) -> None:
        """Go over the present shot again from its records, this time without leaning on the shot that it replaces."""
        own = list(self._shot_ids)
        self._store.add_replacements(replacements)
        self._store.forget_recognition([*replacements, *own])
        self._recogniser, self._shot = PlaceRecogniser(self._store), None
        for keyframe in map(self._store.keyframe, own):
            self._process(stored_view(self._store, keyframe), keyframe.id, keyframe.gap_s)
