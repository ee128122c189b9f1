"""Reads a counting question. Anything else is left unread, so that it is never answered as a different question."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass

from ..sensors.errors import HippocamError

LONGEST_QUESTION = 4000
OPTION = re.compile(r"^[ \t]*\(?([A-Z])[.)][ \t]+(.+)$", re.MULTILINE)
OPENING = re.compile(r"\b(?:how many|(?:number|count) of|count(?! of)(?: how many)?)\b([^.?!\n]*)")
BEFORE_NOUN = {"different", "distinct", "unique", "separate", "individual", "total", "all", "of", "the", "number"}
# Words that may stand around the noun without narrowing the question.
PLAIN = set(
    """a all altogether appear appeared appears are at be been can clip could count counted did do does entire far film
    find flat footage found had has have here home house i in is it me my notice observe observed on overall please
    recording room saw scan scene see seen show shown shows so spot tell that the there this throughout total tour up
    us video videos visible visit visited was watched we were what whats whole would you youve apartment give know to
    hey hi exist present contain contains""".split()  # noqa: SIM905
)
VERBS = {
    "are",
    "is",
    "was",
    "were",
    "do",
    "does",
    "did",
    "can",
    "could",
    "have",
    "has",
    "appear",
    "appeared",
    "you",
    "in",
}
RELATIONS = set(
    """above across after against around at before behind below beside between by except from inside kind kinds left
    like near next no non not now on other outside over per right than times type types under which who with within
    without more fewer moved missing new each""".split()  # noqa: SIM905
)
IRREGULAR = {"person": "people", "mouse": "mice", "child": "children", "man": "men", "woman": "women", "foot": "feet"}
IRREGULAR |= {"shelf": "shelves", "bookshelf": "bookshelves", "knife": "knives", "leaf": "leaves", "scarf": "scarves"}


@dataclass(frozen=True)
class CountQuestion:
    nouns: list[str]
    """In the singular. A thing counts if it is any of them."""
    options: dict[str, str]


def read_count_question(question: str, known: Container[str]) -> CountQuestion | None:
    """`known` holds nouns that are taken as they stand."""
    if len(question) > LONGEST_QUESTION:
        raise HippocamError(f"a question may have {LONGEST_QUESTION} characters, and this one has {len(question)}")
    if not question.strip():
        raise HippocamError("the question is empty")
    text = unicodedata.normalize("NFKC", question)
    options = {letter: choice.strip() for letter, choice in OPTION.findall(text)}
    text = re.sub(r"\(e?s\)|['\u2019]", "", OPTION.sub("", text).casefold())
    openings = list(OPENING.finditer(text))
    if len(openings) != 1:
        return None
    before = re.findall(r"\w+", re.split(r"[.?!\n]", text[: openings[0].start()])[-1])
    words = re.findall(r"[\w-]+|,", openings[0][1])
    while words and words[0] in BEFORE_NOUN:
        del words[0]
    end = next((index for index, word in enumerate(words) if word in VERBS), len(words))
    while end > 1 and words[end - 1] in {",", "there", "please", "total", "altogether", "here", "visible", "seen"}:
        end -= 1
    if not PLAIN.issuperset({*before, *words[end:]} - {","}):
        return None
    phrases = [phrase.strip() for phrase in re.split(r"\b(?:or|and)\b|,", " ".join(words[:end])) if phrase.strip()]
    nouns = [singular(phrase, known) for phrase in phrases]
    if not nouns or any(noun not in known and not _is_plain_noun(noun) for noun in nouns):
        return None
    return CountQuestion(nouns, options)


def _is_plain_noun(noun: str) -> bool:
    return 0 < len(noun.split()) <= 4 and not RELATIONS.intersection(re.split(r"[ -]", noun))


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
