"""Puts words to the things in a scene, and says how far each is to be believed."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit, softmax

from ..memory.objects import Thing
from ..sensors.lexicon import SHARPNESS, Lexicon
from .vocabulary import Vocabulary

COLOURS = ["black", "white", "grey", "brown", "beige", "red", "orange", "yellow", "green", "blue", "purple", "pink"]
ANYTHING = {"object", "thing", "item"}
CROP_SHARE = 0.6
# A detector's best few scores above this stand for a whole object. Pieces and pairs of objects score lower.
SURE_DETECTION = 0.972
HALF_SUPPORT = 0.23


class Namer:
    """`crops` has one unit vector for each thing, made from its portraits."""

    def __init__(
        self,
        things: list[Thing],
        crops: np.ndarray,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        embed_words: Callable[[Sequence[str]], np.ndarray],
    ) -> None:
        self._things = things
        self._vocabulary = vocabulary
        self._lexicon = lexicon
        self._embed_words = embed_words
        self._crops = crops
        in_frames = np.array([thing.appearance for thing in things]).reshape(crops.shape)
        self._looks = CROP_SHARE * crops + (1 - CROP_SHARE) * in_frames
        self._odds = lexicon.odds(self._looks, [thing.backing for thing in things])
        self._crop_odds = SHARPNESS * crops @ lexicon.vectors.T
        self._chances = softmax(self._odds, axis=1)
        # For each thing, the words of its likeliest family.
        self._family = lexicon.families.T[(self._chances @ lexicon.families).argmax(1)] > 0
        self._is_real = self._reality(self._family, (softmax(self._crop_odds, axis=1) * self._family).sum(1))

    def names(self) -> list[str]:
        """The likeliest word of each thing's likeliest family."""
        return [self._vocabulary.names[index] for index in (self._chances * self._family).argmax(1)]

    def beliefs(self, noun: str) -> np.ndarray:
        """For each thing, from 0 to 1: that it is a real, separate object, and that it is what the noun says."""
        if noun in self._vocabulary.meanings:
            return np.minimum(self._is_real, self._share(self._vocabulary.mask(noun)))
        if noun in ANYTHING:
            return self._is_real * ~(self._family & self._lexicon.is_background).any(1)
        first, _, rest = noun.replace("gray ", "grey ").partition(" ")
        if first in COLOURS and rest:
            odds = SHARPNESS * self._crops @ self._embed_words([f"{colour} {rest}" for colour in COLOURS]).T
            return np.minimum(self.beliefs(rest), _lead(odds, COLOURS.index(first)))
        return self._new_word(noun)

    def _share(self, mask: np.ndarray) -> np.ndarray:
        """The chance of the masked words, against that of the likeliest other family."""
        own, rival = self._chances @ mask, ((self._chances * ~mask) @ self._lexicon.families).max(1)
        return own / (own + rival)

    def _new_word(self, noun: str) -> np.ndarray:
        """A noun outside the vocabulary has to fit a thing better than every word in it."""
        (vector,) = self._embed_words([noun])
        kin = self._vocabulary.mask(noun.rpartition(" ")[2])
        # "Gaming chair" deserves whatever the detector's label adds to "chair".
        from_labels = ((self._odds - SHARPNESS * self._looks @ self._lexicon.vectors.T) * kin).max(1)
        fits = _lead(np.column_stack([SHARPNESS * self._looks @ vector + from_labels, self._odds]), 0)
        in_crops = softmax(np.column_stack([SHARPNESS * self._crops @ vector, self._crop_odds]), axis=1)
        return np.minimum(
            fits, self._reality(np.broadcast_to(kin, self._family.shape), in_crops @ np.append(True, kin))
        )

    def _reality(self, words: np.ndarray, crop_chance: np.ndarray) -> np.ndarray:
        """A thing must be seen steadily, and either the detector or its own crops must be sure of what it is."""
        agreeing = [
            max((peak for label, peak in thing.label_peaks.items() if self._lexicon.agrees(label, own)), default=0)
            for thing, own in zip(self._things, words)
        ]
        peak, support = (np.array([getattr(thing, field) for thing in self._things]) for field in ("peak", "support"))
        by_detector = expit(2 * (_log_odds(np.array(agreeing)) - logit(SURE_DETECTION)))
        by_crops = expit(_log_odds(crop_chance) + 5 * (support.clip(0, 0.6) - 0.3)) * expit(3 * _log_odds(peak) + 1)
        return np.maximum(by_detector, by_crops) * expit((support - HALF_SUPPORT) / 0.06)


def _lead(odds: np.ndarray, column: int) -> np.ndarray:
    """The chance of one column against the best of the others."""
    return expit(odds[:, column] - np.delete(odds, column, axis=1).max(1))


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return logit(chances.clip(0.01, 0.999))
