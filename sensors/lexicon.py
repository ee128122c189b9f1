"""A broad spread of words as vectors. It tells things from walls and floors, and like things from unlike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

# Turns cosines with words into log odds. SigLIP is trained at about this scale.
SHARPNESS = 100.0
# The log odds that a detector's label adds to the words it stands for.
LABEL_ODDS = 3.0


@dataclass(frozen=True)
class Lexicon:
    vectors: np.ndarray
    """(words, width)."""
    is_background: np.ndarray
    families: np.ndarray
    """(words, families) membership: an armchair and an office chair are both of the chair family."""
    labelled: Mapping[str, np.ndarray]
    """For each label that a detector may give, the mask of the words it stands for."""

    def odds(self, appearances: np.ndarray, labels: Sequence[Mapping[str, float]]) -> np.ndarray:
        """(count, words) log odds, given how much each appearance's detections back each label, from 0 to 1."""
        odds = SHARPNESS * appearances @ self.vectors.T
        for row, backing in zip(odds, labels):
            for label, share in backing.items():
                row += LABEL_ODDS * share * self.labelled.get(label, 0)
        return odds

    def profiles(self, appearances: np.ndarray, labels: Sequence[Mapping[str, float]]) -> np.ndarray:
        """Unit vectors whose dot product says how far two things are of one family, from 0 to 1."""
        return np.sqrt(softmax(0.8 * self.odds(appearances, labels), axis=1) @ self.families)

    def agrees(self, label: str | None, words: np.ndarray) -> bool:
        """Whether a detector's label stands for any of the masked words."""
        return label in self.labelled and bool((self.labelled[label or ""] & words).any())
