"""What a place or a thing has, and how a place was visited: "with two fridges", "that I entered first"."""

from dataclasses import replace

from ..records import QueryError
from ..selections import (
    AllOf,
    Compared,
    Condition,
    Not,
    Number,
    Objects,
    Related,
    Relation,
    Seen,
    Selection,
    Sign,
    Top,
    having,
)  # fmt: skip
from .words import BE, DO, ENTER, OWN, SEE, SITS, WE, rule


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
