"""Carries corrections through a change to the records that they name, by where in the pictures each one points."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

import cv2
import numpy as np

from ...memory.mapping.place_recognition import FEWEST_MATCHES
from ...memory.mapping.replacement import stored_view
from ...memory.objects.corrections import OF_INSTANCES, corrected, holders
from ...memory.places.scene import Scene, Visit, visit_at
from ...memory.storage.records import Correction
from ...memory.storage.store import Store
from ...sensors.data.boxes import iou
from ...sensors.tracking.features import match_features
from ..inventory.components import Components
from .backfill import backfill

SAME_BOX = 0.5

Mark = tuple[int, np.ndarray]
"""A keyframe, and a box in it."""


@dataclass(frozen=True)
class Anchor:
    correction: Correction
    keyframe_ids: tuple[int, ...] = ()
    """Of each piece of a place or visit."""
    marks: tuple[list[Mark], ...] = ()
    """Of each object."""


def anchors_for_rebuild(old: Store, new_ids: Mapping[int, int]) -> list[Anchor]:
    return [
        Anchor(one, marks=tuple([(new_ids[key], box) for key, box in _marks(old, group)] for group in one.subject))
        if one.kind in OF_INSTANCES
        else Anchor(one, tuple(new_ids[key] for (key,) in one.subject))
        for one in old.corrections()
    ]


def anchors_for_forget(store: Store, scene: Scene, gone: Collection[int], redone: Collection[int]) -> list[Anchor]:
    """Each correction is tied to whatever else shows its subject: later views, and repeats of the views that go."""
    twins, motion = _twins(store, gone), cache(partial(_motion, store))
    instances, anchors = scene.instances, []
    for one in store.corrections():
        if one.kind not in OF_INSTANCES:
            anchors.append(Anchor(one, _keyframes_that_stay(store, scene, one, gone)))
            continue
        before, instances = instances, corrected(instances, [one], store)
        groups = []
        for group, holder in zip(one.subject, holders(instances if one.kind == "split" else before, one, store)):
            marks = _marks(store, group)
            if len(marks) < len(group) or any(key in gone or key in redone for key, _ in marks):
                marks = _marks(store, sorted({*group, *(holder.detection_ids if holder else ())}))
                marks += [
                    (twins[key], _moved(box, moved))
                    for key, box in marks
                    if key in twins and (moved := motion(key, twins[key])) is not None
                ]
            groups.append([mark for mark in marks if mark[0] not in gone])
        anchors.append(Anchor(one, marks=tuple(groups)))
    return anchors


def carry(anchors: list[Anchor], components: Components) -> None:
    """Store each correction under its own number, or remove it, words and all, if its subject is no more."""
    store, kept = components.store, list[Correction]()
    for anchor in anchors:
        if anchor.keyframe_ids:
            kept.append(replace(anchor.correction, subject=[[key] for key in anchor.keyframe_ids]))
        if anchor.correction.kind == "separate":
            retraced = (other for key in anchor.keyframe_ids for other in store.retraced_in_shot(key))
            store.mark_undetected([key for key in retraced if not store.has_vector("place", key)])
    backfill(store, components.models, components.lexicon)
    for anchor in anchors:
        groups = [found for marks in anchor.marks if (found := sorted(set(_detections_at(store, marks))))]
        if len(groups) >= (2 if anchor.correction.kind in ("merge", "split") else 1):
            kept.append(replace(anchor.correction, subject=groups))
    # A merge, split or dismissal repeats the name that its object had, which may have come from a rename.
    lost = _renames([anchor.correction for anchor in anchors]) - _renames(kept)
    for anchor in anchors:
        store.remove_correction(anchor.correction.id)
    for one in kept:
        store.set_correction(replace(one, words=None) if one.kind in OF_INSTANCES and one.words in lost else one)


def _renames(corrections: list[Correction]) -> set[str | None]:
    return {one.words for one in corrections if one.kind == "rename"}


def _marks(store: Store, detection_ids: list[int]) -> list[Mark]:
    return [(one.keyframe_id, one.box) for one in map(store.detection, filter(store.has_detection, detection_ids))]


def _detections_at(store: Store, marks: list[Mark]) -> Iterator[int]:
    for key, box in marks:
        others = store.detections([key])
        overlaps = iou(box, np.array([other.box for other in others]).reshape(-1, 4))
        if overlaps.max(initial=0) > SAME_BOX:
            yield others[int(overlaps.argmax())].id


def _keyframes_that_stay(store: Store, scene: Scene, correction: Correction, gone: Collection[int]) -> tuple[int, ...]:
    """A hole may cut a visit in two, so each piece gets one. A name also passes to the place's other visits."""
    of_visit = {visit: list(own) for visit, own in groupby(store.keyframes(), partial(visit_at, scene.visits))}

    def middles(visit: Visit) -> list[int]:
        runs = [list(run) for is_gone, run in groupby(of_visit[visit], gone.__contains__) if not is_gone]
        return [run[len(run) // 2] for run in runs]

    found = set[int]()
    for (key,) in correction.subject:
        visit = visit_at(scene.visits, key)
        if not any(other in gone for other in of_visit[visit]):
            found.add(key)
            continue
        others = [one for one in of_visit if one.place_id == visit.place_id and correction.kind == "name"]
        found.update(next(filter(None, map(middles, (visit, *others))), ()))
    return tuple(sorted(found))


def _twins(store: Store, gone: Collection[int]) -> dict[int, int]:
    """For a keyframe, another picture of its view that may take over: its first repeat, or the one it replaced."""
    unusable = store.thinned().union(gone)
    twins = {new: old for old, new in store.replacements().items() if old not in unusable}
    for one in store.keyframes().values():
        if one.retraces and one.retraces in gone and one.id not in unusable:
            twins.setdefault(one.retraces, one.id)
    return twins


def _motion(store: Store, from_id: int, to_id: int) -> np.ndarray | None:
    """The (2, 3) similarity between two pictures of one view."""
    first, second = (stored_view(store, store.keyframe(key)).features for key in (from_id, to_id))
    if len(pairs := match_features(first, second)) < FEWEST_MATCHES:
        return None
    return cv2.estimateAffinePartial2D(first.points[pairs[:, 0]], second.points[pairs[:, 1]], method=cv2.LMEDS)[0]


def _moved(box: np.ndarray, motion: np.ndarray) -> np.ndarray:
    return (box.reshape(2, 2) @ motion[:, :2].T + motion[:, 2]).ravel()
