"""RootSIFT features, which find the same spots again in a view that can't be reached by tracking."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..data.images import resized
from .tracks import RIM_PX

MAX_FEATURES = 600
PER_CELL = 30
GRID = 7
SCALE = 0.625
NO_MATCHES = np.empty((0, 2), np.int32)


@dataclass(frozen=True)
class Features:
    points: np.ndarray
    """(count, 2) pixels."""
    descriptors: np.ndarray
    """(count, 128) uint8."""


def find_features(grey: np.ndarray) -> Features:
    """The strongest features of each part of the image, so that one patterned thing can't take them all."""
    size = np.array(grey.shape[::-1])
    small = resized(grey, *(size * SCALE).round().astype(int).tolist())
    sift = cv2.SIFT.create(contrastThreshold=0.015, edgeThreshold=12, enable_precise_upscale=True)
    found, histograms = sift.detectAndCompute(small, None)
    if not found:
        return Features(np.empty((0, 2), np.float32), np.empty((0, 128), np.uint8))
    order = np.array(sorted(range(len(found)), key=lambda at: (-found[at].response, found[at].pt, found[at].angle)))
    points = (np.array([found[at].pt for at in order], np.float32) + 0.5) / SCALE - 0.5
    cells = _cells(points, size)
    rank_in_cell = np.take_along_axis(np.cumsum(cells[:, None] == np.arange(GRID**2), 0), cells[:, None], 1)[:, 0]
    usable = np.flatnonzero((rank_in_cell <= PER_CELL) & ((points > RIM_PX) & (points < size - RIM_PX)).all(1))
    chosen = np.sort(usable[np.argsort(rank_in_cell[usable], kind="stable")[:MAX_FEATURES]])
    histograms = histograms[order[chosen]]
    roots = np.sqrt(histograms / np.maximum(histograms.sum(1, keepdims=True), 1))
    return Features(points[chosen], (roots * 512).clip(0, 255).astype(np.uint8))


def match_features(first: Features, second: Features) -> np.ndarray:
    """(count, 2) indices of the matches that one camera motion explains."""
    if min(len(first.points), len(second.points)) < 12:
        return NO_MATCHES
    similarity = (first.descriptors / np.float32(512)) @ (second.descriptors / np.float32(512)).T
    rows, best, best_back = np.arange(len(similarity)), similarity.argmax(1), similarity.argmax(0)
    nearest = 1 - similarity[rows, best]
    similarity[rows, best] = -1
    distinct = nearest < 0.85**2 * (1 - similarity.max(1))
    pairs = np.column_stack([rows, best])[distinct & (best_back[best] == rows)].astype(np.int32)
    if len(pairs) < 12:
        return NO_MATCHES
    try:
        _, inliers = cv2.findFundamentalMat(
            first.points[pairs[:, 0]], second.points[pairs[:, 1]], cv2.USAC_DEFAULT, 1.5, 0.99, 500
        )
    except cv2.error:
        # OpenCV asserts, where it should give up, when every sample that it draws is degenerate.
        return NO_MATCHES
    return NO_MATCHES if inliers is None else pairs[inliers.ravel() > 0]


def spread(points: np.ndarray, size: tuple[int, int]) -> float:
    """The share of an image of this width and height that the points reach."""
    return len(np.unique(_cells(points, np.array(size)))) / GRID**2


def _cells(points: np.ndarray, size: np.ndarray) -> np.ndarray:
    return (points * GRID / size).astype(int).clip(0, GRID - 1) @ [1, GRID]
