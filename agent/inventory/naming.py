"""Puts words to the things in a scene, and says how far each is to be believed.

Three witnesses speak: the detector, the spotter, and the image-text model on the thing's crops. The weights are rounded
from fits on rendered rooms and real clips together. Scores here are log odds.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit, logsumexp

from ...memory.objects.instances import Instance, odds_of_instances
from ...sensors.perception.lexicon import SHARPNESS, Lexicon, Words, legibility
from ..language.vocabulary import Vocabulary

COLOURS = ["black", "white", "grey", "brown", "beige", "red", "orange", "yellow", "green", "blue", "purple", "pink"]
MATERIALS = ["wooden", "metal", "plastic", "leather", "fabric", "glass"]
SPELLINGS = {"gray": "grey", "wood": "wooden", "steel": "metal", "cloth": "fabric", "violet": "purple"}
ANYTHING = {"object", "thing", "item"}
CROP_SHARE = 0.4
# Where each witness is half sure that there is a whole object. Pieces and pairs of objects score lower.
SURE_DETECTION, SURE_SPOT, SURE_CROP = logit(0.983), -1.2, 3.1
SUREST = 2.2
# A crop this large shows the room, and is named for whatever stands out in it.
SCENE_PX = 400
# What it says for a thing that its name fits well, at most.
WELL_NAMED = 2.0


def steadiness(instances: Sequence[Instance]) -> np.ndarray:
    """What it says for each that it was seen often, and seldom missed."""
    support, seen, caution = (_column(instances, field) for field in ("support", "seen", "caution"))
    return 1.75 * np.log(support / 0.42) + 0.6 * np.log(np.minimum(seen, 16) / (1 + 2 * caution))


def is_worth_a_crop(instances: Sequence[Instance]) -> np.ndarray:
    return steadiness(instances) > -SUREST


class Namer:
    """`crops` has a unit vector for each thing, from its best views, or zeros for one that isn't worth it."""

    def __init__(
        self,
        instances: list[Instance],
        crops: np.ndarray,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        embed_words: Callable[[Sequence[str]], Words],
    ) -> None:
        self.instances = instances
        self._vocabulary = vocabulary
        self._lexicon = lexicon
        self._embed_words = embed_words
        self._crops = crops
        self._sides_px = _column(instances, "side_px")
        self._legible = legibility(self._sides_px)
        self._crop_share = (CROP_SHARE * self._legible * crops.any(1))[:, None]
        self._best_class_embeddings = np.array([instance.best_class_embeddings for instance in instances]).reshape(
            -1, lexicon.queries.shape[1]
        )
        self._odds, self._crop_odds = self._odds_of(lexicon)
        self._crowding, self._nesting = _column(instances, "crowding"), _column(instances, "nesting")
        self._is_furniture = vocabulary.mask("furniture")
        self._steadiness = steadiness(instances)
        self._families = (_by_family(self._odds, lexicon.families)).argmax(1)

    def names(self) -> list[str]:
        """The likeliest word of each thing's likeliest family."""
        own = np.where(self._lexicon.families.T[self._families] > 0, self._odds, -np.inf)
        return [
            instance.given_name or self._vocabulary.names[at] for instance, at in zip(self.instances, own.argmax(1))
        ]

    def knows(self, noun: str) -> bool:
        """Whether watching was on the lookout for it, or for the kind of thing that it narrows, as "red chair" does."""
        is_given = any(noun == instance.given_name for instance in self.instances)
        return (
            is_given
            or noun in ANYTHING
            or any(word in self._vocabulary.meanings for word in (noun, noun.partition(" ")[2]))
        )

    def beliefs(self, noun: str) -> np.ndarray:
        """For each thing, from 0 to 1: that it is a real, separate object, and that it is what the noun says."""
        beliefs, vocabulary = self._beliefs(noun), self._vocabulary
        for index, name in (
            (index, instance.given_name) for index, instance in enumerate(self.instances) if instance.given_name
        ):
            # "Reading lamp" is a lamp. A red one must still look red.
            kinds = [
                kind
                for word in (name, name.rpartition(" ")[2])
                for kind in vocabulary.kinds(vocabulary.meanings.get(word, word))
            ]
            if not self._qualities(noun) or noun == name:
                beliefs[index] = noun in ANYTHING or vocabulary.meanings.get(noun, noun) in kinds
        return beliefs

    def _beliefs(self, noun: str) -> np.ndarray:
        if noun in self._vocabulary.meanings:
            return self._believed(self._vocabulary.mask(noun))
        if noun in ANYTHING:
            beliefs = np.zeros(len(self.instances))
            for family in np.unique(self._families).tolist():
                words = (self._lexicon.families[:, family] > 0) & ~self._lexicon.is_background
                if words.any():
                    beliefs = np.where(self._families == family, self._believed(words), beliefs)
            return beliefs
        if choices := self._qualities(noun):
            first, _, rest = noun.partition(" ")
            lead = _lead(self.fits(choices, rest), choices.index(SPELLINGS.get(first, first)))
            return np.minimum(self.beliefs(rest), expit(lead))
        return self._new_word(noun)

    def _qualities(self, noun: str) -> list[str] | None:
        """The colours or the materials, if it starts with one."""
        first, _, rest = noun.partition(" ")
        is_open = rest and noun not in self._vocabulary.meanings
        return next((own for own in (COLOURS, MATERIALS) if is_open and SPELLINGS.get(first, first) in own), None)

    def fits(self, qualities: Sequence[str], noun: str) -> np.ndarray:
        """(things, qualities): how well each, as in "red chair", describes the thing's crops."""
        return SHARPNESS * self._crops @ self._embed_words([f"{quality} {noun}" for quality in qualities]).vectors.T

    def _odds_of(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """By all the witnesses, and by the crops alone."""
        by_crops = SHARPNESS * self._crops @ words.vectors.T
        return (1 - self._crop_share) * odds_of_instances(
            self.instances, words
        ) + 1.3 * self._crop_share * by_crops, by_crops

    def _believed(self, words: np.ndarray) -> np.ndarray:
        rivals = self._lexicon.families * ~words[:, None]
        fit, crop_fit = (_against(odds[:, words], odds, rivals) for odds in (self._odds, self._crop_odds))
        return self._real(fit, crop_fit, self._lexicon.queries[words], words)

    def _new_word(self, noun: str) -> np.ndarray:
        """A noun outside the vocabulary has to fit a thing better than every word in it that means something else."""
        word, lexicon = self._embed_words([noun]), self._lexicon
        kin = self._vocabulary.mask(noun.rpartition(" ")[2])
        same = lexicon.synonyms(word) & ~kin
        odds, crop_odds = self._odds_of(word)
        # "Gaming chair" deserves whatever the detector's label adds to "chair".
        backed = lexicon.backed([instance.backing for instance in self.instances]) * (kin | same)
        odds += (1 - self._crop_share) * backed.max(1, keepdims=True)
        fit = _against(odds, self._odds, np.diag(~same))
        crop_fit = _against(crop_odds, self._crop_odds, lexicon.families * ~(kin | same)[:, None])
        return self._real(fit, crop_fit, word.queries, kin | same)

    def _real(self, fit: np.ndarray, crop_fit: np.ndarray, queries: np.ndarray, words: np.ndarray) -> np.ndarray:
        """A thing must fit its name and be seen steadily, and one of the witnesses must be sure of it."""
        labels = {label for instance in self.instances for label in instance.label_peaks}
        agreeing = {label for label in labels if self._lexicon.agrees(label, words)}
        peaks = [max((instance.label_peaks[key] for key in agreeing & instance.label_peaks.keys()), default=0)
                 for instance in self.instances]  # fmt: skip
        # A cushion may lie within a sofa, but a table within a lamp is only the lamp's foot.
        nesting = self._nesting * (words.any() and self._is_furniture[words].all())
        by_detector = logit(np.clip(peaks, 0.01, 0.998)) - SURE_DETECTION - 5 * self._crowding - nesting
        # The spotter gives small things less.
        by_spotter = 2.2 * ((self._best_class_embeddings @ queries.T).max(1) - SURE_SPOT + 0.9 * (1 - self._legible))
        by_crops = np.where(self._sides_px < SCENE_PX, 0.8 * (crop_fit - SURE_CROP), -np.inf)
        by_others = np.maximum(by_spotter, by_crops).clip(max=SUREST) - 7.5 * (self._crowding + nesting)
        sure = np.maximum(by_detector, by_others).clip(max=SUREST)
        # Where two names nearly tie, the one that the spotter vouches for gets the benefit of the doubt.
        fit = fit + by_spotter.clip(0, 2) / 4
        return expit(np.minimum(fit, sure + self._steadiness + (fit / 2).clip(max=WELL_NAMED)))


def _column(instances: Sequence[Instance], field: str) -> np.ndarray:
    return np.array([getattr(instance, field) for instance in instances], float)


def _by_family(odds: np.ndarray, families: np.ndarray) -> np.ndarray:
    top = odds.max(1, keepdims=True)
    return top + np.log(np.exp(odds - top) @ families + 1e-30)


def _against(own: np.ndarray, odds: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The lead of some words together over the best of the (words, groups) of rivals."""
    return np.asarray(logsumexp(own, axis=1)) - _by_family(odds, rivals).max(1)


def _lead(odds: np.ndarray, column: int) -> np.ndarray:
    return odds[:, column] - np.delete(odds, column, axis=1).max(1)
