"""The regions of a keyframe that may be objects: the detector's boxes, and the spotter's for everything else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from .boxes import area, distinct, iou, share_inside
from .lexicon import Lexicon, testimony

SMALLEST_SIDE_PX = 8
LIKELY_SPOT = 0.08
HALF_SURE = 0.12
MOST_SPOTS = 20
SAME_BOX = 0.65


@dataclass(frozen=True)
class Detections:
    boxes: np.ndarray
    """(count, 4) pixels: x0, y0, x1, y1."""
    scores: np.ndarray
    """(count,) the probability of being an object of any kind."""
    labels: np.ndarray
    """(count,) the likeliest label, as text."""


@dataclass(frozen=True)
class Spots:
    """A box for each patch of a frame, nearly all of them on nothing."""

    boxes: np.ndarray
    traits: np.ndarray
    """(count, width). Its product with a word's query is the log odds that the box holds what the word says."""

    def best_on(self, boxes: np.ndarray, chances: np.ndarray) -> list[int]:
        """For each box, the surest spot that covers the same ground, or else the nearest."""
        overlaps = iou(boxes[:, None], self.boxes[None])
        return (overlaps * (0.01 + chances * (overlaps > 0.5))).argmax(1).tolist()


def is_large_enough(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).min(1) >= SMALLEST_SIDE_PX


@dataclass(frozen=True)
class Region:
    box: np.ndarray
    """x0, y0, x1, y1 in the keyframe's pixels."""
    score: float
    label: str | None
    """What the detector called it, if the detector found it."""
    appearance: np.ndarray
    """A unit vector in the space of the image-text model."""
    traits: np.ndarray
    """The spotter's, for its own box on the same thing."""

    @property
    def backing(self) -> dict[str, float]:
        return {self.label: self.score**2} if self.label else {}


def testimony_of(regions: Sequence[Region]) -> np.ndarray:
    appearances, traits = np.array([one.appearance for one in regions]), np.array([one.traits for one in regions])
    return testimony(appearances, traits, np.sqrt(area(np.array([one.box for one in regions]))))


def odds_of(regions: Sequence[Region], lexicon: Lexicon) -> np.ndarray:
    """(regions, words) log odds."""
    return testimony_of(regions) @ lexicon.joint.T + lexicon.backed([region.backing for region in regions])


def propose_regions(
    detections: Detections, spots: Spots, describe: Callable[[np.ndarray], np.ndarray], lexicon: Lexicon
) -> list[Region]:
    """`describe` turns boxes into appearances. The detector's regions come first, in their own order."""
    chances = expit((spots.traits.astype(np.float32) @ lexicon.queries[~lexicon.is_background].T).max(1))
    spotted = distinct(spots.boxes, chances * is_large_enough(spots.boxes), LIKELY_SPOT, SAME_BOX)
    boxes = np.vstack([detections.boxes, spots.boxes[spotted]])
    if not len(boxes):
        return []
    scores = [*detections.scores.tolist(), *score_of(chances[spotted]).tolist()]
    labels = [*(label or None for label in detections.labels.tolist()), *[None] * len(spotted)]
    traits = spots.traits[[*spots.best_on(detections.boxes, chances), *spotted]]
    regions = [Region(*fields) for fields in zip(boxes, scores, labels, describe(boxes), traits)]
    return without_repeats(regions, len(detections.boxes), lexicon)[: len(detections.boxes) + MOST_SPOTS]


def regions_for_word(
    query: np.ndarray,
    spots: Spots,
    describe: Callable[[np.ndarray], np.ndarray],
    lexicon: Lexicon,
    found: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[Region]:
    """The spots that may be one word, or the boxes and chances that another detector `found` for it."""
    boxes, traits = spots.boxes, spots.traits.astype(np.float32)
    if found:
        boxes, traits = found[0], traits[spots.best_on(found[0], expit(traits @ query))]
        # The other detector's verdict takes the place of the spotter's.
        traits[:, :-1] += np.outer(logit(found[1].clip(max=0.99)) - traits @ query, query[:-1])
    is_contender = traits @ query > (traits @ lexicon.queries.T).max(1) - 1
    chances = expit(traits @ query) * is_contender * is_large_enough(boxes)
    if not (kept := distinct(boxes, chances, LIKELY_SPOT, 0.4)[:MOST_SPOTS]):
        return []
    rows = zip(boxes[kept], score_of(chances[kept]).tolist(), describe(boxes[kept]), traits[kept])
    return without_repeats([Region(box, score, None, look, own) for box, score, look, own in rows], 1, lexicon)


def score_of(chances: np.ndarray) -> np.ndarray:
    """The spotter is modest: it gives a plain view of a plain thing about 0.3."""
    return chances / (chances + HALF_SURE)


def without_repeats(regions: list[Region], certain: int, lexicon: Lexicon) -> list[Region]:
    """After the first few, drop each region that is a better one again, or a part of one, or one with its like."""
    boxes, profiles = np.array([region.box for region in regions]), lexicon.profiles(odds_of(regions, lexicon))
    inside, kinship = share_inside(boxes[:, None], boxes[None]), profiles @ profiles.T
    # A book passes for a bookshelf, but must not hide the bookshelf around it.
    nested = (inside > 0.7) | ((inside.T > 0.7) & (inside > 0.3))
    repeats = (iou(boxes[:, None], boxes[None]) > np.where(kinship > 0.6, 0.4, SAME_BOX)) | (nested & (kinship > 0.6))
    kept = list(range(certain))
    for index in range(certain, len(regions)):
        if not repeats[index, kept].any():
            kept.append(index)
    return [regions[index] for index in kept]
