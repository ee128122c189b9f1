"""Puts the stored keyframes of one memory through the pipeline of another."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

import numpy as np
from tqdm import tqdm

from ...memory.mapping.replacement import stored_view
from ...memory.objects.corrections import OF_INSTANCES
from ...memory.storage.records import Keyframe
from ...memory.storage.store import Store
from ...sensors.data.boxes import iou
from ..inventory.components import Components
from .pipeline import Pipeline

log = logging.getLogger(__name__)


def replay(old: Store, components: Components) -> dict[int, int]:
    """Returns each keyframe's new id."""
    new, thinned, new_ids = components.store, old.thinned(), dict[int, int]()
    with new.database.transaction():
        for table in ("sources", "captions"):
            for row in old.database.sql.execute(f"SELECT * FROM {table}").fetchall():
                new.database.sql.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    keyframes = tqdm(
        old.keyframes().values(), "Rebuilding", unit=" keyframes", disable=not log.isEnabledFor(logging.INFO)
    )
    for source_id, own in groupby(keyframes, lambda keyframe: keyframe.source_id):
        pipeline, last_id = Pipeline(components, source_id), 0
        for keyframe in own:
            with new.database.transaction():
                if keyframe.id in thinned:
                    new_ids[keyframe.id] = _add_thinned(new, keyframe, new_ids[keyframe.retraces or 0])
                    pipeline.end_shot()
                else:
                    view = stored_view(old, keyframe)
                    view = replace(view, follows=view.follows and last_id == keyframe.id - 1)
                    new_ids[keyframe.id], last_id = pipeline.add(view, keyframe.gap_s).id, keyframe.id
    return new_ids


def _add_thinned(store: Store, keyframe: Keyframe, retraces: int) -> int:
    """Stands in for a keyframe whose picture wasn't kept, and returns its id."""
    key, earlier = store.last_keyframe_id() + 1, store.keyframe(retraces)
    shot_id = key if keyframe.id == keyframe.shot_id else store.keyframe(key - 1).shot_id
    store.add_thinned(replace(keyframe, id=key, shot_id=shot_id, retraces=earlier.retraces or earlier.id))
    store.add_vector("moment", key, store.vector("moment", earlier.id).astype(np.float16))
    return key


def carry_corrections(old: Store, new: Store, new_ids: Mapping[int, int]) -> None:
    """Each detection is taken over by the one that now covers the same ground."""

    def heirs(detection_ids: list[int]) -> list[int]:
        found = []
        for detection in map(old.detection, filter(old.has_detection, detection_ids)):
            others = new.detections([new_ids[detection.keyframe_id]])
            overlaps = iou(detection.box, np.array([other.box for other in others]).reshape(-1, 4))
            found += [others[int(overlaps.argmax())].id] if overlaps.max(initial=0) > 0.5 else []
        return found

    for one in old.corrections():
        subject = list(map(heirs, one.subject)) if one.kind in OF_INSTANCES else [[new_ids[one.subject[0][0]]]]
        new.add_correction(one.kind, subject, one.words)
