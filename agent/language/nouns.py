"""English nouns: their singulars and plurals, and telling a noun from a longer phrase."""

import re
from collections.abc import Container
from itertools import takewhile

DETERMINERS = re.compile(
    r"^(?:(?:the|a|an|my|our|your|his|her|their|this|that|these|those|any|some|all|of|different|distinct|unique|"
    r"separate|individual|total|number|other) )+"
)
# A phrase with any of these says more than what a thing is.
NOT_IN_A_NOUN = set(
    """above across after against around at before behind below beside between by except from inside in into kind kinds
    like near next no non not now on other outside over per than times type types under which who whom whose with within
    without more fewer moved missing new each to for and or but if when while where why how what is are was were be been
    do does did has have had can could will would the a an you i we he she they it there that seen left right someone
    somebody anyone anybody anything something everything nothing still ever first last
    again else up down out off""".split()  # noqa: SIM905
)
PEOPLE = {"man", "woman", "guy", "lady", "boy", "girl", "child", "someone", "somebody", "anyone", "anybody"}
ANYBODY = {"someone", "somebody", "anyone", "anybody"}
ACTORS = {*PEOPLE, "person", "people"}
IRREGULAR = {"person": "people", "mouse": "mice", "child": "children", "man": "men", "woman": "women", "foot": "feet"}
IRREGULAR |= {"shelf": "shelves", "bookshelf": "bookshelves", "knife": "knives", "leaf": "leaves", "scarf": "scarves"}


def noun_of(phrase: str, known: Container[str]) -> str | None:
    """The phrase as a noun in the singular, or None if it is more than a noun. `known` nouns stand as they are."""
    if phrase in ANYBODY:
        return "person"
    noun = singular(DETERMINERS.sub("", phrase.strip()), known)
    words = re.split(r"[ -]", noun)
    is_plain = all(re.fullmatch(r"\w+", word) for word in words) and len(words) <= 4 and NOT_IN_A_NOUN.isdisjoint(words)
    # "Person eating" and "door opening" are events.
    is_event = not ACTORS.isdisjoint(words[:-1]) or (
        " ".join(words[:-1]) in known and words[-1].endswith(("ing", "ed"))
    )
    return noun if noun in known or (is_plain and not is_event) else None


def nouns_in(text: str, known: Container[str]) -> list[list[str]]:
    """For each phrase that follows "the", "a" or "my": the nouns that it may be, since it may run on into a verb."""
    found = []
    for run in re.findall(r"\b(?:the|an?|my|our)(?= ([\w-]+(?: [\w-]+){0,2}))", text):
        words = list(takewhile(lambda word: word not in NOT_IN_A_NOUN and word != "of", run.split()))
        spans = [" ".join(words[start:end]) for start in range(len(words)) for end in range(len(words), start, -1)]
        if spans:
            found.append(["person" if span in PEOPLE else singular(span, known) for span in spans])
    return found


def indefinite(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else plural(noun)}"


def singular(phrase: str, known: Container[str]) -> str:
    phrase = re.sub(r"^(?:pairs?|pieces?) of ", "", phrase)
    head, of, rest = phrase.partition(" of ")
    start, space, word = head.rpartition(" ")
    forms = [one for one, many in IRREGULAR.items() if word == many]
    forms += [re.sub(r"(?<=[^aeiou])ies$", "y", re.sub(r"(?<=ss|sh|ch|.x)es$", "", word))] * word.endswith("es")
    forms = [form for form in forms if form != word] + [re.sub(r"(?<![su])s$", "", word), word.removesuffix("es"), word]
    phrases = [start + space + form + of + rest for form in forms]
    return phrase if phrase in known else next((one for one in phrases if one in known), phrases[0])


def plural(phrase: str) -> str:
    head, of, rest = phrase.partition(" of ")
    start, space, word = head.rpartition(" ")
    if word in IRREGULAR:
        word = IRREGULAR[word]
    elif re.search(r"(ss|us|sh|ch|x)$", word):
        word += "es"
    elif not word.endswith("s"):
        word = re.sub(r"(?<=[^aeiou])y$", "ie", word) + "s"
    return start + space + word + of + rest
