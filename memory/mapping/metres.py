"""Which keyframes of a shot can be relied on to be in metres. It follows from the record alone."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ...sensors.data.measurements import DEEPEST_M
from ...sensors.data.parallax import BELIED, Matches, scales_differ
from ..storage.records import Geometry
from .priors import given_step

# Poses give a scale only once the camera has moved by this share of the scene's depth: some 28 pixels of parallax.
LEAST_BASELINE = 0.05
# So many steps, spread over the shot, show whether its poses fit the picture and the depth.
MOST_STEPS = 40


def posed_and_metric(geometry: Mapping[int, Geometry]) -> tuple[list[int], frozenset[int]]:
    """The keyframes whose poses stand, in order, and those whose scale is that of metres."""
    with_pose = [frame for frame in geometry.values() if frame.measurements.world_from_camera is not None]
    pairs = list(pairwise(with_pose))
    pairs = pairs[:: max(math.ceil(len(pairs) / MOST_STEPS), 1)]
    steps = [(*given, new.focal_px) for last, new in pairs if (given := given_step(last, new))]
    posed = [key for key, frame in geometry.items() if frame.is_posed]
    # Odometry is lenient with each step, so some wrong poses pass it by chance.
    if len(posed) <= len(with_pose) / 2 or _are_belied(steps):
        posed = []
    # Where depth and poses each fit the picture but differ in scale, there is no telling which is in metres.
    if scales_differ([ratio for matches, step, focal_px in steps if (ratio := matches.depth_ratio(step, focal_px))]):
        return [], frozenset()
    with_depth = frozenset(key for key, frame in geometry.items() if frame.measurements.depth_m is not None)
    # A lone pose ties down no length.
    stand = set(posed)
    paired = {key for pair in pairwise(geometry) if stand.issuperset(pair) for key in pair}
    return posed, with_depth | paired if _give_scale([geometry[key] for key in paired]) else with_depth


def _are_belied(steps: list[tuple[Matches, np.ndarray, float]]) -> bool:
    misfits = [matches.misfit(step, focal_px) for matches, step, focal_px in steps if matches.has_moved]
    return bool(misfits and np.mean(misfits) > BELIED)


def _give_scale(posed: list[Geometry]) -> bool:
    if not posed:
        return False
    baseline_m = np.linalg.norm(np.ptp([frame.world_from_camera[:3, 3] for frame in posed], axis=0))
    depth_m = np.median([frame.usual_depth() for frame in posed])
    return bool(baseline_m > LEAST_BASELINE * depth_m and depth_m <= DEEPEST_M)
