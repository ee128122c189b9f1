"""What a metric depth model says of a map's scale."""

import math
from functools import partial

import numpy as np

from ...memory.places.estimates import Estimate
from ...memory.places.layouts import Layout
from ...memory.places.world_maps import WorldMap
from ...memory.storage.store import Store
from ...sensors.models.protocols import MetricDepth

VIEWS = 8
FEWEST_POINTS = 10
# Such models are off by about a tenth in rooms that they weren't trained on, and alike in every view of one.
MODEL_ERROR = 0.1


def depth_witness(model: MetricDepth, store: Store, world_map: WorldMap, layout: Layout) -> Estimate | None:
    """Metres in a unit: its depths against the map's own, at the tracked points of a few keyframes."""
    rows = np.unique(np.linspace(0, len(world_map.keyframe_ids) - 1, VIEWS).astype(int)).tolist()
    ratios = map(partial(_log_ratio, model, store), (world_map.keyframe_ids[row] for row in rows))
    logs = [own - math.log(layout.depth_units[row]) for row, own in zip(rows, ratios) if own is not None]
    if not logs:
        return None
    return Estimate(math.exp(np.median(logs)), math.hypot(MODEL_ERROR, np.std(logs) / math.sqrt(len(logs))))


def _log_ratio(model: MetricDepth, store: Store, keyframe_id: int) -> float | None:
    geometry = store.geometry(keyframe_id)
    if geometry.measured.sum() < FEWEST_POINTS:
        return None
    depth_m = model.depth_m(store.image(keyframe_id))
    size = np.array(depth_m.shape[::-1])
    columns, rows = (geometry.points[geometry.measured] + size / 2).clip(0, size - 1).astype(int).T
    ratio = float(np.median(depth_m[rows, columns] / geometry.depths[geometry.measured]))
    return math.log(ratio) if 0 < ratio < math.inf else None
