"""What a question asks the memory to do. Whoever writes a plan, it is checked here before it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

LONGEST_PHRASE = 400
IT = "it"


class Kind(StrEnum):
    COUNT = "count"
    EXISTS = "exists"
    WHERE = "where"
    NEAR = "near"
    CONTENTS = "contents"
    QUALITY = "quality"
    DISTANCE = "distance"
    ROUTE = "route"
    BEEN_HERE = "been_here"
    CHANGES = "changes"
    UNUSUAL = "unusual"
    APPEARANCES = "appearances"
    ELSEWHERE = "elsewhere"
    WHY = "why"
    WHEN = "when"
    ORDER = "order"
    FIRST = "first"
    NEXT = "next"
    DESCRIBE = "describe"


@dataclass(frozen=True)
class Form:
    """What one kind of plan means, and the slots that it takes."""

    meaning: str
    subjects: tuple[int, int]
    """The fewest and the most."""
    relations: tuple[str | None, ...] = (None,)
    takes_place: bool = False
    takes_time: bool = False


FORMS = {
    Kind.COUNT: Form("how many there are of any of the nouns", (1, 8), (None, "now", "times"), True, True),
    Kind.EXISTS: Form("whether the noun was seen", (1, 1), (None, "now"), True, True),
    Kind.WHERE: Form("where the noun was seen", (1, 1), (None, "first"), False, True),
    Kind.NEAR: Form("what is near the noun", (1, 1), takes_time=True),
    Kind.CONTENTS: Form("what a place holds, or what was seen", (0, 0), takes_place=True, takes_time=True),
    Kind.QUALITY: Form("the noun's colour or material", (1, 1), ("colour", "material"), True),
    Kind.DISTANCE: Form("how far the noun is from a second noun, or from here", (1, 2)),
    Kind.ROUTE: Form("the way to the last subject, from the first or from here", (1, 2)),
    Kind.BEEN_HERE: Form("whether the present place was visited before", (0, 0)),
    Kind.CHANGES: Form("what has changed", (0, 0), (None, "moved", "gone", "new"), True, True),
    Kind.UNUSUAL: Form("what unusual happened", (0, 0), takes_place=True, takes_time=True),
    Kind.APPEARANCES: Form("each spot at which the noun appeared, in order", (1, 1), takes_time=True),
    Kind.ELSEWHERE: Form("where else the thing appeared that showed briefly beside the noun", (1, 1)),
    Kind.WHY: Form("the cause of an event, or a second question about what it involved", (1, 2)),
    Kind.WHEN: Form("when an event, given as sub-events, or a noun was seen", (1, 4), (None, "then", "while", "last")),
    Kind.ORDER: Form("whether the first subject came before or after the second", (2, 2), ("before", "after")),
    Kind.FIRST: Form("which of the subjects came first or last, or their order", (2, 8), ("first", "last", "all")),
    Kind.NEXT: Form("what was seen just before or after the subject", (1, 1), ("before", "after")),
    Kind.DESCRIBE: Form("anything else, to be read from the pictures", (0, 1), (None,), True, True),
}


@dataclass(frozen=True)
class Plan:
    kind: Kind
    subjects: tuple[str, ...] = ()
    """Nouns in the singular, or events in a few words. "it" is what the last answer was about."""
    relation: str | None = None
    place: str | None = None
    """A room's name or kind, "place N", or "here"."""
    time: str | None = None
    """As the question put it, such as "this morning" or "after 30 s"."""
    options: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        form = FORMS[self.kind]
        if not form.subjects[0] <= len(self.subjects) <= form.subjects[1]:
            raise ValueError(f"{self.kind} takes {form.subjects[0]} to {form.subjects[1]} subjects")
        if self.relation not in form.relations:
            raise ValueError(f"{self.kind} takes a relation among {form.relations}")
        if (self.place and not form.takes_place) or (self.time and not form.takes_time):
            raise ValueError(f"{self.kind} can't be narrowed to that place or time")
        phrases = (*self.subjects, *(text for text in (self.place, self.time) if text is not None))
        if not all(isinstance(text, str) and 0 < len(text.strip()) <= LONGEST_PHRASE for text in phrases):
            raise ValueError(f"each phrase of a plan must be text of 1 to {LONGEST_PHRASE} characters")

    @classmethod
    def from_json(cls, fields: Any, options: Mapping[str, str]) -> "Plan":
        """Raises ValueError for anything but a plan."""
        keys = {"kind", "subjects", "relation", "place", "time"}
        if not (isinstance(fields, dict) and fields.keys() <= keys and isinstance(fields.get("subjects", []), list)):
            raise ValueError(f"a plan is an object with keys among {sorted(keys)}, and a list of subjects")
        slots = fields.get("relation"), fields.get("place"), fields.get("time")
        return cls(Kind(fields.get("kind")), tuple(fields.get("subjects", ())), *slots, options)

    def __str__(self) -> str:
        slots = {"relation": self.relation, "place": self.place, "time": self.time}
        parts = [*map(repr, self.subjects), *(f"{name}={value!r}" for name, value in slots.items() if value)]
        return f"{self.kind}({', '.join(parts)})"
