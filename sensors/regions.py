"""The regions of a keyframe that may be objects: the detector's boxes, and segments for whatever it doesn't know."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.special import expit

from .boxes import area, iou, share_inside
from .lexicon import SHARPNESS, Lexicon

CONFIDENT = 0.6
MOST_DETECTIONS = 24
MOST_SEGMENTS = 14
SMALLEST_SIDE_PX = 8
LIKELY_SEGMENT = 0.12


@dataclass(frozen=True)
class Detections:
    """Every query's box, however doubtful: the doubtful ones often lie on things the detector has no label for."""

    boxes: np.ndarray
    """(count, 4) pixels: x0, y0, x1, y1."""
    scores: np.ndarray
    """(count,) the probability of being an object of any kind."""
    labels: np.ndarray
    """(count,) the likeliest label, as text."""


@dataclass(frozen=True)
class Region:
    box: np.ndarray
    """x0, y0, x1, y1 in the keyframe's pixels."""
    score: float
    label: str | None
    """What the detector called it, if the detector found it."""
    appearance: np.ndarray
    """A unit vector in the space of the image-text model."""

    @property
    def backing(self) -> dict[str, float]:
        """The weight of the detector's label, more for a small region, which looks mostly like its surround."""
        smallness = min(max(110 / math.sqrt(area(self.box)), 1), 2.5)
        return {self.label: self.score**2 * smallness} if self.label else {}


def propose_regions(
    size: tuple[int, int],
    detections: Detections,
    segments: np.ndarray,
    grid_shape: tuple[int, int],
    embed: Callable[[np.ndarray], np.ndarray],
    lexicon: Lexicon,
) -> list[Region]:
    """`embed` turns masks of `grid_shape` into appearances. `size` is the frame's width and height."""
    rows, columns = grid_shape
    chosen = _confident(detections)
    boxes = detections.boxes[chosen]
    box_masks = _cover(boxes[:, 1::2] / size[1], rows)[:, :, None] * _cover(boxes[:, ::2] / size[0], columns)[:, None]
    surrounds = maximum_filter(segments, (1, 7, 7)) & ~segments
    masks = _regrid(segments.shape[1], rows).T @ np.vstack([segments, surrounds]) @ _regrid(segments.shape[2], columns)
    of_boxes, of_segments, of_surrounds = np.split(
        embed(np.vstack([box_masks, masks])), [len(chosen), len(chosen) + len(segments)]
    )
    detected = [
        Region(box, float(detections.scores[query]), str(detections.labels[query]), appearance)
        for query, box, appearance in zip(chosen, boxes, of_boxes)
    ]
    segment_boxes, snapped = _segment_boxes(segments, size, detections)
    chances = _chances(of_segments, of_surrounds, segments.sum((1, 2)), snapped, lexicon)
    segmented = [
        Region(segment_boxes[index], float(chances[index]), None, of_segments[index])
        for index in np.argsort(-chances)
        if chances[index] > LIKELY_SEGMENT
    ]
    return _without_repeats(detected, segmented, lexicon)[: len(detected) + MOST_SEGMENTS]


def _chances(
    inside: np.ndarray, around: np.ndarray, patches: np.ndarray, snapped: np.ndarray, lexicon: Lexicon
) -> np.ndarray:
    """How likely each segment is a whole object. The weights are rounded from a logistic fit on rendered rooms.

    A thing's name rubs off on the wall beside it, so a segment must fit its name better than its surround does.
    """
    odds, odds_around = (SHARPNESS * appearances @ lexicon.vectors.T for appearances in (inside, around))
    best = np.arange(len(odds)), np.where(lexicon.is_background, -np.inf, odds).argmax(1)
    over_background = odds[best] - odds[:, lexicon.is_background].max(1)
    return expit(2 * snapped + 0.7 * np.log(patches) + 0.2 * (odds - odds_around)[best] + 0.35 * over_background - 6.6)


def _without_repeats(detected: list[Region], segmented: list[Region], lexicon: Lexicon) -> list[Region]:
    """Drop each segment that is a better region again, or a part of one, or one with its like beside it."""
    regions = detected + segmented
    if not segmented:
        return regions
    boxes = np.array([region.box for region in regions])
    labels = [region.backing for region in regions]
    profiles = lexicon.profiles(np.array([region.appearance for region in regions]), labels)
    inside = share_inside(boxes[:, None], boxes[None])
    nested = (inside > 0.6) | ((inside.T > 0.6) & (inside > 0.2))
    repeats = (iou(boxes[:, None], boxes[None]) > 0.6) | (nested & (profiles @ profiles.T > 0.6))
    kept = list(range(len(detected)))
    for index in range(len(detected), len(regions)):
        if not repeats[index, kept].any():
            kept.append(index)
    return [regions[index] for index in kept]


def _confident(detections: Detections) -> list[int]:
    boxes, scores = detections.boxes, detections.scores
    usable = (scores > CONFIDENT) & ((boxes[:, 2:] - boxes[:, :2]).min(1) >= SMALLEST_SIDE_PX)
    overlaps = iou(boxes[:, None], boxes[None]) > 0.6
    kept: list[int] = []
    for query in np.argsort(-scores).tolist():
        if usable[query] and not overlaps[query, kept].any():
            kept.append(query)
    # A shelf of books must not crowd out the furniture.
    return sorted(kept, key=lambda query: -scores[query] * area(boxes[query]) ** 0.2)[:MOST_DETECTIONS]


def _segment_boxes(
    segments: np.ndarray, size: tuple[int, int], detections: Detections
) -> tuple[np.ndarray, np.ndarray]:
    """Segments are coarse, so each takes the edges of a detector's query that agrees with it, however doubtful."""
    xs, ys = segments.max(1), segments.max(2)
    ends = [side.shape[1] - side[:, ::-1].argmax(1) for side in (xs, ys)]
    cells = np.column_stack([xs.argmax(1), ys.argmax(1), *ends])
    boxes = cells * np.tile(np.divide(size, segments.shape[:0:-1]), 2)
    agreement = iou(boxes[:, None], detections.boxes[None])
    snapped = agreement.max(1) > 0.6
    return np.where(snapped[:, None], detections.boxes[agreement.argmax(1)], boxes).astype(np.float32), snapped


def _cover(spans: np.ndarray, cells: int) -> np.ndarray:
    """How much of each of `cells` equal parts of the range 0 to 1 each (start, end) covers."""
    edges = np.linspace(0, 1, cells + 1)
    return (np.minimum(edges[1:], spans[:, 1:]) - np.maximum(edges[:-1], spans[:, :1])).clip(0)


def _regrid(old: int, new: int) -> np.ndarray:
    edges = np.linspace(0, 1, old + 1)
    return _cover(np.column_stack([edges[:-1], edges[1:]]), new)
