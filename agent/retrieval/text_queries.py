"""A noun as it is held against single detections."""

from dataclasses import dataclass

import numpy as np

from ...sensors.perception.lexicon import SHARPNESS, Lexicon, Words
from ..inventory.components import Components
from ..language.text_embeddings import embed_words

# A basketball is also a ball, so it may trail that word by this much.
BROADER_ALLOWANCE = 2.0


@dataclass(frozen=True)
class TextQuery:
    words: Words
    lexicon: Lexicon
    kin: np.ndarray
    """The mask of the vocabulary's words that mean it, or something broader."""
    handicaps: np.ndarray
    """What is taken off each word of the vocabulary as its rival."""

    @classmethod
    def of(cls, noun: str, components: Components) -> "TextQuery":
        vocabulary, lexicon = components.vocabulary, components.lexicon
        if noun in vocabulary.meanings:
            own, broader = vocabulary.mask(noun), np.isin(vocabulary.names, vocabulary.kinds(vocabulary.meanings[noun]))
            words = Words(lexicon.vectors[own], lexicon.queries[own])
        else:
            words, broader = (
                embed_words(components.models, [noun]),
                np.isin(vocabulary.names, [noun.rpartition(" ")[2]]),
            )
            own = lexicon.synonyms(words) & ~broader
        allowance = BROADER_ALLOWANCE * broader * (noun in vocabulary.meanings)
        return cls(words, lexicon, own | broader, np.where(own, 1e3, allowance))

    def on_detections(self, joint_embeddings: np.ndarray, labels: list[dict[str, float]]) -> np.ndarray:
        """Its lead on each detection over every word that means something else, in log odds."""
        backed = self.lexicon.backed(labels)
        own = (joint_embeddings @ self.words.joint.T).max(1) + (backed * self.kin).max(1)
        return own - (joint_embeddings @ self.lexicon.joint.T + backed - self.handicaps).max(1)

    def on_crop(self, crop: np.ndarray) -> float:
        rivals = SHARPNESS * self.lexicon.vectors @ crop - self.handicaps
        return float(SHARPNESS * (self.words.vectors @ crop).max() - rivals.max())
