"""The grammar's word classes, and the symbols that are read from single words: nouns, names, numbers and free text."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..nouns import NOT_IN_A_NOUN, PEOPLE, noun_of, singular
from ..parsing import Grammar
from ..queries import Query
from ..rooms import ROOM_WORDS
from ..selections import COLOURS, MATERIALS, Objects, Places
from ..times import NUMBERS, ORDINALS
from ..units import unit_of

GRAMMAR = Grammar()
rule, table = GRAMMAR.rule, GRAMMAR.table

WE = "(you|i|we|the camera|the robot)"
BE = "(is|are|was|were|am)"
DO = "(did|do|does|have|has|had|can|could|will|would|should)"
SEE = "(see|seen|saw|spot|spotted|notice|noticed|observe|observed|find|found|count|counted|detect|detected|pass|passed|come across|came across|encounter|encountered|remember|recall|record|recorded|film|filmed)"
SHOW = "(appear|appears|appeared|(show|shows|showed|shown) [up]|(turn|turns|turned|pop|pops|popped) up|(come|comes|came) (up|into view)|[is|was|were] seen|visible|spotted|present)"
OWN = "(have got|have|has|had|got|own|contain|contains|hold|holds)"
ENTER = "((go|went|gone|come|came|walk|walked|get|got|step|stepped) (in|into|to|through|inside)|enter|entered|visit|visited|reach|reached|been (in|to|inside)|arrive (in|at))"
THE = "(the|my|our|your|his|her|their|this|that|these|those)"
THAT = "(that|which|who)"
HOME = f"({THE} [whole|entire] (flat|house|home|apartment|building)|the (whole|entire) place)"
TELL = "((give|tell|show) me [a list of]|list|name|what (is|are|was|were)|estimate|calculate|measure)"
SITS = "(located|placed|kept|stored|sitting|standing|lying|hanging|mounted|sits|stands|lies|hangs|sit|stand|lie|hang|situated|positioned)"
# Words that say only that something is there.
THERE = f"({BE}|{DO}|{SEE}|{SHOW}|{WE}|{OWN}|{THAT}|{ENTER}|there|be|been|exist|the video|{HOME}|total|in all|together|combined|know (of|about)|around)*"
HOW_MANY = f"(how (many|much)|total|[{TELL}] [the] [total] (number|count|amount) of|count [up] [how many])"
WHICH = "(which|what)"
KINDS = "(kind|kinds|type|types|sort|sorts) of"

# The grammar's own words that may also be part of a noun, as in "video camera".
FREE = {"video", "camera", "robot", "top", "side", "front", "back", "floor", "wall", "ceiling", "table", "light", "space", "home", "house", "record", "step", "stand", "square", "round", "walk", "box", "glass", "orange", "wood", "steel", "cloth", "seat", "seats", "tour", "path", "spot", "point", "scene", "picture", "flat", "hanging", "standing", "sitting", "living", "door", "building", "pair"}  # fmt: skip
# No thing goes by these, so a phrase that ends in one has run on into a verb or an adjective, or is an abstraction.
NO_THING = set(
    """fit fits work works need needs use used make say says mean belong belongs match matches look looks seem seems cost
    weigh open opened closed shut locked empty full clean dirty tidy messy broken free busy occupied available safe good
    bad nice old same similar identical alike enough plugged switched turned running working facing placed sat
    corner middle centre center edge difference average ratio percentage fraction proportion majority half sum purpose function price value weight age
    brand model title text style shape layout pattern condition state weather temperature mood reason problem chance
    risk hazard time day night year way mine ours yours""".split()  # noqa: SIM905
)
SYNONYMS = {"wood": "wooden", "steel": "metal", "metallic": "metal", "cloth": "fabric", "violet": "purple"}
QUANTITIES = {
    "few",
    "couple",
    "plenty",
    "too",
    "very",
    "quite",
    "lot",
    "lots",
    "average",
    "half",
    "identical",
    "matching",
}
LONGEST_NOUN = 4

Spans = Iterator[tuple[int, Any, bool]]


@dataclass(frozen=True)
class Context:
    nouns: Container[str]
    """Those that are taken as they stand."""
    names: Mapping[str, Objects | Places] = field(default_factory=dict)
    """What each of the user's names selects, by the character that stands for it."""
    last: Query | None = None
    """The question before, for one that leans on it."""

    def latest(self, kind: type) -> Any:
        """The last question's outermost selection of this kind."""
        return next((one for one in self.last.walk() if isinstance(one, kind)), None) if self.last else None


table("quality", {quality: quality for quality in (*COLOURS, *MATERIALS)} | SYNONYMS)
table("ordinal", {word: number for word, number in ORDINALS.items() if number > 1})
GRAMMAR.words.update(("meter", "meters", "metre", "metres", "centimeters", "centimetres", "inches", "feet"))


@GRAMMAR.terminal("noun")
def _noun(words: Sequence[str], start: int, context: Context) -> Spans:
    """Any noun can be asked about. One that the vocabulary lacks may hold no word that means something else here."""
    if isinstance(named := context.names.get(words[start]), Objects):
        yield start + 1, named, True
    ends = range(start + 1, min(start + LONGEST_NOUN, len(words)) + 1)
    # A water cooler is not water.
    known = [end for end in ends if singular(" ".join(words[start:end]), context.nouns) in context.nouns]
    for end in range(max(known, default=ends.start), ends.stop):
        own = words[start:end]
        phrase = " ".join(own)
        noun = singular(phrase, context.nouns)
        is_plural = noun != phrase
        if (noun in context.nouns and noun not in ROOM_WORDS) or (
            noun in PEOPLE and not noun.startswith(("some", "any"))
        ):
            yield end, Objects(noun, is_plural=is_plural), True
        elif noun_of(phrase, context.nouns) == noun and not _is_more_than_a_noun(own, noun, context):
            yield end, Objects(noun, is_plural=is_plural), False


def _is_more_than_a_noun(own: Sequence[str], noun: str, context: Context) -> bool:
    return (
        any(
            word in NOT_IN_A_NOUN or (word in GRAMMAR.words and word not in FREE and word != "of") or word.isdecimal()
            for word in own
        )
        or bool(unit_of(own[-1]))
        or not NO_THING.isdisjoint((own[-1], noun.rpartition(" ")[2]))
        or not QUANTITIES.isdisjoint(own)
        or "of" in (own[0], own[-1])
        or (len(own) == 1 and own[0] in GRAMMAR.words)
        or any(noun.endswith(f" {room}") or noun == room for room in ROOM_WORDS)
        or any(
            singular(word, context.nouns) != word and singular(word, context.nouns) in context.nouns
            for word in own[:-1]
            if "of" not in own
        )
    )


@GRAMMAR.terminal("room")
def _room(words: Sequence[str], start: int, context: Context) -> Spans:
    if isinstance(named := context.names.get(words[start]), Places):
        yield start + 1, named, True
    for end in range(start + 1, min(start + 2, len(words)) + 1):
        if (name := singular(" ".join(words[start:end]), ROOM_WORDS)) in ROOM_WORDS:
            yield end, Places(name, is_plural=name != " ".join(words[start:end])), True


@GRAMMAR.terminal("number")
def _number(words: Sequence[str], start: int, _: Context) -> Spans:
    if re.fullmatch(r"\d{1,15}(\.\d+)?", word := words[start]):
        yield start + 1, float(word) if "." in word else int(word), True
    elif word in NUMBERS and word not in ("a", "an"):
        yield start + 1, NUMBERS[word], True


@GRAMMAR.terminal("unit")
def _unit(words: Sequence[str], start: int, _: Context) -> Spans:
    if unit := unit_of(words[start]):
        yield start + 1, unit, True


@GRAMMAR.terminal("text")
def _text(words: Sequence[str], start: int, context: Context) -> Spans:
    """Any words up to the end of a sentence."""
    spelled = []
    for end, word in enumerate(words[start:], start + 1):
        if word == ".":
            return
        named = context.names.get(word)
        spelled.append(word if named is None else named.noun if isinstance(named, Objects) else named.name)
        if word != ",":
            yield end, " ".join(spelled).replace(" ,", ",").replace(" 's", "'s"), False
