"""The words that objects are listed under, and how they relate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...sensors.data.text_files import read_text
from ...sensors.errors import HippocamError
from ...sensors.perception.lexicon import Lexicon, Words

BACKGROUND = "background"
MOST_WORDS = 5000
# The detector's labels whose meaning is broader than their words.
LABEL_MEANINGS = {"tv": "screen", "dining table": "table"}


@dataclass(frozen=True)
class Vocabulary:
    names: list[str]
    meanings: dict[str, str]
    """Every name, synonym and broader kind, mapped to its name."""
    broader: dict[str, list[str]]

    @classmethod
    def parse(cls, text: str, most_names: float = math.inf) -> "Vocabulary":
        names, meanings, broader = [], {}, {}
        for line in text.casefold().splitlines():
            words, _, kinds = line.partition("#")[0].partition("<")
            if synonyms := _listed(words):
                name = meanings.get(synonyms[0], synonyms[0])
                names += [name] * (name not in broader)
                meanings |= dict.fromkeys(synonyms, name)
                broader[name] = broader.get(name, []) + _listed(kinds)
            if len(names) > most_names:
                raise HippocamError(f"a vocabulary may have {most_names} names, and this one has more")
        if not names:
            raise HippocamError("a vocabulary needs a name on each line, and this one has none")
        broader = {name: [meanings.setdefault(kind, kind) for kind in kinds] for name, kinds in broader.items()}
        return cls(names, meanings, broader)

    def kinds(self, name: str) -> list[str]:
        """The name and all that it counts as, narrowest first."""
        kinds = [name]
        for kind in kinds:
            kinds += [other for other in self.broader.get(kind, []) if other not in kinds]
        return kinds

    def family(self, name: str) -> str:
        """The broadest kind that has a line of its own: "chair" for an armchair, and not "furniture"."""
        return [name, *(kind for kind in self.kinds(name) if kind in self.broader)][-1]

    def mask(self, word: str) -> np.ndarray:
        """Which names count as this word."""
        return self._masks.get(self.meanings.get(word, ""), np.zeros(len(self.names), bool))

    @cached_property
    def _masks(self) -> dict[str, np.ndarray]:
        masks = {kind: np.zeros(len(self.names), bool) for kind in self.meanings.values()}
        for index, name in enumerate(self.names):
            for kind in self.kinds(name):
                masks[kind][index] = True
        return masks

    def lexicon(self, embed_words: Callable[[Sequence[str]], Words]) -> Lexicon:
        families = np.unique([self.family(name) for name in self.names], return_inverse=True)[1]
        labelled = {
            word: self._masks[self.meanings.get(LABEL_MEANINGS.get(word, word), name)]
            for word, name in self.meanings.items()
        }
        words = embed_words(self.names)
        return Lexicon(words.vectors, words.queries, self.mask(BACKGROUND), families, labelled)


def vocabulary_text(path: Path | None = None) -> str:
    """A user's vocabulary file, or the default one. Walls and floors are added to a file that names no background."""
    default = Path(__file__).with_name("vocabulary.txt").read_text(encoding="utf-8")
    if path is None:
        return default
    text = read_text(path)
    if BACKGROUND in Vocabulary.parse(text, MOST_WORDS).meanings:
        return text
    standard = Vocabulary.parse(default)
    return text + "".join(f"\n{name} < {BACKGROUND}" for name in standard.names if BACKGROUND in standard.kinds(name))


def _listed(text: str) -> list[str]:
    return [" ".join(word.split()) for word in text.split(",") if word.strip()]
