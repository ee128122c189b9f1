"""Turns an answer's value into the letter of the option that says the same."""

import re
from dataclasses import replace
from itertools import combinations

from ..answers import Answer
from ..language.nouns import singular
from ..language.rooms import ROOM_SYNONYMS
from ..language.vocabulary import Vocabulary

SMALL_WORDS = {"a", "an", "the", "in", "by", "of", "to", "and", "then", "is", "it", "my", "place", "about"}
NUMBER = re.compile(r"\d+(?:\.\d+)?")


def chosen(answer: Answer, options: dict[str, str], vocabulary: Vocabulary) -> Answer:
    """For a count, the nearest within its range, and for a measure the nearest."""
    value = answer.value
    if value is None or (isinstance(value, str) and value in options):
        return answer
    numbers = {letter: float(found[0]) for letter, text in options.items() if (found := NUMBER.search(text))}
    if isinstance(value, bool):
        words = ("yes", "true") if value else ("no", "false")
        worth = {letter: float(text.casefold().startswith(words)) for letter, text in options.items()}
    elif isinstance(value, int | float):
        low, high = answer.range if answer.range and isinstance(value, int) else (0, float("inf"))
        worth = {letter: 1 / (1 + abs(own - value)) for letter, own in numbers.items() if low <= own <= high}
    else:
        said = _words(str(value), vocabulary)
        worth = {letter: _agreement(said, _words(text, vocabulary)) for letter, text in options.items()}
    best = [letter for letter in worth if worth[letter] == max(worth.values()) > 0]
    if not best or (len(best) > 1 and not answer.range):
        return replace(answer, value=None, text=f"{answer.text} No option fits.")
    return replace(answer, value=best[0], text=f"{best[0]}. {answer.text}")


def _words(text: str, vocabulary: Vocabulary) -> list[str]:
    """Those that carry meaning. Each item of a list goes by the name of what it means."""
    found = []
    for item in re.split(r"[,;]|\bthen\b", text.casefold().replace("behind", "back")):
        words = [word for word in re.findall(r"\w+", item) if word not in SMALL_WORDS]
        noun = singular(" ".join(words), vocabulary.meanings)
        name = vocabulary.meanings.get(noun) or ROOM_SYNONYMS.get(noun)
        found += name.split() if name else [singular(word, vocabulary.meanings) for word in words]
    return found


def _agreement(said: list[str], option: list[str]) -> float:
    """The share of the option's words that were said, and a little more for each two in the same order."""
    shared = [said.index(word) for word in option if word in said]
    in_order = [first <= second for first, second in combinations(shared, 2)]
    return len(shared) / max(len(option), 1) * (1 + 0.1 * sum(in_order) / max(len(in_order), 1))
