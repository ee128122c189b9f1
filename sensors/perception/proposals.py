"""The proposals of a keyframe that may be objects: the detector's boxes, and the spotter's for everything else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..data.boxes import area, distinct, iou
from ..models.protocols import LEAST_CHANCE, LabelledBoxes, PatchBoxes, is_large_enough
from .lexicon import Lexicon, joint_embeddings

HALF_SURE = 0.12
MOST_OPEN_BOXES = 24
SAME_BOX, SAME_BOX_OF_A_KIND = 0.65, 0.45


@dataclass(frozen=True)
class Proposal:
    box: np.ndarray
    """x0, y0, x1, y1 in the keyframe's pixels."""
    score: float
    label: str | None
    """What the detector called it, if the detector found it."""
    appearance: np.ndarray
    """A unit vector in the space of the image-text model."""
    class_embeddings: np.ndarray
    """The spotter's, for its own box on the same thing."""

    @property
    def backing(self) -> dict[str, float]:
        return {self.label: self.score**2} if self.label else {}


def joint_embeddings_of(proposals: Sequence[Proposal]) -> np.ndarray:
    appearances, class_embeddings = (
        np.array([one.appearance for one in proposals]),
        np.array([one.class_embeddings for one in proposals]),
    )
    return joint_embeddings(appearances, class_embeddings, np.sqrt(area(np.array([one.box for one in proposals]))))


def odds_of(proposals: Sequence[Proposal], lexicon: Lexicon) -> np.ndarray:
    """(proposals, words) log odds."""
    return joint_embeddings_of(proposals) @ lexicon.joint.T + lexicon.backed(
        [proposal.backing for proposal in proposals]
    )


def propose(
    labelled_boxes: LabelledBoxes,
    patch_boxes: PatchBoxes,
    describe: Callable[[np.ndarray], np.ndarray],
    lexicon: Lexicon,
) -> list[Proposal]:
    """`describe` turns boxes into appearances. The detector's proposals come first, in their own order."""
    chances = expit(
        (patch_boxes.class_embeddings.astype(np.float32) @ lexicon.queries[~lexicon.is_background].T).max(1)
    )
    spotted = distinct(patch_boxes.boxes, chances * is_large_enough(patch_boxes.boxes), LEAST_CHANCE, SAME_BOX)
    boxes = np.vstack([labelled_boxes.boxes, patch_boxes.boxes[spotted]])
    if not len(boxes):
        return []
    scores = [*labelled_boxes.scores.tolist(), *score_of(chances[spotted]).tolist()]
    labels = [*(label or None for label in labelled_boxes.labels.tolist()), *[None] * len(spotted)]
    class_embeddings = patch_boxes.class_embeddings[[*patch_boxes.best_on(labelled_boxes.boxes, chances), *spotted]]
    proposals = [Proposal(*fields) for fields in zip(boxes, scores, labels, describe(boxes), class_embeddings)]
    return without_duplicates(proposals, len(labelled_boxes.boxes), lexicon)[
        : len(labelled_boxes.boxes) + MOST_OPEN_BOXES
    ]


def proposals_for_word(
    query: np.ndarray,
    patch_boxes: PatchBoxes,
    describe: Callable[[np.ndarray], np.ndarray],
    lexicon: Lexicon,
    found: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[Proposal]:
    """The spots that may be one word, or the boxes and chances that another detector `found` for it."""
    boxes, class_embeddings = patch_boxes.boxes, patch_boxes.class_embeddings.astype(np.float32)
    if found:
        boxes, class_embeddings = (
            found[0],
            class_embeddings[patch_boxes.best_on(found[0], expit(class_embeddings @ query))],
        )
        # The other detector's verdict takes the place of the spotter's.
        class_embeddings[:, :-1] += np.outer(logit(found[1].clip(max=0.99)) - class_embeddings @ query, query[:-1])
    is_contender = class_embeddings @ query > (class_embeddings @ lexicon.queries.T).max(1) - 1
    chances = expit(class_embeddings @ query) * is_contender * is_large_enough(boxes)
    if not (kept := distinct(boxes, chances, LEAST_CHANCE, 0.4)[:MOST_OPEN_BOXES]):
        return []
    rows = zip(boxes[kept], score_of(chances[kept]).tolist(), describe(boxes[kept]), class_embeddings[kept])
    return without_duplicates([Proposal(box, score, None, look, own) for box, score, look, own in rows], 1, lexicon)


def score_of(chances: np.ndarray) -> np.ndarray:
    """The spotter is modest: it gives a plain view of a plain thing about 0.3."""
    return chances / (chances + HALF_SURE)


def without_duplicates(proposals: list[Proposal], certain: int, lexicon: Lexicon) -> list[Proposal]:
    """After the first few, drop each proposal that is a better one again."""
    boxes, profiles = np.array([proposal.box for proposal in proposals]), lexicon.profiles(odds_of(proposals, lexicon))
    repeats = iou(boxes[:, None], boxes[None]) > np.where(profiles @ profiles.T > 0.6, SAME_BOX_OF_A_KIND, SAME_BOX)
    kept = list(range(certain))
    for index in range(certain, len(proposals)):
        if not repeats[index, kept].any():
            kept.append(index)
    return [proposals[index] for index in kept]
