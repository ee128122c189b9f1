"""Estimates barrel distortion by the plumb-line method: with the right lens undone, long edges are straight.

The model is Devernay and Faugeras's. Its one number is half of what an equidistant fisheye spans along the picture.
"""

import cv2
import numpy as np

from ..data.images import WORKING_SIDE
from ..data.lenses import EQUIDISTANT, Lens
from .tracks import RIM_PX

ANGLES = np.radians([0.5, 20, 30, 37, 43, 48, 53, 58, 63, 68, 74, 80, 87])
# A shorter edge bends too little to tell.
SHORTEST_PX = 70
# An edge is straight if it strays by less than this, of which half is from lying on whole pixels.
STRAIGHT_PX = 0.6

# A milder lens is left as it is: one of the clips that counting is fitted on has 53 degrees, and its labels are boxes
# in the bent picture.
LEAST_ANGLE = np.radians(56)
# Another lens must straighten this many more pixels of edge, and this many times as many. Four views of a flat lens
# came to 1.2 times at most, and of a fisheye to over 1.8.
GAIN_PX, GAIN = 2000, 1.4
# While nothing suggests another lens, only one in this many keyframes is measured.
EVERY = 8


class LensFinder:
    """Takes the keyframes of one source."""

    def __init__(self) -> None:
        self._lengths_px = np.zeros(len(ANGLES))
        self._count = 0

    def lens(self, rgb: np.ndarray, masked: np.ndarray, last: Lens | None, is_new_shot: bool) -> Lens | None:
        """The last lens stands until another fits far better."""
        self._count = 0 if is_new_shot else self._count + 1
        if self._count % EVERY and not self._lengths_px.any():
            return last
        lengths_px = self._lengths_px = self._lengths_px + straightness(rgb, masked)
        angle, own_px = _best_angle(lengths_px), straight_px(lengths_px, last)
        is_better = lengths_px.max() > GAIN * own_px
        if is_better and lengths_px.max() < own_px + GAIN_PX:
            return last
        self._lengths_px = np.zeros(len(ANGLES))
        if not is_better:
            return last
        focal_px = WORKING_SIDE / 2 / angle
        size = rgb.shape[1], rgb.shape[0]
        return Lens(EQUIDISTANT, (focal_px, focal_px, 0.0, 0.0), size) if angle >= LEAST_ANGLE else None


def straight_px(lengths_px: np.ndarray, lens: Lens | None) -> float:
    """What `straightness` says of a lens that was estimated, or of none."""
    return float(np.interp(WORKING_SIDE / 2 / lens.intrinsics[0] if lens else 0, ANGLES, lengths_px))


def _best_angle(lengths_px: np.ndarray) -> float:
    """The middle of the peak."""
    return float(np.average(ANGLES, weights=(lengths_px - 0.85 * lengths_px.max()).clip(0) + 1e-9))


def straightness(rgb: np.ndarray, masked: np.ndarray | None = None) -> np.ndarray:
    """For each of ANGLES, the length in pixels of the edges that it makes straight."""
    points, chains = _edge_chains(rgb, masked)
    if not len(points):
        return np.zeros(len(ANGLES))
    radii = np.linalg.norm(points, axis=1).clip(1e-3)
    angles = ANGLES[:, None] * radii / (WORKING_SIDE / 2)
    # A straight line's rays lie in one plane. On a sphere, a step is as long as the step in a fisheye's picture.
    rays = np.dstack([np.sin(angles)[..., None] * points / radii[:, None], np.cos(angles)])
    starts = np.flatnonzero(np.diff(chains, prepend=-1))
    scatter = np.add.reduceat(rays[..., None] * rays[..., None, :], starts, axis=1)
    counts = np.diff(starts, append=len(chains))
    squares = np.linalg.eigvalsh(scatter)[..., 0] / counts * (WORKING_SIDE / 2 / ANGLES[:, None]) ** 2
    return 3 * np.exp(-squares / STRAIGHT_PX**2) @ counts


def _edge_chains(rgb: np.ndarray, masked: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Every third pixel, from the centre, of the long edges that keep roughly one direction; and each one's edge."""
    across, down = cv2.spatialGradient(cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5), 1.2))
    edges = cv2.Canny(across, down, 15, 40, L2gradient=True)
    edges[:RIM_PX] = edges[-RIM_PX:] = edges[:, :RIM_PX] = edges[:, -RIM_PX:] = 0
    if masked is not None:
        edges[masked] = 0
    rows, columns = np.nonzero(edges)
    directions = np.degrees(np.arctan2(down[rows, columns], across[rows, columns]))
    points, chains = [], []
    for number, direction in enumerate((0, 45, 90, 135)):
        own = np.flatnonzero(np.abs((directions - direction + 90) % 180 - 90) < 32)
        edges[:] = 0
        edges[rows[own], columns[own]] = 1
        labels = cv2.connectedComponents(edges)[1][rows[own], columns[own]].astype(int)
        order = np.argsort(labels, kind="stable")
        order = order[np.bincount(labels)[labels[order]] >= SHORTEST_PX][::3]
        points.append(np.column_stack([columns[own[order]], rows[own[order]]]))
        chains.append(4 * labels[order] + number)
    return np.vstack(points) - (np.array(edges.shape[::-1]) - 1) / 2, np.concatenate(chains)
