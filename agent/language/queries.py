"""What can be asked of a memory. The grammar, a language model and Python all write these."""

from dataclasses import dataclass, field
from typing import Literal

from .records import QueryError, Record
from .selections import Camera, Condition, Distance, Event, Extreme, Measure, Seen, Selection, Sign, Size, is_of_places
from .times import TIME
from .units import METRES

LengthUnit = Literal["m", "cm", "mm", "km", "in", "ft", "yd"]
Unit = LengthUnit | Literal["s", "min", "h"]
Side = Literal["front", "front-left", "left", "back-left", "back", "back-right", "right", "front-right"]
Turn = Literal["?", "left", "right", "back"]


CAMERA = Camera()


@dataclass(frozen=True, repr=False, kw_only=True)
class Query(Record):
    """Every query looks only within its `place` and `time`."""

    place: Selection | None = None
    time: str | None = None
    """As a question would put it, such as "this morning" or "after 30 s"."""
    options: dict[str, str] = field(default_factory=dict, compare=False)
    """By their letters. They make the value a letter."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.place and not is_of_places(self.place):
            raise QueryError(f"a query's place must select places, not {self.place!r}")
        if self.time and not TIME.fullmatch(self.time):
            raise QueryError(f'a query\'s time is a phrase such as "after 30 s" or "this morning", not {self.time!r}')


@dataclass(frozen=True, repr=False)
class Count(Query):
    """How many."""

    of: Selection


@dataclass(frozen=True, repr=False)
class Exists(Query):
    """Whether there is any, or with `every`, some of each part of an Either."""

    of: Selection
    every: bool = False


@dataclass(frozen=True, repr=False)
class Which(Query):
    """What they are."""

    of: Selection


@dataclass(frozen=True, repr=False)
class Holds(Query):
    """Whether any of them meets a condition, or every one does."""

    of: Selection
    condition: Condition
    every: bool = False


@dataclass(frozen=True, repr=False)
class Choice(Query):
    """Which of some conditions it meets."""

    of: Selection
    conditions: tuple[Condition, ...]

    def _fault(self) -> str | None:
        return None if len(self.conditions) > 1 else "takes two conditions or more"


@dataclass(frozen=True, repr=False)
class Alike(Query):
    """Whether they are all the same in some respect."""

    of: Selection
    respect: Literal["colour", "material", "size", "height"]


@dataclass(frozen=True, repr=False)
class Group(Query):
    """How many there are in each group, which group has the most or least, or the number of groups."""

    of: Selection
    by: Literal["place", "kind", "colour"] = "place"
    asked: Literal["each", "most", "least", "number"] = "each"


@dataclass(frozen=True, repr=False)
class CompareCounts(Query):
    """Whether their number stands so to another. "-" asks by how many it is greater."""

    of: Selection
    sign: Sign | Literal["-"]
    than: Selection | int


@dataclass(frozen=True, repr=False)
class Rank(Query):
    """Which has the most or least of a measure, or their order from the least. Without a measure, by their numbers."""

    among: tuple[Selection | Event, ...]
    by: Measure | None = None
    extreme: Extreme | Literal["order"] = "most"

    def _fault(self) -> str | None:
        if any(isinstance(one, Event) for one in self.among) and self.by != Seen("first"):
            return "can order events only by when they were first seen"
        return None if len(self.among) > 1 else "takes two or more to rank"


@dataclass(frozen=True, repr=False)
class Measured(Query):
    """A size, distance or time. With a unit the value is a number."""

    of: Selection
    measure: Measure
    unit: Unit | None = None

    def _fault(self) -> str | None:
        is_length = isinstance(self.measure, Size | Distance)
        is_fit = self.unit is None or (
            self.unit in METRES if is_length else self.measure == Seen("duration") and self.unit not in METRES
        )
        return None if is_fit else f"can't give that in {self.unit}"


@dataclass(frozen=True, repr=False)
class Difference(Query):
    """By how much its size is greater than another's. With a unit the value is a number."""

    of: Selection
    than: Selection
    measure: Size
    unit: LengthUnit | None = None


@dataclass(frozen=True, repr=False)
class Quality(Query):
    """Its colour or material."""

    of: Selection
    quality: Literal["colour", "material"] = "colour"


@dataclass(frozen=True, repr=False)
class Where(Query):
    """Where it was last or first seen, or where each one is."""

    of: Selection
    which: Literal["last", "first", "each"] = "last"


@dataclass(frozen=True, repr=False)
class When(Query):
    """When it was first seen, last seen, seen again or left, or when an event happens."""

    of: Selection | Event
    which: Literal["first", "last", "again", "left"] = "first"


@dataclass(frozen=True, repr=False)
class Order(Query):
    """Whether one was first seen before or after another."""

    of: Selection | Event
    relation: Literal["before", "after", "before or after"]
    than: Selection | Event


@dataclass(frozen=True, repr=False)
class Next(Query):
    """What was seen just before or after it."""

    of: Selection
    relation: Literal["before", "after"] = "after"


@dataclass(frozen=True, repr=False)
class Direction(Query):
    """On which side it is, for someone who stands at one thing and faces another. One choice asks yes or no."""

    of: Selection
    standing: Selection | Camera = CAMERA
    facing: Selection | None = None
    choices: tuple[Side, ...] = ()


@dataclass(frozen=True, repr=False)
class Route(Query):
    """The way to it."""

    of: Selection
    start: Selection | Camera = CAMERA


@dataclass(frozen=True, repr=False)
class Turns(Query):
    """The turns marked "?" in a walk. Its other steps are turns, and things to walk to."""

    steps: tuple[Turn | Selection, ...]
    standing: Selection | Camera = CAMERA
    facing: Selection | None = None

    def _fault(self) -> str | None:
        return (
            None
            if "?" in self.steps and isinstance(self.steps[-1], Selection)
            else 'needs a "?", and a thing to walk to last'
        )


@dataclass(frozen=True, repr=False)
class Summary(Query):
    """The places, their contents and what changed."""


@dataclass(frozen=True, repr=False)
class Changes(Query):
    """What has changed."""

    kind: Literal["moved", "gone", "new"] | None = None


@dataclass(frozen=True, repr=False)
class Unusual(Query):
    """What was out of the ordinary."""


@dataclass(frozen=True, repr=False)
class Whether(Query):
    """Whether there is any such change, anything unusual, or a known way."""

    of: Changes | Unusual | Route


@dataclass(frozen=True, repr=False)
class BeenHere(Query):
    """Whether the present place was visited before, or whether it is new."""

    is_new: bool = False


@dataclass(frozen=True, repr=False)
class Appearances(Query):
    """Each spot at which it appeared, down to one frame, in order."""

    of: Selection


@dataclass(frozen=True, repr=False)
class Elsewhere(Query):
    """Where else the thing appeared that showed for a moment beside this."""

    of: Selection


@dataclass(frozen=True, repr=False)
class Why(Query):
    """The cause of an event, or with a second part, a question about what the event involved."""

    subjects: tuple[str, ...]

    def _fault(self) -> str | None:
        return None if 1 <= len(self.subjects) <= 2 else "takes an event, and at most one question about it"


@dataclass(frozen=True, repr=False)
class Describe(Query):
    """Anything else, to be read from the pictures."""

    of: Selection | None = None
    unread: str | None = field(default=None, kw_only=True)
    """The words at which the grammar gave up."""


@dataclass(frozen=True, repr=False)
class Several(Query):
    """Each in turn. The value is a list."""

    parts: tuple[Query, ...]

    def _fault(self) -> str | None:
        return None if len(self.parts) > 1 else "takes two queries or more"
