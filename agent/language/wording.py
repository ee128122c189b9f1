"""Strips a question to what it asks: no manners, no instructions on how to reply, and its options set apart."""

import re
import unicodedata
from dataclasses import dataclass

from ...sensors.errors import HippocamError

LONGEST_QUESTION = 4000
OPTION = re.compile(r"^[ \t]*\(?([A-Z])[.):][ \t]+(.+)$", re.MULTILINE)
SHORT_FORMS = {
    r"\(e?s\)": "",
    r"\b(what|where|who|there|how|that|it|when)'?s\b(?<!\bits)": r"\1 is",
    r"\b(i|we|you)'ve\b": r"\1 have",
    r"\b(where|what|when|why|how)'d\b": r"\1 did",
    r"\bcan'?t\b": "can not",
    r"n't\b": " not",
    r"\bu\b": "you",
    r"^(?:and |what is |what about )*its (colour|color|material)\b": r"what is the \1 of it",
    r"\bcolor\b": "colour",
    r" r ": " are ",
    r"[\"\u201c\u201d]": "",
}
# Sentences that say nothing of what is asked.
ASIDE = re.compile(
    r"(?:these are|this is|here (?:is|are)) .*\b(?:video|frames?|clip|footage)\b.*|options?|choices?|thanks?(?: you)?|"
    r"(?:please )?(?:answer|reply|respond|give (?:me )?(?:only |just )?(?:a|the) (?:number|letter))\b.*|hi|hello|hey"
)
MANNERS = re.compile(
    r"^(?:(?:hey|hi|hello|ok|okay|so|and|well|um|now,|hippocam|robot|please|quick question|just|roughly|approximately|"
    r"in total|altogether|overall|all in all|(?:can|could|would|will) you(?! see| spot)|help me|"
    r"do you (?:know|remember|recall)|"
    r"(?:tell|remind|show) me(?= (?:how|wh|if\b))|(?:i would|i'd|i want|i need)(?: like)? to know|i wonder|let me know|"
    r"any idea|in (?:the|this) (?:video|clip|footage|recording)),?:? )+"
)
FILLER = re.compile(
    r",? (?:please|thanks|for me|in total|altogether|overall|so far|at all|at any (?:point|time)|anywhere|exactly|"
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

    @classmethod
    def of(cls, question: str) -> "Wording":
        if not isinstance(question, str) or not question.strip():
            raise HippocamError("the question is empty")
        if len(question) > LONGEST_QUESTION:
            raise HippocamError(f"a question may have {LONGEST_QUESTION} characters, and this one has {len(question)}")
        text = unicodedata.normalize("NFKC", question).replace("\u2019", "'")
        options = {letter: choice.strip() for letter, choice in OPTION.findall(text)}
        text = OPTION.sub("", text).casefold()
        for short, full in SHORT_FORMS.items():
            text = re.sub(short, full, text)
        sentences = [" ".join(part.split()).strip(" :,") for part in re.split(r"[?!\n]|\.(?!\d)", text)]
        asked = [FILLER.sub("", MANNERS.sub("", part)) for part in sentences if part and not ASIDE.fullmatch(part)]
        text = ". ".join(asked)
        words = re.findall(r"[\w-]+", text)
        is_latin = all("LATIN" in unicodedata.name(letter, "") for letter in text if letter.isalpha())
        foreign, english = (sum(word in own for word in words) for own in (FOREIGN, ENGLISH))
        return cls(text, options, is_latin and (not foreign or english > foreign))
