"""Puts stored keyframes through the pipeline again: into another memory, or in place after some were forgotten."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

import numpy as np
from tqdm import tqdm

from ...memory.mapping.replacement import stored_view
from ...memory.storage.erasure import drop_detections
from ...memory.storage.records import Keyframe
from ...memory.storage.store import Store
from ...sensors.tracking.keyframes import FEW_POINTS, View
from ..inventory.components import Components
from .pipeline import Pipeline

log = logging.getLogger(__name__)


def replay(old: Store, components: Components) -> dict[int, int]:
    """All of another memory. Returns each keyframe's new id."""
    new = components.store
    with new.database.transaction():
        for table in ("sources", "captions", "forgotten"):
            for row in old.database.sql.execute(f"SELECT * FROM {table}").fetchall():
                new.database.sql.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    keyframes = old.keyframes()
    new_ids = {key: number for number, key in enumerate(keyframes, 1)}
    _replay(old, components, list(keyframes.values()), new_ids, "Rebuilding")
    return new_ids


def replay_in_place(components: Components, keyframes: list[Keyframe]) -> Pipeline | None:
    """Locate and recognise whole shots again. Ids stay, and the detectors see only what has no detections.

    Returns the pipeline as the last keyframe left it.
    """
    store, ids = components.store, [one.id for one in keyframes]
    store.forget_recognition(ids)
    store.remove_replacements(ids)
    for one in keyframes:
        # Until its turn comes, it is part of no earlier shot.
        store.add_thinned(replace(one, shot_id=one.id, retraces=None))
    pipeline = _replay(store, components, keyframes, {key: key for key in store.keyframes()}, "Mapping again")
    drop_detections(store, [one.id for one in keyframes if one.retraces is None and store.keyframe(one.id).retraces])
    return pipeline


def _replay(
    old: Store, components: Components, keyframes: list[Keyframe], ids: Mapping[int, int], title: str
) -> Pipeline | None:
    thinned, quiet = old.thinned(), not log.isEnabledFor(logging.INFO)
    shown = tqdm(keyframes, title, unit=" keyframes", delay=1, disable=quiet)
    pipeline = None
    for source_id, own in groupby(shown, lambda keyframe: keyframe.source_id):
        pipeline = _replay_source(old, components, source_id, own, ids, thinned)
    return pipeline


def _replay_source(
    old: Store,
    components: Components,
    source_id: int,
    keyframes: Iterable[Keyframe],
    ids: Mapping[int, int],
    thinned: set[int],
) -> Pipeline:
    new, pipeline = components.store, Pipeline(components, source_id)
    before: Keyframe | None = None
    last_view: View | None = None
    after_thinned: list[tuple[int, int]] = []
    for keyframe in keyframes:
        key, is_in_shot = ids[keyframe.id], before is not None and before.shot_id == keyframe.shot_id
        last_id = before.id if before else 0
        if any(other in ids for other in range(last_id + 1, keyframe.id)) or keyframe.id in thinned:
            pipeline.end_shot()
        with new.database.transaction():
            if keyframe.id in thinned:
                shot_id, last_view = new.keyframe(ids[last_id]).shot_id if is_in_shot else key, None
                _add_thinned(new, replace(keyframe, id=key, shot_id=shot_id, retraces=ids[keyframe.retraces or 0]))
            else:
                view = stored_view(old, keyframe)
                follows = is_in_shot and _follows(last_view, view, has_hole=last_id + 1 != keyframe.id)
                after_thinned += [(key, ids[last_id])] if is_in_shot and last_view is None else []
                pipeline.add(last_view := replace(view, follows=follows), keyframe.gap_s, key)
        before = keyframe
    # No tracks lead across thinned keyframes, but there was no cut either. Resuming needs a shot to be one map.
    if not new.sources()[source_id].unfinished:
        with new.database.transaction():
            for shot_id, last_id in after_thinned:
                new.join_shot(shot_id, new.keyframe(last_id).shot_id)
    return pipeline


def _follows(before: View | None, view: View, has_hole: bool) -> bool:
    """Across a forgotten span, only if so much stayed in sight that a tracker would have held on."""
    if before is None:
        return False
    return not has_hole or len(np.intersect1d(before.track_ids, view.track_ids)) >= FEW_POINTS


def _add_thinned(store: Store, keyframe: Keyframe) -> None:
    earlier = store.keyframe(keyframe.retraces or 0)
    store.add_thinned(replace(keyframe, retraces=earlier.retraces or earlier.id))
    if not store.has_vector("moment", keyframe.id):
        store.add_vector("moment", keyframe.id, store.vector("moment", earlier.id).astype(np.float16))
