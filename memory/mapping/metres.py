"""Which keyframes of a shot can be relied on to be in metres. It follows from the record alone."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ...sensors.data.measurements import DEEPEST_M
from ...sensors.data.parallax import scales_differ
from ..storage.records import Geometry
from .priors import depth_ratio

# Poses give a scale only once the camera has moved by this share of the scene's depth: some 28 pixels of parallax.
LEAST_BASELINE = 0.05
# So many steps, spread over the shot, show whether its depth and its poses have one scale.
MOST_STEPS = 40


def posed_keyframes(geometry: Mapping[int, Geometry]) -> list[int]:
    """None where the picture belied most of the poses, since those that it let pass did so by chance."""
    posed = [key for key, frame in geometry.items() if frame.is_posed]
    given = sum(frame.measurements.world_from_camera is not None for frame in geometry.values())
    return posed if len(posed) > given / 2 else []


def metric_keyframes(geometry: Mapping[int, Geometry]) -> frozenset[int]:
    """Where depth and poses each fit the picture but differ in scale, there is no telling which is in metres."""
    steps = list(pairwise(geometry.values()))
    ratios = (depth_ratio(*step) for step in steps[:: max(math.ceil(len(steps) / MOST_STEPS), 1)])
    if scales_differ([ratio for ratio in ratios if ratio]):
        return frozenset()
    with_depth = {key for key, frame in geometry.items() if frame.measurements.depth_m is not None}
    posed = set(posed_keyframes(geometry))
    # A lone pose ties down no length.
    posed = {key for step in pairwise(geometry) if posed.issuperset(step) for key in step}
    return frozenset(with_depth | posed if _give_scale([geometry[key] for key in posed]) else with_depth)


def _give_scale(posed: list[Geometry]) -> bool:
    if not posed:
        return False
    baseline_m = np.linalg.norm(np.ptp([frame.world_from_camera[:3, 3] for frame in posed], axis=0))
    depth_m = np.median([frame.usual_depth() for frame in posed])
    return bool(baseline_m > LEAST_BASELINE * depth_m and depth_m <= DEEPEST_M)
