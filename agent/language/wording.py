"""Strips a question to what it asks: no manners, no instructions on how to reply, and its options set apart."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...sensors.errors import HippocamError

LONGEST_QUESTION = 4000
OPTION = re.compile(r"^[ \t]*\(?([A-Z])[.):][ \t]+(.+)$", re.MULTILINE)
# The number of a step in a list.
STEP = re.compile(r"(?<![\w.:])(\d{1,2})[.)](?=\s)")
SHORT_FORMS = {
    r"\(e?s\)": "",
    r"\b(what|where|who|there|how|that|it|when)'?s\b(?<!\bits)": r"\1 is",
    r"\b(i|we|you)'ve\b": r"\1 have",
    r"\b(where|what|when|why|how)'d\b": r"\1 did",
    r"\bcan'?t\b": "can not",
    r"n't\b": " not",
    r"\b(is|are|was|were|do|does|did|have|has)nt\b": r"\1 not",
    r"\b(i)'?m\b": r"\1 am",
    r"\b(you|we|they|what|where)'re\b": r"\1 are",
    r"\bcolor(s?)\b": r"colour\1",
    r"[\"\u201c\u201d]": "",
    r"\[[^\]\n]*\]|_{2,}": " ___ ",
    r"#(?=\d)": " number ",
    r"[&+]": " and ",
    r"\bremember seeing\b|\bhappen to see\b": "see",
    r"^(?:is there )?any chance (?:that )?": "",
    r"\babout (?=how )": "",
    r"\bafter (\d[\d:.]* ?[a-z]*?),? (?:and |but )?before (?=\d)": r"between \1 and ",
    r"\b(my|his|her|reading) glasses\b": r"\1 eyeglasses",
    r", (?:right|correct|yes|no|(?:is|are|was|were) not (?:it|there|they))(?=\?)": "",
    r"\b(?:anywhere|somewhere|(?:a |any )?places?) to sit(?: down| on)?\b": "seats",
}
# Sentences that say nothing of what is asked.
ASIDE = re.compile(
    r"(?:these are|this is|here (?:is|are)) .*\b(?:video|frames?|clip|footage)\b.*|options?|choices?|thanks?(?: you)?|"
    r"(?:please )?(?:fill in the \w+|answer|reply|respond|give (?:me )?(?:only |just )?(?:a|the) (?:number|letter))"
    r"\b.*|hi|hello|hey"
)
MANNERS = re.compile(
    r"^(?:(?:hey|hi|hello|yo|ok|okay|so|well|um|hmm|btw|also|then|now,|pls|plz|sorry|excuse me|"
    r"hippocam|robot|please|quick question|just|roughly|approximately|"
    r"in total|altogether|overall|all in all|(?:can|could|would|will) you(?! see| spot| find an?y? )|help me|"
    r"do you (?:know|remember|recall)|"
    r"(?:(?:tell|remind|show) me|check|see|find out)(?= (?:how|wh|if\b))|"
    r"i (?:forgot|forget|was wondering)(?= (?:how|wh|if\b))|"
    r"(?:i would|i'd|i want|i need)(?: like)? to know|i wonder|let me know|"
    r"any idea|in (?:the|this) (?:video|clip|footage|recording)),?:? )+"
)
FILLER = re.compile(
    r",? (?:please|pls|plz|thanks|thx|lol|for me|in total|altogether|overall|so far|at all|at any (?:point|time)|"
    r"anywhere(?! else)|somewhere(?! else)|"
    r"exactly(?! (?:\d|(?:one|two|three|four|five|six)\b))|approximately|approx|actually|really|"
    r"roughly|ever|(?:in|on|from|during|throughout) (?:the|this|that|my|our|your) (?:whole |entire )?"
    r"(?:video|clip|footage|recording|film|scan|tour|scene|memory))\b"
)
ENGLISH = set(
    """the a an is are was were what where when which who why how many much did do does have has had you i we it there
    in of to and or any my me this that see seen show find count list tell describe""".split()  # noqa: SIM905
)
# The commonest small words of other languages that share our letters.
FOREIGN = set(
    """combien où quelle quel est sont les des une dans y-a-t-il a-t-il il cuántas cuántos cuantas cuantos dónde donde
    qué hay está el la los las una en wie viele wo ist sind gibt es der das ein eine welche quante quanti dove sono ci
    quantas quantos onde há tem hoeveel waar zijn het een hur många var är finns ile gdzie jest kaç nerede berapa ada
    mana bao nhiêu có""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Wording:
    text: str
    """In lower case, with ". " between sentences and no mark at the end."""
    options: dict[str, str]
    is_english: bool
    names: dict[str, str] = field(default_factory=dict)
    """The names that it holds, by the one character that stands for each in `text`."""

    @classmethod
    def of(cls, question: str, names: Iterable[str] = ()) -> "Wording":
        """`names` are the user's own. They are matched first, so nothing in one is taken for English."""
        if not isinstance(question, str) or not question.strip():
            raise HippocamError("the question is empty")
        if len(question) > LONGEST_QUESTION:
            raise HippocamError(f"a question may have {LONGEST_QUESTION} characters, and this one has {len(question)}")
        text = "".join(one if one.isprintable() or one == "\n" else " " for one in _evened(question))
        options = {letter: choice.strip() for letter, choice in OPTION.findall(text)}
        text, marks = _marked(OPTION.sub("", text).casefold(), names)
        for short, full in SHORT_FORMS.items():
            text = re.sub(short, full, text)
        if [int(number) for number in STEP.findall(text)][:2] == [1, 2]:
            text = STEP.sub("\n", text)
        sentences = [" ".join(part.split()).strip(" :,") for part in re.split(r"[?!\n]|\.(?!\d)", text)]
        asked = [FILLER.sub("", MANNERS.sub("", part)) for part in sentences if part and not ASIDE.fullmatch(part)]
        text = ". ".join(asked)
        words = re.findall(r"[\w-]+", text)
        is_latin = all("LATIN" in unicodedata.name(letter, "") for letter in text if letter.isalpha())
        foreign, english = (sum(word in own for word in words) for own in (FOREIGN, ENGLISH))
        return cls(text, options, is_latin and (not foreign or english > foreign), marks)

    def spelled_out(self, text: str) -> str:
        """Some of its text, with the names put back."""
        return text.translate({ord(mark): name for mark, name in self.names.items()})


def folded(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(_evened(name).casefold().split()).removeprefix("the ")


def _evened(text: str) -> str:
    return re.sub("[\u2018\u2019\u02bc`]", "'", unicodedata.normalize("NFKC", text.replace("\u00b4", "'")))


def _marked(text: str, names: Iterable[str]) -> tuple[str, dict[str, str]]:
    """With a private-use character for each name. An apostrophe may be left out, as it often is in typing."""
    marks = {}
    for name in sorted(filter(None, set(map(folded, names))), key=lambda name: (-len(name), name)):
        pattern = r"\s+".join(re.escape(word).replace("'", "'?") for word in name.split())
        mark = chr(0xE000 + len(marks))
        # Scripts without spaces have no boundary to look for.
        text, count = re.subn(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", f" {mark} ", text)
        marks |= {mark: name} if count else {}
    return text, marks
