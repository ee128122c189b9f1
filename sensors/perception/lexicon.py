"""A broad spread of words as vectors. It tells things from walls and floors, and like things from unlike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

# Turns cosines with words into log odds. SigLIP is trained at about this scale.
SHARPNESS = 100.0
# What each witness adds to a word's log odds: the image-text model's own, the spotter's own, and a detector's label.
LOOKS_WEIGHT, CLASS_EMBEDDINGS_WEIGHT, LABEL_ODDS = 0.5, 1.5, 1.5
# The other two learned from captions, which seldom call anyone a person.
PERSON_ODDS = 7.0
SYNONYMOUS = 0.93


@dataclass(frozen=True)
class Words:
    """One row for each word."""

    vectors: np.ndarray
    """In the space of the image-text model."""
    queries: np.ndarray
    """For the spotter."""

    @cached_property
    def joint(self) -> np.ndarray:
        """Its product with a proposal's joint embedding is the log odds of the word."""
        return np.hstack([self.vectors, self.queries]).astype(np.float32)

    def odds(self, appearances: np.ndarray, class_embeddings: np.ndarray, sides_px: np.ndarray) -> np.ndarray:
        """(count, words) log odds."""
        return joint_embeddings(appearances, class_embeddings, sides_px) @ self.joint.T


def joint_embeddings(appearances: np.ndarray, class_embeddings: np.ndarray, sides_px: np.ndarray) -> np.ndarray:
    """What both models say of each proposal, as one vector."""
    # A small proposal looks mostly like its surround, so the spotter then has more say.
    legible = legibility(sides_px)[:, None]
    by_looks, by_class_embeddings = LOOKS_WEIGHT * SHARPNESS * legible, CLASS_EMBEDDINGS_WEIGHT * (1.5 - legible / 2)
    return np.hstack([by_looks * appearances, by_class_embeddings * class_embeddings], dtype=np.float32)


def legibility(sides_px: np.ndarray) -> np.ndarray:
    """How far the image-text model can be trusted on proposals of this size, up to 1."""
    return ((sides_px - 15) / 60).clip(0.1, 1)


@dataclass(frozen=True)
class Lexicon(Words):
    is_background: np.ndarray
    family_ids: np.ndarray
    """One for each word: an armchair and an office chair are both of the chair family."""
    labelled: Mapping[str, np.ndarray]
    """For each label that a detector may give, the mask of the words it stands for."""

    def synonyms(self, word: Words) -> np.ndarray:
        """The mask of the words that say the same as another."""
        return self.vectors @ word.vectors[0] > SYNONYMOUS

    def with_word(self, word: Words) -> "Lexicon":
        """With one more word, in a family of its own."""
        return Lexicon(
            np.vstack([self.vectors, word.vectors]),
            np.vstack([self.queries, word.queries]),
            np.append(self.is_background, False),
            np.append(self.family_ids, self.family_ids.max() + 1),
            {label: np.append(mask, False) for label, mask in self.labelled.items()},
        )

    def backed(self, labels: Sequence[Mapping[str, float]], weighs: bool = True) -> np.ndarray:
        """(count, words): how much each row's detections back each word, from 0 to 1, or weighed into log odds."""
        odds = np.zeros((len(labels), len(self.vectors)), np.float32)
        for row, backing in zip(odds, labels):
            for label, share in backing.items():
                weight = (PERSON_ODDS if label == "person" else LABEL_ODDS) if weighs else 1
                row += weight * share * self.labelled.get(label, 0)
        return odds

    def profiles(self, odds: np.ndarray) -> np.ndarray:
        """Unit vectors whose dot product says how far two things are of one family, from 0 to 1."""
        return np.sqrt(np.ascontiguousarray(softmax(0.8 * odds, axis=1) @ self._membership))

    @cached_property
    def _membership(self) -> csr_array:
        """(words, families)"""
        count = len(self.family_ids)
        return csr_array((np.ones(count, np.float32), (np.arange(count), self.family_ids)))
