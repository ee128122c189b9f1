"""Puts right the latest keyframes once later frames show them to be wrong. Call these inside a transaction.

Frames are dealt with as they come, so this is the price of never waiting for a future one.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import takewhile

import numpy as np

from ...memory.mapping.dependents import dependents
from ...memory.mapping.replacement import stored_view
from ...memory.mapping.shots import centre
from ...memory.storage.erasure import drop_contents, drop_keyframes
from ...memory.storage.records import Keyframe
from ...memory.storage.store import Store
from ...sensors.data.framing import Framing
from ...sensors.tracking.framer import Revision, reframed
from ..inventory.components import Components
from .anchors import Anchor, anchors_for_rebuild, carry
from .pipeline import Pipeline
from .replay import replay_in_place

# About a minute of a walk. Going over more would hold up a live source for too long, so a longer shot stays as it is.
MOST_AMENDED = 120


def retract(components: Components, source_id: int, after_s: float) -> bool:
    """Remove the source's keyframes after this time, which were part of an edit. Returns whether there were any."""
    store = components.store
    latest = _latest(store, source_id)
    if not (gone := [one.id for one in latest if one.time_s > after_s]):
        return False
    last_id = latest[len(gone)].id if len(gone) < len(latest) else None
    anchors = [
        replace(
            one,
            keyframe_ids=tuple(filter(None, (last_id if key in gone else key for key in one.keyframe_ids))),
            marks=tuple([mark for mark in marks if mark[0] not in gone] for marks in one.marks),
        )
        for one in _anchors(store, gone)
    ]
    if last_id:
        store.add_replacements({old: last_id for old, new in store.replacements().items() if new in gone})
    drop_keyframes(store, gone)
    _finish(components, anchors)
    return True


def reframe(components: Components, source_id: int, revision: Revision) -> Pipeline | None:
    """Give the source's latest keyframes better pictures, and look at them again. Returns the pipeline that did."""
    store, thinned = components.store, components.store.thinned()
    latest = list(takewhile(lambda one: one.id not in thinned, _latest(store, source_id)))
    latest = [one for one in latest if one.shot_id >= latest[-1].id]
    framings = dict(zip(latest, revision(stored_view(store, one) for one in latest)))
    if not framings:
        return None
    changed = {one.id for one in framings}
    redone = changed | dependents(store, changed)
    moves = {one.id: _move(one, new) for one, new in framings.items()}
    anchors = [_moved(anchor, moves) for anchor in _anchors(store, redone)]
    for one, new in framings.items():
        _rewrite(store, one, new)
    pipeline = replay_in_place(components, [store.keyframe(key) for key in sorted(redone)])
    store.database.sql.execute("DELETE FROM derived")
    _finish(components, anchors)
    return pipeline


def _latest(store: Store, source_id: int) -> list[Keyframe]:
    return list(takewhile(lambda one: one.source_id == source_id, store.latest_keyframes(MOST_AMENDED)))


def _rewrite(store: Store, keyframe: Keyframe, framing: Framing) -> None:
    """Its pose is left for the replay to find."""
    view = reframed(stored_view(store, keyframe), framing)
    ones = np.ones(len(view.points), np.float32)
    geometry = replace(
        store.geometry(keyframe.id), points=view.points - centre(view.size), track_ids=view.track_ids, weights=ones,
        depths=ones, measured=ones < 0, measurements=view.measurements,
    )  # fmt: skip
    drop_contents(store, [keyframe.id])
    width, height = view.size
    keyframe = replace(keyframe, width=width, height=height, source_scale=view.source_scale, framing=view.framing)
    store.add_keyframe(keyframe, view.jpeg, geometry)
    store.set_pose(keyframe.id, geometry)


def _anchors(store: Store, keyframe_ids: Collection[int]) -> list[Anchor]:
    """Of all the corrections, if any of them names one of these keyframes."""
    anchors = anchors_for_rebuild(store, {key: key for key in store.keyframes()}) if store.corrections() else []
    named = {key for one in anchors for key in (*one.keyframe_ids, *(key for own in one.marks for key, _ in own))}
    return [] if named.isdisjoint(keyframe_ids) else anchors


def _move(keyframe: Keyframe, new: Framing) -> Callable[[np.ndarray], np.ndarray]:
    return lambda box: new.box(box, keyframe.framing or Framing.of(new.frame))


def _moved(anchor: Anchor, moves: Mapping[int, Callable[[np.ndarray], np.ndarray]]) -> Anchor:
    marks = ([(key, moves[key](box) if key in moves else box) for key, box in own] for own in anchor.marks)
    return replace(anchor, marks=tuple(marks))


def _finish(components: Components, anchors: list[Anchor]) -> None:
    if anchors:
        carry(anchors, components)
    # Whoever holds an index or a scene of the old keyframes has to make it again.
    database = components.store.database
    database.set_facts({"erasures": (database.fact("erasures") or 0) + 1})
