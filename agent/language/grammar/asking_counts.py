"""Questions about numbers: how many, more or fewer, and enough."""

from typing import Any

from ..queries import (
    CompareCounts,
    Count,
    Describe,
    Difference,
    Group,
    Query,
    Rank,
)
from ..records import QueryError
from ..selections import (
    AnyOf,
    Condition,
    Not,
    Number,
    Objects,
    Related,
    Selection,
    Sign,
    is_of_places,
    narrowed,
    sharing_place,
    without_like,
)  # fmt: skip
from .subjects import with_said
from .words import (
    BE,
    DO,
    HOW_MANY,
    KINDS,
    OWN,
    SEE,
    TELL,
    THERE,
    WE,
    WHICH,
    Context,
    rule,
    table,
)

PARTS = {"drawer", "door", "shelf", "door handle", "window", "seat", "hand", "key", "speaker", "light"}
SEATS = Objects("seat", is_plural=True)


@rule("question", f"{HOW_MANY} [different] {KINDS} <subject>")
def _kinds(subject: Selection) -> Query:
    return Group(subject, "kind", "number")


table("grouping", {
    "((in|for) (each|every)|per|by) (room|place)": "place", f"{DO} (each|every) (room|place) {OWN}": "place",
    "((of|in) each|per|by) colour": "colour", "(of each|per|by) (kind|type)": "kind",
})  # fmt: skip


@rule("question", f"({HOW_MANY}|list|{WHICH}) <subject> <grouping>")
def _each(subject: Selection, grouping: Any) -> Query:
    return Group(subject, grouping)


@rule("question", f"how many <more> <things> {THERE} than <other=subject>")
def _how_many_more(more: Sign, things: Selection, other: Selection) -> Query:
    things = sharing_place(things, other)
    return CompareCounts(things, "-", other) if more == ">" else CompareCounts(other, "-", things)


@rule(
    "question",
    f"[{TELL}] the difference (between|in) the (number|numbers|count) of <things> and [the (number|count) of] <other=subject>",
)
def _difference(things: Selection, other: Selection) -> Query:
    return _how_many_more(">", things, other)


@rule("question", "how many (people|persons|guests) (can|could) (sit [down]|be seated) [<conditions>]")
def _seats(conditions: Condition | None = None) -> Query:
    return Count(with_said(SEATS, conditions))


@rule("question", f"(can|could) {WE} seat <number> [people|guests] [<conditions>]")
@rule("question", "(can|could) <number> (people|persons|guests|of us) (sit [down]|be seated) [<conditions>]")
@rule(
    "question",
    f"({BE} there|{DO} {WE} have) enough (<things>|room to sit|seating) [<conditions>] for <number> [people|guests] [<conditions>]",
)
def _enough(number: int, things: Selection = SEATS, conditions: Condition | None = None) -> Query:
    return CompareCounts(with_said(things, conditions), ">=", number)


@rule(
    "question",
    f"{BE} the number of <some> (greater|higher|larger|bigger|<sign=less>) than [the number of|that of] <other=subject>",
)
def _greater_number(some: Selection, other: Selection, sign: Sign = ">") -> Query:
    return CompareCounts(sharing_place(some, other), sign, other)


table("less", {"(less|lower|smaller)": "<"})


@rule("question", f"{BE} most [of] <things> <conditions>")
def _mostly(things: Selection, conditions: Condition) -> Query:
    return CompareCounts(narrowed(things, conditions), ">", narrowed(things, Not(conditions)))


@rule("question", f"{BE} there <thing> for (each|every) <subject>")
def _one_each(thing: Selection, subject: Selection) -> Query:
    return CompareCounts(sharing_place(thing, subject), ">=", subject)


@rule("question", f"how much <comparative> {BE} <first=any> than <second=any>")
def _how_much(comparative: tuple[Any, Sign], first: Selection, second: Selection) -> Query:
    return (
        Difference(first, second, comparative[0])
        if comparative[1] == ">"
        else Difference(second, first, comparative[0])
    )


@rule("question", f"in how many <places> ({BE} there|{DO} {WE} ({SEE}|have)) <holding>")
def _in_how_many(places: Selection, holding: Condition) -> Query:
    return Count(narrowed(places, holding))


@rule(
    "question",
    f"how many <more> <things> ({DO} <first=place> have|{BE} [there] in <first=place>) than [in] <second=place>",
)
def _how_many_more_there(more: Sign, things: Selection, first: Selection, second: Selection) -> Query:
    return _how_many_more(more, narrowed(things, Related("in", first)), narrowed(things, Related("in", second)))


@rule("question", f"[where] {BE} there <more> <things> [in] <first=place> or [in] <second=place>")
def _more_where(more: Sign, things: Selection, first: Selection, second: Selection) -> Query:
    return Rank((first, second), Number(things), "most" if more == ">" else "least")


@rule("question", f"{HOW_MANY} <subject>")
def _count(subject: Selection) -> Query:
    return Count(subject)


@rule("question", f"how many {THERE} [<conditions>] {THERE}")
def _how_many_of_those(context: Context, conditions: Condition | None = None) -> Query:
    """ "How many are red?" is of what was last asked about."""
    if not isinstance(last := getattr(context.last, "of", None), Selection):
        raise QueryError("nothing has been named")
    return Count(with_said(without_like(last, conditions) if conditions else last, conditions))


@rule("question", f"how many <noun> {DO} <thing> (have|has)")
def _parts(noun: Objects, thing: Selection, context: Context) -> Query:
    """The parts of a thing are no objects of their own, so they are read from its picture."""
    if noun.noun in PARTS or noun.noun not in context.nouns:
        return Describe(thing)
    return Count(narrowed(noun, AnyOf((Related("in", thing), Related("next to", thing)))))


@rule("question", f"({BE} there|{DO} {WE} ({SEE}|have)) <more> <things> (or <other=things>) {THERE} [<conditions>]")
@rule("question", f"{WHICH} ({BE} there|{DO} {WE} (have|{SEE})) <more> [of] <things> or <other=things>")
def _more_or(more: Sign, things: Selection, other: Selection, conditions: Condition | None = None) -> Query:
    among = with_said(sharing_place(things, other), conditions), with_said(other, conditions)
    return Rank(among, None, "most" if more == ">" else "least")


table("as_many", {"(as many|the same number of|an equal number of)": "=", "at least as many": ">="})


@rule(
    "question",
    f"({BE} there|{DO} {WE} ({SEE}|have)|{DO} <place> {OWN}) (<sign=more>|<sign=as_many>) <some> (than|as) [there {BE}] (<other=subject>|<where=conditions>|<there=place> [{DO}])",
)
def _more_than(
    sign: Sign, some: Selection, other: Selection | None = None, where: Condition | None = None,
    place: Selection | None = None, there: Selection | None = None,
) -> Query:  # fmt: skip
    if other and is_of_places(other) and not is_of_places(some):
        other, there = None, other
    where = Related("in", there) if there else where
    some = narrowed(some, Related("in", place)) if place else some
    if where:
        return CompareCounts(some, sign, narrowed(without_like(some, where), where))
    assert other
    return CompareCounts(sharing_place(some, other), sign, sharing_place(other, some) if place else other)


@rule("question", f"({BE} there|{DO} {WE} ({SEE}|{OWN})) [<sign>] <number> <subject>")
def _so_many(number: int, subject: Selection, sign: Sign = "=") -> Query:
    return CompareCounts(subject, sign, number)


@rule("question", f"{BE} there (multiple|several) <subject>")
def _several(subject: Selection) -> Query:
    return CompareCounts(subject, ">", 1)
