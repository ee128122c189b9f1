"""What is said of a thing or a place: "next to the desk", "not in the kitchen", "taller than the door"."""

from dataclasses import replace

from ..records import QueryError
from ..selections import (
    HERE,
    AllOf,
    Among,
    Between,
    Camera,
    Compared,
    Condition,
    Distance,
    Looks,
    Measure,
    Not,
    Objects,
    Places,
    Previous,
    Related,
    Relation,
    Seen,
    Selection,
    Sign,
    Size,
    Status,
    Top,
    having,
)  # fmt: skip
from ..units import METRES
from .words import rule, table

TO_THE = "[to|on|at] [the]"
# Within two or three steps.
NEAR_ME_M = 2.0
# Nothing is in it, or nothing on it.
EMPTY = Not(having(Objects()))

table("relation", {
    "(on top of|on|upon|atop|onto)": "on", "(under|underneath|beneath|below)": "under", "(inside [of]|in|within)": "inside",
    "([right|directly] (next to|beside|by)|adjacent to|alongside|against|touching|around|round|at|surrounding|surround)": "next to",
    "(near [to]|close (to|by)|nearby)": "near", "[directly|right] (above|over)": "above",
    f"{TO_THE} left [side] of": "left of", f"{TO_THE} right [side] of": "right of", "in front of": "in front of",
    "(behind|in back of)": "behind",
})  # fmt: skip
table("comparative", {
    "(bigger|larger)": (Size(), ">"), "smaller": (Size(), "<"), "taller": (Size("height"), ">"),
    "shorter": (Size("height"), "<"), "longer": (Size("length"), ">"), "wider": (Size("width"), ">"),
    "narrower": (Size("width"), "<"), "higher [up]": (Size("elevation"), ">"), "lower [down]": (Size("elevation"), "<"),
})  # fmt: skip
table("side", {
    "(tall|high|in height)": Size("height"), "(long|in length)": Size("length"), "(wide|in width)": Size("width"),
    "deep": Size("depth"), "(big|large)": Size(),
})  # fmt: skip
table("sign", {
    "(more than|over|above)": ">", "(at least|no fewer than|no less than)": ">=", "((fewer|less) than|under|below)": "<",
    "(at most|no more than|up to|within)": "<=", "(exactly|just|only)": "=",
})  # fmt: skip
table("more", {"more": ">", "(fewer|less)": "<"})
table("most", {
    "[the] (most|(highest|largest|greatest|biggest) number of)": "most",
    "[the] (fewest|least [number of]|(lowest|smallest) number of)": "least",
})  # fmt: skip
table("nearer", {"(closer|nearer) [to]": "<", "(farther|further) [away] (from|to)": ">"})
table("nearest", {"[the] (closest|nearest) [to]": "least", "[the] (farthest|furthest) [away] (from|to)": "most"})
table("condition", {
    "(still [there|here|present|around|in (its|their) place]|left|remaining|[right] now|currently|at the moment)": Status("present"),
    "(missing|gone|removed|no longer (there|here)|disappeared|vanished)": Status("gone"),
    "(moved|shifted)": Status("moved"), "(new|added)": Status("new"), "(taken [away]|picked up)": Status("away"),
    "(put|brought) back": AllOf((Status("away"), Status("present"))),
    "(empty|bare)": EMPTY,
})  # fmt: skip
table(
    "place_condition",
    {"empty": EMPTY, "(revisited|visited (again|twice|more than once))": Compared(Seen("times"), ">", 1)},
)


@rule("length", "<number> <unit>", "(a|an|one) <unit>", "half a <half=unit>")
def _length(number: float = 1, unit: str = "", half: str = "") -> float:
    return round(METRES[half] / 2 if half else number * METRES[unit], 6)


@rule("condition", "(in|inside [of]|within|across|throughout|from|of|at) <places>")
def _in(places: Selection) -> Condition:
    return Related("in", places)


@rule("condition", "outside [of] <places>", "(elsewhere|anywhere else|somewhere else) than [in] <places>")
def _outside(places: Selection) -> Condition:
    return Not(Related("in", places))


@rule("condition", "(anywhere|somewhere) else", "elsewhere")
def _elsewhere() -> Condition:
    return Not(Related("in", Previous(as_places=True)))


@rule("condition", "far [away] from <things>")
def _far(things: Selection) -> Condition:
    return Not(Related("near", things))


@rule("condition", "here")
def _here() -> Condition:
    return Related("in", Places(HERE))


@rule("condition", "in the same (room|place) as <thing>")
def _same_room(thing: Selection) -> Condition:
    return AllOf((Related("in", Places(where=(having(thing),))), Not(Among(thing))))


@rule("condition", "<relation> <things>")
def _related(relation: Relation, things: Selection) -> Condition:
    return Related(relation, things)


@rule("condition", "(near [to]|close to|next to|beside|around) (me|us|you|here)", "nearby")
def _near_me() -> Condition:
    return Compared(Distance(Camera(), "closest points"), "<=", NEAR_ME_M)


@rule("condition", "[in] between <first=thing> and <second=thing>")
def _between(first: Selection, second: Selection) -> Condition:
    return Between(first, second)


@rule("condition", "[made (of|from|out of)] <quality> [coloured|colored|in colour]")
@rule("place_condition", "<quality>")
def _looks(quality: str) -> Condition:
    return Looks(quality)


@rule("condition", "<sign> <length> [away] (of|from) <target>")
def _within(sign: Sign, length: float, target: Selection | Camera) -> Condition:
    return Compared(Distance(target, "closest points"), sign, length)


@rule("condition", "<sign> <length> <side>")
def _sized(sign: Sign, length: float, side: Measure) -> Condition:
    return Compared(side, sign, length)


@rule("condition", "<comparative> than (<than=length>|<than=thing>)")
@rule("place_condition", "<comparative> than <than=place>")
def _compared(comparative: tuple[Measure, Sign], than: float | Selection) -> Condition:
    return Compared(*comparative, than)


@rule("place_condition", "(<comparative> than|<sign>) <number> (square|sq) <unit>")
def _of_area(number: float, unit: str, comparative: tuple[Measure, Sign] | None = None, sign: Sign = "=") -> Condition:
    return Compared(Size("area"), comparative[1] if comparative else sign, number * METRES[unit] ** 2)


@rule("condition", "<nearer> <target> than <thing> [is|are]")
def _nearer(nearer: Sign, target: Selection | Camera, thing: Selection) -> Condition:
    return Compared(Distance(target, "closest points"), nearer, thing)


@rule("condition", "<nearer> <target> than (to|from|it is (to|from)) <other=target>")
def _nearer_to(nearer: Sign, target: Selection | Camera, other: Selection | Camera) -> Condition:
    return Compared(Distance(target, "closest points"), nearer, Distance(other, "closest points"))


@rule("condition", "[the] [<ordinal>] <nearest> <target>")
def _nearest(nearest: str, target: Selection | Camera, ordinal: int = 1) -> Condition:
    return Top(Distance(target, "closest points"), "least" if nearest == "least" else "most", ordinal)


@rule("condition", "the [<ordinal>] <superlative> [one]", "[<ordinal>] <bare=superlative>")
@rule(
    "place_condition",
    "the [<ordinal>] <superlative> [one|room|place] [(in|by) [floor] (area|size)]",
    "[<ordinal>] <bare=superlative>",
)
def _top(superlative: Top | None = None, bare: Top | None = None, ordinal: int = 1) -> Condition:
    if (top := superlative or bare) is None or (bare and isinstance(bare.measure, Seen)):
        raise QueryError('a bare "first" or "last" goes with the verb')
    return replace(top, rank=ordinal)


@rule("condition", "<nearer> <target>")
def _nearer_of_two(nearer: Sign, target: Selection | Camera) -> Condition:
    return Top(Distance(target, "closest points"), "least" if nearer == "<" else "most")


@rule("condition", "[the] <comparative> [one]")
@rule("place_condition", "[the] <comparative> [one] [(in|by) [floor] (area|size)]")
def _top_of_two(comparative: tuple[Measure, Sign]) -> Condition:
    return Top(comparative[0], "most" if comparative[1] == ">" else "least")


@rule("exception", "(other than|except [for]|besides|apart from|excluding|not counting) <some=things>")
@rule("place_condition", "(other than|except [for]|besides|apart from|excluding|not counting) <some=places>")
def _except(some: Selection) -> Condition:
    return Not(Among(some))


@rule(
    "exception",
    "(except [for]|apart from|excluding|not counting|other than) [(those|the ones) [that are] in|in] <places>",
)
def _except_in(places: Selection) -> Condition:
    return Not(Related("in", places))


@rule("condition", "<exception>")
def _excepted(exception: Condition) -> Condition:
    return exception
