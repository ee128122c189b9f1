"""Turns any phrase into a noun to be believed in, and gives each instance the name that it is listed under."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ...memory.objects.fitted import Fitted
from ...memory.objects.instances import Instance
from ...sensors.perception.lexicon import SHARPNESS, Lexicon, Words
from ..language.selections import COLOURS, MATERIALS
from ..language.vocabulary import Vocabulary
from .beliefs import Belief, Beliefs, Noun

SPELLINGS = {"gray": "grey", "wood": "wooden", "steel": "metal", "cloth": "fabric", "violet": "purple"}
ANYTHING = {"object", "thing", "item"}
BELIEVED = 0.5
# A long walk has thousands of scraps below this, which together would pass for a few objects.
NEGLIGIBLE = 0.1
# An instance is listed under the family of one of this many words that rank highest for it.
LIKELY_WORDS = 3


@dataclass(frozen=True)
class Listing:
    name: str
    confidence: float
    is_counted: bool
    """Whether a question about its family would count it."""
    is_listed: bool
    """A list is made unasked, so it takes only what is sure."""


class Namer:
    """`crops` has a unit vector for each instance, from its clearest view. One that was dismissed has the name ""."""

    def __init__(
        self,
        instances: list[Instance],
        crops: np.ndarray,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        embed_words: Callable[[Sequence[str]], Words],
        fitted: Fitted,
    ) -> None:
        self.instances = instances
        self.model = Beliefs(instances, crops, lexicon, fitted) if instances else None
        self._vocabulary = vocabulary
        self._lexicon = lexicon
        self._embed_words = embed_words
        self._crops = crops
        self._numbers = fitted.numbers
        self._given = {row: one.given_name for row, one in enumerate(instances) if one.given_name is not None}
        self._weighed: dict[str, Belief] = {}

    @cached_property
    def listing(self) -> list[Listing]:
        """Each instance under the narrowest name in the family that it most likely is."""
        if self.model is None:
            return []
        vocabulary, odds = self._vocabulary, np.where(self._lexicon.is_background, -np.inf, self.model.odds)
        likely = np.argsort(-odds, axis=1, kind="stable")[:, :LIKELY_WORDS]
        families, found = np.array(list(map(vocabulary.family, vocabulary.names)))[likely], np.zeros((2, *likely.shape))
        for family in np.unique(families).tolist():
            belief, (rows, columns) = self.belief(family), np.nonzero(families == family)
            found[:, rows, columns] = [belief.chances(self._numbers, is_asked)[rows] for is_asked in (False, True)]
        best = np.arange(len(likely)), found[0].argmax(1)
        listing = [
            Listing(vocabulary.names[word], chance, asked > BELIEVED, chance > self._numbers["listed"])
            for word, (chance, asked) in zip(likely[best].tolist(), found[:, *best].T.tolist())
        ]
        for row, name in self._given.items():
            listing[row] = Listing(name, float(bool(name)), bool(name), bool(name))
        return listing

    def knows(self, noun: str) -> bool:
        """Whether watching was on the lookout for it, or for the kind of thing that it narrows, as "red chair" does."""
        is_named = noun in ANYTHING or noun in self._given.values()
        return is_named or any(word in self._vocabulary.meanings for word in (noun, noun.partition(" ")[2]))

    def beliefs(self, noun: str, is_asked: bool = True) -> np.ndarray:
        """For each instance, from 0 to 1: that it is a real, separate object, and that it is what the noun says."""
        vocabulary, (first, _, rest) = self._vocabulary, noun.partition(" ")
        if self.model is None or (noun in ANYTHING and noun not in vocabulary.meanings):
            return np.array([one.confidence * one.is_listed for one in self.listing])
        if choices := self._qualities(noun):
            fits = SHARPNESS * self._crops @ self._embed_words([f"{quality} {rest}" for quality in choices]).vectors.T
            column = choices.index(SPELLINGS.get(first, first))
            lead = fits[:, column] - np.delete(fits, column, axis=1).max(1)
            beliefs = np.minimum(self.beliefs(rest, is_asked), expit(lead))
        else:
            beliefs = self.belief(noun).chances(self._numbers, is_asked)
        for row, name in self._given.items():
            # "Reading lamp" is a lamp. A red one must still look red.
            words = (vocabulary.meanings.get(word, word) for word in (name, name.rpartition(" ")[2]))
            if not choices or noun == name:
                beliefs[row] = any(vocabulary.meanings.get(noun, noun) in vocabulary.kinds(word) for word in words)
        return beliefs

    def noun(self, phrase: str) -> Noun:
        """A phrase that the vocabulary lacks is a kind of its last word, as a gaming chair is a chair."""
        vocabulary, lexicon = self._vocabulary, self._lexicon
        name = vocabulary.meanings.get(phrase) or vocabulary.meanings.get(phrase.rpartition(" ")[2], phrase)
        kinds = np.isin(vocabulary.names, vocabulary.kinds(name))
        if phrase in vocabulary.meanings:
            own = vocabulary.mask(phrase)
            return Noun(Words(lexicon.vectors[own], lexicon.queries[own]), own, kinds & ~own)
        words = self._embed_words([phrase])
        return Noun(words, lexicon.synonyms(words) & ~kinds, kinds)

    def belief(self, noun: str) -> Belief:
        if self.model is None:
            return Belief(np.empty(0), np.empty(0))
        if noun not in self._weighed:
            self._weighed[noun] = self.model(self.noun(noun))
        return self._weighed[noun]

    def _qualities(self, noun: str) -> list[str] | None:
        """The colours or the materials, if it starts with one."""
        first, _, rest = noun.partition(" ")
        is_open = rest and noun not in self._vocabulary.meanings
        return next((own for own in (COLOURS, MATERIALS) if is_open and SPELLINGS.get(first, first) in own), None)
