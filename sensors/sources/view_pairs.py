"""Pairs of views from the start of a recording, against which its poses and depth are checked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..data.frames import Frame
from ..data.images import equalised_grey
from ..data.parallax import USUAL_FOCAL_PX, Matches
from ..tracking.features import Features, find_features, match_features, spread

# Far enough apart for a walk to show parallax, and near enough for a turn to leave an overlap.
STEP_S = 0.45
# The check takes a few seconds: so many pairs, from at most so many pictures and seconds.
MOST_PAIRS, MOST_PICTURES, LONGEST_S = 24, 72, 120.0
# Matches that are fewer, or reach less of the picture, may all be on one thing that moves by itself.
FEWEST_MATCHES, LEAST_SPREAD = 20, 0.15
MOST_MATCHES = 80


@dataclass(frozen=True)
class ViewPair:
    times_s: tuple[float, float]
    matches: Matches
    focal_px: float
    """The given one, or else the usual."""
    knows_lens: bool


def view_pairs(frames: Iterable[Frame]) -> list[ViewPair]:
    pairs: list[ViewPair] = []
    last: tuple[Frame, Features] | None = None
    due_s, end_s, pictures, has_depth = -math.inf, math.inf, 0, False
    for frame in frames:
        end_s = min(end_s, frame.time_s + LONGEST_S)
        if len(pairs) == MOST_PAIRS or pictures == MOST_PICTURES or frame.time_s > end_s:
            break
        # Depth often comes more rarely than colour, and is worth a short wait.
        lacks_depth = frame.measurements.depth_m is None
        has_depth |= not lacks_depth
        if frame.time_s < due_s + STEP_S * (has_depth and lacks_depth):
            continue
        grey, pictures = equalised_grey(frame.working()[0]), pictures + 1
        size, features, due_s = (grey.shape[1], grey.shape[0]), find_features(grey), frame.time_s + STEP_S
        if last and len(found := match_features(last[1], features)) >= FEWEST_MATCHES:
            found = found[:: math.ceil(len(found) / MOST_MATCHES)]
            before, after = last[1].points[found[:, 0]], features.points[found[:, 1]]
            if not (pair := _pair(last[0], frame, before, after, size)).matches.has_moved:
                # The longer a camera has rested, the less often it is looked at.
                due_s = max(due_s, frame.time_s + (frame.time_s - last[0].time_s) / 4)
                continue
            if spread(before, size) >= LEAST_SPREAD:
                pairs.append(pair)
        last = frame, features
    return pairs


def _pair(first: Frame, second: Frame, before: np.ndarray, after: np.ndarray, size: tuple[int, int]) -> ViewPair:
    centre, lens = (np.array(size) - 1) / 2, first.measurements.intrinsics
    axis, focal_px = (centre, USUAL_FOCAL_PX) if lens is None else (centre + lens[2:], float(lens[:2].mean()))
    matches = Matches(before - axis, after - axis, first.measurements.depth_at(before - centre))
    return ViewPair((first.time_s, second.time_s), matches, focal_px, lens is not None)
