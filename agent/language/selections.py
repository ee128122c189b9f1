"""The parts of queries: selections of objects and places, conditions on them, and measures of them."""

from dataclasses import dataclass, field, replace
from typing import Literal

from .records import Record

Relation = Literal[
    "in", "on", "under", "inside", "next to", "near", "above", "left of", "right of", "in front of", "behind"
]
Sign = Literal[">", ">=", "<", "<=", "="]
Extreme = Literal["most", "least"]
Side = Literal["height", "length", "width", "depth", "longest", "size", "area", "elevation"]
COLOURS = ["black", "white", "grey", "brown", "beige", "red", "orange", "yellow", "green", "blue", "purple", "pink"]
MATERIALS = ["wooden", "metal", "plastic", "leather", "fabric", "glass"]
SURFACES = {"floor", "ground", "wall", "ceiling"}
ANYTHING, ANYWHERE, HERE = "object", "place", "here"


class Selection(Record):
    """Some objects, or some places."""


class Condition(Record):
    """Keeps some of a selection."""


class Measure(Record):
    """A number for each of a selection."""


@dataclass(frozen=True, repr=False)
class Objects(Selection):
    """Those of a noun in the singular, or of a name that the user gave."""

    noun: str = ANYTHING
    where: tuple[Condition, ...] = ()
    id: int | None = None
    is_plural: bool = field(default=False, compare=False, kw_only=True)


@dataclass(frozen=True, repr=False)
class Places(Selection):
    """Those of a kind such as "kitchen", of a name that the user gave, "place 2" or "here"."""

    name: str = ANYWHERE
    where: tuple[Condition, ...] = ()
    is_plural: bool = field(default=False, compare=False, kw_only=True)


@dataclass(frozen=True, repr=False)
class Previous(Selection):
    """What the last answer was about, or the places of that."""

    where: tuple[Condition, ...] = ()
    as_places: bool = False
    is_plural: bool = field(default=False, compare=False, kw_only=True)


@dataclass(frozen=True, repr=False)
class Either(Selection):
    """All that any of its parts selects."""

    parts: tuple[Selection, ...]

    def _fault(self) -> str | None:
        return (
            None
            if len(self.parts) > 1 and len(set(map(is_of_places, self.parts))) == 1
            else "takes two or more selections, all of objects or all of places"
        )


@dataclass(frozen=True, repr=False)
class Camera(Record):
    """Where the camera last was."""


@dataclass(frozen=True, repr=False)
class Event(Record):
    """Something that happens, in a few words for each of its parts."""

    parts: tuple[str, ...]
    joint: Literal["then", "while"] = "then"

    def _fault(self) -> str | None:
        return None if 1 <= len(self.parts) <= 4 else "takes 1 to 4 parts"


@dataclass(frozen=True, repr=False)
class Size(Measure):
    """Metres, or square metres of area. "size" ranks by bulk, and "elevation" is the height above the floor."""

    side: Side = "size"


@dataclass(frozen=True, repr=False)
class Distance(Measure):
    """Metres to the nearest of a selection."""

    to: Selection | Camera
    between: Literal["centres", "closest points"] = "centres"


@dataclass(frozen=True, repr=False)
class Number(Measure):
    """How many of these each place holds, or each object has on, in or beside it."""

    of: Selection
    relation: Relation = "in"


@dataclass(frozen=True, repr=False)
class Seen(Measure):
    """Seconds at which it was first or last seen, seconds in view, or the times that it came into view."""

    what: Literal["first", "last", "duration", "times"] = "first"


@dataclass(frozen=True, repr=False)
class Looks(Condition):
    """A colour or a material."""

    quality: str

    def _fault(self) -> str | None:
        return None if self.quality in (*COLOURS, *MATERIALS) else f"takes one of {', '.join((*COLOURS, *MATERIALS))}"


@dataclass(frozen=True, repr=False)
class Related(Condition):
    """Stands so to any of a selection. Sides are as the camera saw them. Places are next to each other by doorways."""

    relation: Relation
    to: Selection


@dataclass(frozen=True, repr=False)
class Between(Condition):
    first: Selection
    second: Selection


@dataclass(frozen=True, repr=False)
class Status(Condition):
    """ "present" was there at the last look, and "away" was missing at some time after it was first seen."""

    status: Literal["present", "gone", "moved", "new", "away"]


@dataclass(frozen=True, repr=False)
class Compared(Condition):
    """Its measure against a number, the same measure of a selection, or another measure of itself."""

    measure: Measure
    sign: Sign
    than: float | Selection | Measure


@dataclass(frozen=True, repr=False)
class Top(Condition):
    """Has the most or the least of a measure, or comes at that rank. It applies after the other conditions."""

    measure: Measure
    extreme: Extreme = "most"
    rank: int = 1

    def _fault(self) -> str | None:
        return None if self.rank else "counts its rank from 1"


@dataclass(frozen=True, repr=False)
class Not(Condition):
    condition: Condition


@dataclass(frozen=True, repr=False)
class Among(Condition):
    """Is one of a selection."""

    selection: Selection


@dataclass(frozen=True, repr=False)
class KindIn(Condition):
    """Each of these places has one of its kind."""

    places: Selection


@dataclass(frozen=True, repr=False)
class AnyOf(Condition):
    conditions: tuple[Condition, ...]

    def _fault(self) -> str | None:
        return None if self.conditions else "takes at least one condition"


@dataclass(frozen=True, repr=False)
class AllOf(Condition):
    conditions: tuple[Condition, ...]

    def _fault(self) -> str | None:
        return None if self.conditions else "takes at least one condition"


def is_of_places(selection: Record) -> bool:
    if isinstance(selection, Either):
        return is_of_places(selection.parts[0])
    return isinstance(selection, Places) or (isinstance(selection, Previous) and selection.as_places)


def narrowed(selection: Selection, *conditions: Condition) -> Selection:
    """With further conditions."""
    if isinstance(selection, Either):
        return Either(tuple(narrowed(part, *conditions) for part in selection.parts))
    assert isinstance(selection, Objects | Places | Previous)
    flat = (one for own in conditions for one in (own.conditions if isinstance(own, AllOf) else (own,)))
    return replace(selection, where=(*selection.where, *flat))


def having(things: Selection, relation: Relation = "in") -> Condition:
    return Compared(Number(things, relation), ">", 0)


def without_like(selection: Selection, condition: Condition) -> Selection:
    """Less its conditions of the same sort, which this one is to replace."""
    if isinstance(selection, Either):
        return Either(tuple(without_like(part, condition) for part in selection.parts))
    assert isinstance(selection, Objects | Places | Previous)
    return replace(selection, where=tuple(one for one in selection.where if _sort(one) != _sort(condition)))


def _sort(condition: Condition) -> object:
    inner = condition.condition if isinstance(condition, Not) else condition
    return (Related, is_of_places(inner.to)) if isinstance(inner, Related) else type(inner)


def sharing_place(selection: Selection, other: Selection) -> Selection:
    """In "more chairs than tables in the kitchen" both are there."""
    places = [one for one in getattr(other, "where", ()) if _sort(one) == (Related, True)]
    return narrowed(selection, *places) if places and without_like(selection, places[0]) == selection else selection
