"""The subtitles or narration of a memory, searched by their words and their meaning."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..language.nouns import ACTORS, NOT_IN_A_NOUN
from ..language.text_embeddings import embed_sentences
from .inquiry import Inquiry

SMALL_WORDS = NOT_IN_A_NOUN | set("his her him them their its this so then as of has too now very own".split())  # noqa: SIM905
MATCHES = 0.4
WORD, ENDING = re.compile(r"[^\W\d]{2,}"), re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
SOMEONE = re.compile(rf"(?:an?|the) (?:[\w-]+ ){{0,2}}(?:{'|'.join(sorted(ACTORS))})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    keyframe_id: int


class Story:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        inventory = inquiry.inventory
        filmed = {keyframe.source_id: keyframe.id for keyframe in inventory.keyframes.values()}
        self._captions = [
            (source_id, caption)
            for source_id, caption in inventory.store.captions()
            if source_id in filmed and inventory.sources[source_id].overall_s(caption.start_s) <= inventory.until_s
        ]
        self.texts = [caption.text for _, caption in self._captions]
        self._searched = list(_with_subjects(self.texts))
        self._stems = [stems(text) for text in self._searched]
        uses = Counter(stem for own in self._stems for stem in own)
        self._rarity = {stem: math.log((1 + len(self.texts)) / count) for stem, count in uses.items()}

    def scores(self, query: str) -> np.ndarray:
        """For each line, from about 0 to 1: half by meaning, and half by the rare words that it shares."""
        if not self.texts:
            return np.empty(0)
        wanted = stems(query)
        (vector,) = embed_sentences(self._inquiry.inventory.components.sentences, [query])
        whole = sum(self._rarity.get(stem, 1) for stem in wanted) or 1
        shared = np.array([sum(self._rarity[stem] for stem in own.keys() & wanted.keys()) for own in self._stems])
        return (self._vectors @ vector + shared / whole) / 2

    @cached_property
    def _vectors(self) -> np.ndarray:
        return embed_sentences(self._inquiry.inventory.components.sentences, self._searched)

    def matching(self, query: str) -> list[Line]:
        scores = self.scores(query)
        return [self.line(number) for number in np.argsort(-scores)[:3].tolist() if scores[number] > MATCHES]

    def bridge(self, first: int, second: int, asked: str) -> str | None:
        """The rarest word that two lines share, best one that the question didn't give."""
        shared, given = self._stems[first].keys() & self._stems[second].keys(), stems(asked)
        stem = max(sorted(shared), key=lambda one: self._rarity[one] * (1 if one in given else 2), default=None)
        return stem and self._stems[first][stem]

    def line(self, number: int) -> Line:
        """With the keyframe within its times that looks most like it."""
        (source_id, caption), inquiry = self._captions[number], self._inquiry
        own = [one for one in inquiry.inventory.keyframes.values() if one.source_id == source_id]
        within = [one.id for one in own if caption.start_s <= one.time_s < caption.end_s]
        within = within or [max((one.id for one in own if one.time_s < caption.start_s), default=own[0].id)]
        if len(within) == 1:
            return Line(number, caption.text, within[0])
        likeness = inquiry.search.likeness(caption.text)[np.searchsorted(inquiry.search.keyframe_ids, within)]
        return Line(number, caption.text, within[int(likeness.argmax())])


def beyond(text: str, given: str) -> str:
    """The words of a text that carry meaning, and that another doesn't have."""
    known = stems(given)
    return " ".join(word for stem, word in stems(text).items() if stem not in known)


def _with_subjects(texts: list[str]) -> Iterator[str]:
    """A line that starts with "he" or "she" is about whoever started the last line that didn't."""
    subject = None
    for text in texts:
        if pronoun := re.match(r"s?he\b", text, re.IGNORECASE):
            yield (subject[0] if subject else pronoun[0]) + text[pronoun.end() :]
        else:
            subject = SOMEONE.match(text)
            yield text


def stems(text: str) -> dict[str, str]:
    """Each word that carries meaning, under a crude stem."""
    return {ENDING.sub("", word): word for word in WORD.findall(text.casefold()) if word not in SMALL_WORDS}
