"""Typos and chat spelling."""

import json
from collections.abc import Collection, Container, Iterator
from functools import cache
from pathlib import Path
from string import ascii_lowercase

CHAT = {
    "u": "you", "ya": "you", "ur": "your", "r": "are", "wat": "what", "wut": "what", "wht": "what", "hw": "how",
    "wer": "where", "whr": "where", "wen": "when", "teh": "the", "da": "the", "n": "and", "abt": "about", "hv": "have",
    "hav": "have", "ppl": "people", "w": "with", "w/": "with", "w/o": "without", "btwn": "between", "rn": "now",
    "atm": "now", "sth": "something", "smth": "something", "any1": "anyone", "b4": "before", "ive": "i have",
    "howmany": "how many", "telly": "tv", "tellies": "tvs", "gimme": "give me", "wanna": "want to", "nxt": "next",
    "gray": "grey", "vs": "or", "versus": "or", "thru": "through", "c": "see", "z": "is", "iz": "is", "wich": "which",
}  # fmt: skip
# A real word may be a slip for one of these, where the question can't be read with it.
SMALL_WORDS = "how many where what which when there from the are is than any you in near did of to does".split()  # noqa: SIM905
SHORTEST, SHORTEST_WITH_TWO_SLIPS, LONGEST = 3, 8, 20


def respelled(word: str, known: Collection[str], english: Container[str]) -> str:
    """The known word that it is a slip for. A real word is none: a goat is not a coat."""
    stems = word, word.removesuffix("s"), word.removesuffix("es")
    is_real = word in known or (len(word) > SHORTEST and any(one in english for one in stems)) or word in english
    if is_real or not (word.isascii() and word.isalpha() and SHORTEST <= len(word) <= LONGEST):
        return word
    near = list(slips(word))
    if found := next((one for one in near if one in known and one[0] == word[0]), None) or next(
        (one for one in near if one in known), None
    ):
        return found
    twice = (one for one in sorted(known) if abs(len(one) - len(word)) <= 2 and one[:2] == word[:2])
    return next(
        (one for one in twice if len(word) >= SHORTEST_WITH_TWO_SLIPS and not set(near).isdisjoint(slips(one))), word
    )


def slips(word: str) -> Iterator[str]:
    """All that is one slip away, the commonest kinds first: two letters swapped, one missed, added or wrong."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    yield from (start + rest[1] + rest[0] + rest[2:] for start, rest in cuts if len(rest) > 1)
    yield from (start + letter + rest for start, rest in cuts for letter in ascii_lowercase)
    yield from (start + rest[1:] for start, rest in cuts if rest)
    yield from (start + letter + rest[1:] for start, rest in cuts if rest for letter in ascii_lowercase)


@cache
def english_words(folder: Path) -> frozenset[str]:
    """The whole words of a CLIP tokenizer, which serve as a dictionary. There are none for another tokenizer."""
    try:
        tokens = json.loads((folder / "vocab.json").read_bytes())
    except (OSError, ValueError):
        return frozenset()
    return frozenset(token.removesuffix("</w>") for token in tokens if token.endswith("</w>"))
