"""Selections and conditions back in words, so that an answer says what it is an answer to."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from .nouns import indefinite, plural
from .selections import (
    ANYTHING,
    ANYWHERE,
    HERE,
    AllOf,
    Among,
    AnyOf,
    Between,
    Camera,
    Compared,
    Condition,
    Distance,
    Either,
    KindIn,
    Looks,
    Measure,
    Not,
    Number,
    Objects,
    Places,
    Previous,
    Related,
    Seen,
    Selection,
    Size,
    Status,
    Top,
)  # fmt: skip

SIGNS = {">": "more than", ">=": "at least", "<": "fewer than", "<=": "at most", "=": "exactly"}
STATUSES = {"present": "still there", "gone": "gone", "moved": "moved", "new": "new", "away": "taken away at some time"}
# For more and for less: the comparative and the superlative.
DEGREES = {
    "height": ("taller tallest", "shorter shortest"), "length": ("longer longest", "shorter shortest"),
    "width": ("wider widest", "narrower narrowest"), "depth": ("deeper deepest", "shallower shallowest"),
    "elevation": ("higher highest", "lower lowest"), "distance": ("further furthest", "closer closest"),
    "first": ("later last", "earlier first"), "last": ("later last", "earlier first"),
    "duration": ("longer-seen longest-seen", "shorter-seen shortest-seen"),
    "times": ("more-seen most-seen", "less-seen least-seen"),
}  # fmt: skip
BY_BULK = ("bigger biggest", "smaller smallest")
MASS_NOUNS = {"furniture", "food", "clothing", "fruit"}


class Phrasing:
    """`names` are the user's own, which take no article. `it` and `there` are what the last answer was about."""

    def __init__(self, names: Container[str] = (), it: str = "it", there: str = "that place") -> None:
        self._names, self._it, self._there = names, it, there

    def bare(self, selection: Selection, is_many: bool = False) -> str:
        """ "red chairs in the kitchen"."""
        if isinstance(selection, Either):
            # What is said of them all is said once, after the last.
            *others, last = selection.parts
            shared = [one for one in getattr(last, "where", ()) if not _adjective(one)]
            others = [
                replace(part, where=tuple(one for one in part.where if one not in shared))
                if isinstance(part, Objects)
                else part
                for part in others
            ]
            return listed([self.bare(part, is_many) for part in (*others, last)], "or")
        assert isinstance(selection, Objects | Places | Previous)
        before = [word for one in selection.where if (word := _adjective(one))]
        after = [self.said(one) for one in selection.where if not _adjective(one)]
        return " ".join([*before, self._head(selection, is_many), *filter(None, after)])

    def definite(self, selection: Selection | Camera, is_many: bool | None = None) -> str:
        if isinstance(selection, Camera):
            return "the camera's last position"
        if isinstance(selection, Either):
            return listed([self.definite(part, is_many) for part in selection.parts], "or")
        is_many = bool(getattr(selection, "is_plural", False)) if is_many is None else is_many
        return "the " * (not self._is_proper(selection)) + self.bare(selection, is_many)

    def indefinite(self, selection: Selection) -> str:
        if isinstance(selection, Either):
            return listed(list(map(self.indefinite, selection.parts)), "or")
        words = self.bare(selection)
        if isinstance(selection, Objects) and selection.noun in MASS_NOUNS:
            return f"any {words}"
        return words if self._is_proper(selection) else indefinite(words)

    def said(self, condition: Condition) -> str:
        """What follows a noun, or "is"."""
        match condition:
            case Related("in", Places(name, ())) if name == ANYWHERE:
                return ""
            case Related(relation, to):
                return f"{'to the ' * (relation in ('left of', 'right of'))}{relation} {self.definite(to)}"
            case Looks(quality):
                return quality
            case Status(status):
                return STATUSES[status]
            case KindIn(places):
                return f"of a kind that is in {self.definite(places, True)}"
            case Between(first, second):
                return f"between {self.definite(first)} and {self.definite(second)}"
            case Not(Compared(Number(of), ">", 0)):
                return f"with no {self.bare(of, True)}"
            case Not(Among(Previous())):
                return "besides that"
            case Not(Among(selection)):
                return f"other than {self.definite(selection)}"
            case Not(inner):
                return f"not {self.said(inner) or 'anywhere'}"
            case Among(selection):
                return self.definite(selection)
            case AllOf((Related("in", Places(_, (Compared(Number(of)),))), Not(Among(other)))) if of == other:
                return f"in the same room as {self.definite(of)}"
            case AnyOf(parts) | AllOf(parts):
                return listed(list(map(self.said, parts)), "or" if isinstance(condition, AnyOf) else "and")
            case Top(measure, extreme, rank):
                return self._top(measure, extreme, rank)
        assert isinstance(condition, Compared)
        return self._compared(condition)

    def _top(self, measure: Measure, extreme: str, rank: int) -> str:
        nth = {1: "", 2: "second ", 3: "third "}.get(rank, f"{rank}th ")
        if isinstance(measure, Number):
            return f"with the {nth}{'most' if extreme == 'most' else 'fewest'} {self.bare(measure.of, True)}"
        words = nth + degree(measure, extreme == "most", is_superlative=True)
        return (
            f"{words} {'from' if extreme == 'most' else 'to'} {self.definite(measure.to)}"
            if isinstance(measure, Distance)
            else f"the {words}"
        )

    def _compared(self, condition: Compared) -> str:
        measure, sign, than = condition.measure, condition.sign, condition.than
        if isinstance(measure, Number):
            return self._having(measure, sign, than)
        if isinstance(than, int | float) and measure == Seen("times"):
            return f"seen {SIGNS[sign]} {'once' if than == 1 else f'{than:g} times'}"
        words = degree(measure, ">" in sign) if sign != "=" else "the same"
        if isinstance(measure, Distance):
            if isinstance(than, int | float):
                words = f"within {than:g} m of" if "<" in sign else f"{SIGNS[sign]} {than:g} m from"
                return f"{words} {self.definite(measure.to)}"
            words += f" {'from' if '>' in sign else 'to'} {self.definite(measure.to)}"
        if isinstance(than, int | float):
            unit = "s" if isinstance(measure, Seen) else "m²" if measure == Size("area") else "m"
            return f"{words} than {than:g} {unit}"
        other = than.to if isinstance(than, Distance) else than
        return f"{words} than {self.definite(other) if isinstance(other, Selection | Camera) else 'that'}"

    def _having(self, number: Number, sign: str, than: float | Selection | Measure) -> str:
        if isinstance(than, int | float):
            things = f"{SIGNS[sign]} {than:g} {self.bare(number.of, than != 1)}"
            things = self.indefinite(number.of) if (sign, than) == (">", 0) else things
            return f"with {things}" + f" {number.relation} it" * (number.relation != "in")
        other = self.definite(than) if isinstance(than, Selection) else "that"
        other = self.bare(than.of, True) if isinstance(than, Number) else other
        more = "more {} than" if ">" in sign else "fewer {} than" if "<" in sign else "as many {} as"
        return f"with {more.format(self.bare(number.of, True))} {other}"

    def _head(self, selection: Objects | Places | Previous, is_many: bool) -> str:
        if isinstance(selection, Previous):
            return (
                self._there if selection.as_places else plural(self._it) if is_many and self._it != "it" else self._it
            )
        if isinstance(selection, Places):
            name = "this room" if selection.name == HERE else selection.name
            return plural(name) if is_many and not self._is_proper(selection) else name
        if selection.id is not None:
            return f"{selection.noun} {selection.id}"
        if selection.noun in MASS_NOUNS and is_many:
            return f"pieces of {selection.noun}"
        return plural(selection.noun) if is_many and not self._is_proper(selection) else selection.noun

    def _is_proper(self, selection: Selection) -> bool:
        if isinstance(selection, Previous):
            return self._it == "it" or selection.as_places
        name = selection.noun if isinstance(selection, Objects) else getattr(selection, "name", ANYTHING)
        is_numbered = getattr(selection, "id", None) is not None or bool(re.fullmatch(r"place \d+", name))
        return is_numbered or name == HERE or (name in self._names and is_proper(name))


def is_proper(name: str) -> bool:
    """Whether a name of the user's takes no article, as "my office" and "Dad's chair" don't."""
    return bool(re.match(r"(?:my|our|your|his|her|their) |.*'s\b", name, re.IGNORECASE)) or not name.isascii()


def degree(measure: Measure, is_more: bool, is_superlative: bool = False) -> str:
    key = measure.side if isinstance(measure, Size) else measure.what if isinstance(measure, Seen) else "distance"
    return DEGREES.get(key, BY_BULK)[not is_more].split()[is_superlative]


def listed(phrases: Sequence[str], joint: str = "and") -> str:
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} {joint} {phrases[-1]}"


def _adjective(condition: Condition) -> str | None:
    if isinstance(condition, Top) and isinstance(condition.measure, Size | Seen) and condition.rank == 1:
        return degree(condition.measure, condition.extreme == "most", is_superlative=True)
    if isinstance(condition, AnyOf) and all(isinstance(one, Looks) for one in condition.conditions):
        return " or ".join(map(str, map(_adjective, condition.conditions)))
    return condition.quality if isinstance(condition, Looks) else None
