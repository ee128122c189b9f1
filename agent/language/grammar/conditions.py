"""What is said of a thing or a place: "next to the desk", "not in the kitchen", "taller than the door"."""

from dataclasses import replace

from ..records import QueryError
from ..selections import (
    HERE,
    AllOf,
    Among,
    AnyOf,
    Between,
    Camera,
    Compared,
    Condition,
    Distance,
    Looks,
    Measure,
    Not,
    Number,
    Objects,
    Places,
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
from .words import BE, DO, ENTER, OWN, SEE, SITS, THAT, WE, rule, table

TO_THE = "[to|on|at] [the]"
# Within two or three steps.
NEAR_ME_M = 2.0
# Nothing is in it, or nothing on it.
EMPTY = Not(having(Objects()))

table("relation", {
    "(on top of|on|upon|atop|onto)": "on", "(under|underneath|beneath|below)": "under", "(inside [of]|in|within)": "inside",
    "([right|directly] (next to|beside|by)|adjacent to|alongside|against|touching|around|round|at|surrounding)": "next to",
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
    "(empty|bare)": EMPTY,
})  # fmt: skip
table(
    "place_condition",
    {"empty": EMPTY, "(revisited|visited (again|twice|more than once))": Compared(Seen("times"), ">", 1)},
)


@rule("length", "<number> <unit>", "(a|an|one) <unit>", "half a <half=unit>")
def _length(number: float = 1, unit: str = "", half: str = "") -> float:
    return round(METRES[half] / 2 if half else number * METRES[unit], 6)


@rule("condition", "(in|inside [of]|within|from|of|at) <places>")
def _in(places: Selection) -> Condition:
    return Related("in", places)


@rule("condition", "outside [of] <places>", "(elsewhere|anywhere else|somewhere else) than [in] <places>")
def _outside(places: Selection) -> Condition:
    return Not(Related("in", places))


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


@rule("condition", "<nearer> <target> than [to|from] <thing>")
def _nearer(nearer: Sign, target: Selection | Camera, thing: Selection) -> Condition:
    return Compared(Distance(target, "closest points"), nearer, thing)


@rule("condition", "<nearer> <target> than (to|from|it is (to|from)) <other=target>")
def _nearer_to(nearer: Sign, target: Selection | Camera, other: Selection | Camera) -> Condition:
    return Compared(Distance(target, "closest points"), nearer, Distance(other, "closest points"))


@rule("condition", "[the] [<ordinal>] <nearest> <target>")
def _nearest(nearest: str, target: Selection | Camera, ordinal: int = 1) -> Condition:
    return Top(Distance(target, "closest points"), "least" if nearest == "least" else "most", ordinal)


@rule("condition", "the [<ordinal>] <superlative> [one]", "[<ordinal>] <bare=superlative>")
@rule("place_condition", "the [<ordinal>] <superlative> [one|room|place]", "[<ordinal>] <bare=superlative>")
def _top(superlative: Top | None = None, bare: Top | None = None, ordinal: int = 1) -> Condition:
    if (top := superlative or bare) is None or (bare and isinstance(bare.measure, Seen)):
        raise QueryError('a bare "first" or "last" goes with the verb')
    return replace(top, rank=ordinal)


@rule("condition", "[the] <comparative> [one]")
@rule("place_condition", "[the] <comparative> [one]")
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


@rule("holding", "<most> <things>", "<more> <things>")
def _most(things: Selection, most: str = "", more: str = "") -> Condition:
    return Top(Number(things), "most" if most == "most" or more == ">" else "least")


@rule("holding", "<more> <things> than (<other=things>|[in] <place>)")
def _more(more: Sign, things: Selection, other: Selection | None = None, place: Selection | None = None) -> Condition:
    return Compared(Number(things), more, Number(other) if other else place or 0)


@rule("holding", "[<sign>] <number> <things>")
def _so_many(number: int, things: Selection, sign: Sign = "=") -> Condition:
    return Compared(Number(things), sign, number)


@rule("holding", "((no|not) <things>|nothing)")
def _none(things: Selection | None = None) -> Condition:
    return Not(having(things or Objects()))


@rule("holding", "[both] <thing> (and|but|, and|,) [also] <holding>")
def _both(thing: Selection, holding: Condition) -> Condition:
    return AllOf((having(thing), holding))


@rule("holding", "<things>")
def _some(things: Selection) -> Condition:
    return having(things)


@rule(
    "place_condition",
    f"(with|having|containing|{OWN}) <holding> [[{SITS}] in (it|them)]",
    f"where there {BE} <holding>",
    f"where <holding> {BE}",
)
def _with(holding: Condition) -> Condition:
    return holding


@rule("place_condition", f"where {WE} ({SEE}|left|put) <things>")
def _where_seen(things: Selection) -> Condition:
    return having(things)


@rule("place_condition", "(without|lacks|lack|lacking) <things>")
@rule("condition", "without <things> [on (it|them)]")
def _without(things: Selection) -> Condition:
    return Not(having(things))


@rule("condition", f"(with|{OWN}) <holding> [[{SITS}] <relation> (it|them)|on top]")
def _bearing(holding: Condition, relation: Relation = "in") -> Condition:
    return holding.rewritten(lambda one: replace(one, relation=relation) if isinstance(one, Number) else None)


@rule(
    "place_condition",
    "(next to|beside|adjacent to|(connected|connects|connect|leads|lead) (to|with)|adjoining|near|off) <place>",
)
def _adjoining(place: Selection) -> Condition:
    return Related("next to", place)


@rule(
    "place_condition",
    f"[{DO}] {WE} ({ENTER}|{SEE}) (<superlative>|<ordinal>)",
    f"{BE} {WE} in (<superlative>|<ordinal>)",
)
@rule("condition", f"[{DO}] {WE} {SEE} (<superlative>|<ordinal>)", "(seen|came|appeared) (<superlative>|<ordinal>)")
def _seen_first(superlative: Top | None = None, ordinal: int = 1) -> Condition:
    if superlative and not isinstance(superlative.measure, Seen):
        raise QueryError("it isn't about time")
    return superlative or Top(Seen("first"), "least", ordinal)


@rule("place_condition", f"[{DO}] {WE} (spend|spent|stay|stayed) (<most> time|[in] [the] longest) [in]")
def _longest_stay(most: str = "most") -> Condition:
    return Top(Seen("duration"), "most" if most == "most" else "least")


@rule(
    "place_condition",
    f"[{DO}] {WE} (({ENTER}|{SEE}) (twice|again|more than once)|(come|came|go|went) back to|return to|returned to|revisit)",
)
def _revisited() -> Condition:
    return Compared(Seen("times"), ">", 1)


@rule("place_condition", f"[{DO}] {WE} ({ENTER}|{SEE}) <most> [often|times]")
def _most_visited(most: str) -> Condition:
    return Top(Seen("times"), "most" if most == "most" else "least")


def _joined(symbol: str, one: str) -> None:
    """Negation, and conditions one after another."""
    lead = f"[{THAT}] ({BE}|has been|have been|got|has|have|{SITS}|[{DO}] {WE} ({SEE}|left|put|keep)|there)*"

    @rule(f"{one}_clause", f"{lead} <one={one}>")
    def _plain(one: Condition) -> Condition:
        return one

    @rule(f"{one}_clause", f"{lead} [{DO}] not ({BE}|{SITS}|been)* <one={one}>")
    def _negated(one: Condition) -> Condition:
        return Not(one)

    @rule(symbol, f"<first={one}_clause>", f"<first={one}_clause> [and|but] <rest={symbol}>")
    def _all(first: Condition, rest: Condition | None = None) -> Condition:
        return first if rest is None else AllOf((first, *(rest.conditions if isinstance(rest, AllOf) else (rest,))))

    @rule(symbol, f"[either] <first={one}_clause> or <rest={symbol}>")
    def _any(first: Condition, rest: Condition) -> Condition:
        if isinstance(first, Not) and not isinstance(rest, Not):
            # "Not red or blue" is neither.
            return Not(AnyOf((first.condition, rest)))
        return AnyOf((first, *(rest.conditions if isinstance(rest, AnyOf) else (rest,))))

    @rule(symbol, f"[{THAT}] [{BE}] neither <first={one}> nor <second={one}>")
    def _neither(first: Condition, second: Condition) -> Condition:
        return Not(AnyOf((first, second)))


_joined("conditions", "condition")
_joined("place_conditions", "place_condition")
