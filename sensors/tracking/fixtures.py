"""Finds what is fixed to the camera: a robot's own body, a clock, a logo, a caption bar or a lens's black surround.

Its edges stay on the same pixels while the scene moves across them.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..data.masks import Mask, mask_of, pixels_of
from .features import spread
from .keyframes import View

SHRINK = 2
# The number of views that must agree, each taken after the scene has moved this far.
VIEWS, STEP_PX = 6, 30
# An edge proves nothing until the scene has moved this far across it. Along it, any straight edge stays where it is.
ACROSS_PX = 120
# A step of 12 grey levels, as Sobel's operator gives it.
EDGE = 40
# Fewer pixels than this stay on an edge by chance, or on a thing that the camera keeps in view.
FEWEST_PIXELS = 100
# If more than this share stays, it is the scene, and the camera stands still before something that moves.
MOST = 0.45
# The points that moved must reach this share of the picture for the camera to have moved.
WIDELY = 0.3
NOISE_LEVELS = 7
# Undistorting leaves a black rim, up to this wide, which the tracker mostly keeps clear of.
RIM_PX = 18


@dataclass(frozen=True)
class Edges:
    """A picture at half size."""

    rgb: np.ndarray
    gradient: np.ndarray
    """(height, width, 2)."""
    is_edge: np.ndarray

    @classmethod
    def of(cls, rgb: np.ndarray) -> "Edges":
        half = cv2.pyrDown(rgb)
        across, down = cv2.spatialGradient(cv2.cvtColor(half, cv2.COLOR_RGB2GRAY))
        is_edge = np.abs(across) + np.abs(down) > EDGE
        rim = RIM_PX // SHRINK
        is_edge[:rim] = is_edge[-rim:] = is_edge[:, :rim] = is_edge[:, -rim:] = False
        return cls(half, cv2.merge([across, down]), is_edge)

    def shares(self, other: "Edges", where: np.ndarray) -> np.ndarray:
        """For each pixel of a mask, whether both have an edge there in one direction, with the same side darker."""
        ours, theirs = (one.gradient[where].astype(np.float32) for one in (self, other))
        lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
        return self.is_edge[where] & other.is_edge[where] & ((ours * theirs).sum(1) > 0.9 * lengths)


class FixtureFinder:
    """Takes the keyframes of one source, as they are before any mask."""

    def __init__(self) -> None:
        self._views = deque[Edges](maxlen=VIEWS)
        self._shifts = deque[np.ndarray](maxlen=VIEWS - 1)
        """The scene's steps between the views, and NaN where it changed altogether."""
        self._shift = np.zeros(2)
        self._last: View | None = None
        self._news = np.zeros((0, 0), bool)

    def mask(self, view: View, rgb: np.ndarray, last: Mask) -> Mask:
        """The last mask, less what has gone and with what is new."""
        before, self._last = self._last, view
        self._shift = self._shift + (_scene_shift(before, view) if before and view.follows else np.nan)
        if np.linalg.norm(self._shift) < STEP_PX:
            return last
        self._views.append(Edges.of(rgb))
        self._shifts.append(self._shift)
        self._shift, views = np.zeros(2), list(self._views)
        masked = pixels_of(last, view.size)[::SHRINK, ::SHRINK]
        kept = _still_there(masked, *views[-2:]) if last and len(views) > 1 else masked
        if len(views) == VIEWS:
            edges = _fixed_edges(views, np.array(self._shifts), kept)
            if (edges & ~kept).sum() >= FEWEST_PIXELS:
                self._news, kept = edges & ~kept, kept | _fixed_region(views, edges)
        return last if np.array_equal(kept, masked) else _mask_of(kept, view.size)

    def was_in(self, rgb: np.ndarray) -> bool:
        """Whether an earlier picture shows what was last added to the mask."""
        return bool(self._views[-1].shares(Edges.of(rgb), self._news).mean() > 0.3)


def _scene_shift(before: View, after: View) -> np.ndarray:
    """It is zero unless the camera moved."""
    _, old, new = np.intersect1d(before.track_ids, after.track_ids, return_indices=True)
    steps = after.points[new] - before.points[old]
    moved = np.linalg.norm(steps, axis=1) > 2
    return np.median(steps[moved], axis=0) if spread(after.points[new[moved]], after.size) >= WIDELY else np.zeros(2)


def _fixed_edges(views: Sequence[Edges], shifts: np.ndarray, masked: np.ndarray) -> np.ndarray:
    *earlier, last = views
    fixed = np.logical_and.reduce([one.is_edge for one in views])
    for one in earlier:
        if (fixed & ~masked).sum() < FEWEST_PIXELS:
            return np.zeros_like(fixed)
        fixed[fixed] = last.shares(one, fixed)
    normals = last.gradient[fixed] / np.linalg.norm(last.gradient[fixed].astype(np.float32), axis=1, keepdims=True)
    crossed = np.zeros_like(fixed)
    crossed[fixed] = np.nan_to_num(np.abs(normals @ shifts.T), nan=ACROSS_PX / 2).sum(1) >= ACROSS_PX
    # Letters and bolts belong together, and an edge that was not crossed goes with those beside it that were.
    parts = _parts(_grown(fixed, 5))
    return fixed & (np.bincount(parts[crossed], minlength=parts.max() + 1) >= FEWEST_PIXELS)[parts]


def _fixed_region(views: Sequence[Edges], edges: np.ndarray) -> np.ndarray:
    """The edges, and the surfaces beside and between them. It is empty if that would be most of the picture."""
    colours = np.array([cv2.blur(one.rgb, (3, 3)) for one in views])
    ranges = np.ptp(colours, axis=0).max(-1)
    usual = np.median(ranges)
    steady = _parts(_grown(~_grown(ranges > max(NOISE_LEVELS, usual / 8), 2), 2) & ~_grown(edges, 1))
    region = np.isin(steady, steady[_grown(edges, 4) & (steady > 0)]) | edges
    region = ~_grown(~_grown(region, 6), 6)
    # What that walls in is fixed too, unless it changes as much as the scene does. Light plays on a real body.
    rooms = _parts(~region)
    sizes = np.bincount(rooms.ravel())
    is_calm = np.bincount(rooms.ravel(), ranges.ravel()) < 0.6 * usual * sizes
    region |= ((is_calm | (sizes < 0.01 * rooms.size)) & (sizes < sizes[1:].max(initial=0)))[rooms]
    # No edges were looked for in the rim, so what reaches it is taken to cross it.
    rim = RIM_PX // SHRINK
    region |= np.pad(region[rim:-rim, rim:-rim], rim, mode="edge")
    return _grown(region, 1) if region.mean() <= MOST else np.zeros_like(edges)


def _still_there(masked: np.ndarray, before: Edges, now: Edges) -> np.ndarray:
    """The parts of a mask that have kept their edges, or most of their colours."""
    parts = _parts(masked)[masked]
    edges = np.bincount(parts, now.shares(before, masked))
    alike = np.bincount(parts, cv2.absdiff(now.rgb, before.rgb)[masked].max(-1) <= 2 * NOISE_LEVELS)
    had, kept = np.bincount(parts, before.is_edge[masked]), masked.copy()
    kept[masked] = ((edges > 0.2 * had) | (alike > 0.6 * np.bincount(parts)))[parts]
    return kept


def _mask_of(half: np.ndarray, size: tuple[int, int]) -> Mask:
    return mask_of(half.repeat(SHRINK, 0).repeat(SHRINK, 1)[: size[1], : size[0]])


def _parts(mask: np.ndarray) -> np.ndarray:
    return cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)[1]


def _grown(mask: np.ndarray, by_px: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * by_px + 1,) * 2, np.uint8)) > 0
