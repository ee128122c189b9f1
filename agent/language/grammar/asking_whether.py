"""Questions that ask whether something is so, or which of two things is."""

from typing import Any

from ..queries import (
    Alike,
    Choice,
    Count,
    Exists,
    Holds,
    Query,
)
from ..records import QueryError
from ..selections import (
    HERE,
    Among,
    AnyOf,
    Compared,
    Condition,
    Either,
    Measure,
    Objects,
    Places,
    Related,
    Relation,
    Seen,
    Selection,
    Sign,
    Status,
    having,
    narrowed,
    sharing_place,
)  # fmt: skip
from .subjects import with_said
from .words import BE, DO, ENTER, HOME, OWN, SEE, SHOW, THERE, WE, Context, rule, table


@rule(
    "question",
    f"{BE} <thing> <first=condition> or <rest=conditions>",
    f"{BE} <thing=place> <first=place_condition> or <rest=place_conditions>",
)
def _choice(thing: Selection, first: Condition, rest: Condition) -> Query:
    return Choice(thing, (first, *(rest.conditions if isinstance(rest, AnyOf) else (rest,))))


@rule("question", f"{BE} <thing> in <first=place> or <second=place>")
def _which_room(thing: Selection, first: Selection, second: Selection) -> Query:
    return Choice(thing, (Related("in", first), Related("in", second)))


@rule(
    "question",
    f"{BE} <thing> <comparative> or <other=comparative> than <than=thing>",
    f"{BE} <thing=place> <comparative> or <other=comparative> than <than=place>",
)
def _more_or_less(
    thing: Selection, comparative: tuple[Measure, Sign], other: tuple[Measure, Sign], than: Selection
) -> Query:
    return Choice(thing, (Compared(*comparative, than), Compared(*other, than)))


@rule("question", f"{BE} <thing> <relation> or <other=relation> <than=things>")
def _which_relation(thing: Selection, relation: Relation, other: Relation, than: Selection) -> Query:
    return Choice(thing, (Related(relation, than), Related(other, than)))


@rule(
    "question",
    f"({BE}|{DO}) (all|every|each|both) [of] (<some=things> <said=conditions>|<some=places> <said=place_conditions>)",
    f"{BE} <some=things> (all|both) <said=conditions>",
)
def _every(some: Selection, said: Condition) -> Query:
    return Holds(some, said, every=True)


@rule("question", f"{BE} everything <conditions>")
def _everything(conditions: Condition) -> Query:
    return Holds(Objects(is_plural=True), conditions, every=True)


@rule("question", f"{BE} there <subject> (in|for) (each|every|both|all) [of] [the] <place=place_nominal>")
def _in_every(subject: Selection, place: Selection) -> Query:
    return Holds(place, having(subject), every=True)


@rule("question", f"{BE} <place> the only <others=place_nominal> <said=place_conditions>")
def _only(place: Selection, others: Selection, said: Condition) -> Query:
    return Holds(narrowed(others, said), Among(place), every=True)


table("respect", {"colour": "colour", "material": "material", "size": "size", "height": "height"})


@rule(
    "question",
    f"({BE}|{DO}) <some> [all|both] [have|made of] the same <respect>",
    f"{BE} <some=any> the same <respect> as <other=any>",
)
def _alike(some: Selection, respect: Any, other: Selection | None = None) -> Query:
    return Alike(Either((some, other)) if other else some, respect)


@rule("question", f"{BE} <things> <relation> (each other|one another)")
def _among_themselves(things: Selection, relation: Relation) -> Query:
    if isinstance(things, Either):
        raise QueryError("another rule holds one against the other")
    return Holds(things, Related(relation, things))


@rule("question", f"{BE} <first=thing> and <second=thing> in the same (room|place)")
def _together(first: Selection, second: Selection) -> Query:
    return Holds(first, Related("in", Places(where=(having(second),))))


@rule("question", f"{BE} <first=thing> and <second=thing> <relation> (each other|one another)")
def _mutual(first: Selection, second: Selection, relation: Relation) -> Query:
    return Holds(first, Related(relation, second))


@rule("question", f"({BE} there|{DO} {WE} ({SEE}|{OWN})|{BE}) [both] <first=thing> and <second=thing> {THERE}")
def _both(first: Selection, second: Selection) -> Query:
    if isinstance(second, Objects) and any(isinstance(one, Related) and one.relation == "in" for one in second.where):
        first = sharing_place(first, second)
    return Exists(Either((first, second)), every=True)


@rule("question", f"{BE} there still <subject>", f"{DO} {WE} still ({OWN}|{SEE}) <subject>")
def _still(subject: Selection) -> Query:
    return Exists(narrowed(subject, Status("present")))


@rule(
    "question",
    f"({BE}|{DO}) (a|an|any|some) <subject>",
    f"({BE}|{DO}) <some=head> <said=conditions>",
    f"{DO} <place> {OWN} (any|a|an) <subject>",
)
def _any(
    subject: Selection | None = None,
    some: Objects | None = None,
    said: Condition | None = None,
    place: Selection | None = None,
) -> Query:
    if subject is None:
        if some is None or some.id is not None or some.noun not in ("person", "object"):
            raise QueryError("it is about a particular thing")
        subject = with_said(some, said)
    return Exists(narrowed(subject, Related("in", place)) if place else subject)


@rule(
    "question",
    f"({BE}|{DO}) <some=things> [get|got|been] <said=conditions>",
    f"({BE}|{DO}) <some=place> <said=place_conditions>",
)
def _holds(some: Selection, said: Condition) -> Query:
    if isinstance(said, Related) and isinstance(said.to, Either):
        return Choice(some, tuple(Related(said.relation, one) for one in said.to.parts))
    return Exists(narrowed(some, said)) if said == Status("present") else Holds(some, said)


table(
    "done",
    {
        "(move|moved|shift|shifted)": Status("moved"),
        "(take|taken|took|remove|removed|(pick|picked) up) [away]": Status("away"),
    },
)


@rule("question", f"{DO} (anyone|anybody|someone|somebody) <done> <things>", f"{DO} <things> <done>")
def _done_to(done: Condition, things: Selection) -> Query:
    return Holds(things, done)


@rule(
    "question",
    f"{BE} (this|it) <place>",
    f"{BE} {WE} [currently] in <place> [right] now",
    "(am i|are we|are you) in <place>",
)
def _is_this(place: Selection) -> Query:
    return Holds(Places(HERE), Among(place))


@rule(
    "question",
    f"({BE} there|{DO} {WE} [already] ({SEE}|{OWN}|{ENTER})|{BE} {WE} in|{DO} (the video|it|{HOME}) (show|{OWN})|(if|whether) (there {BE}|{WE} ({SEE}|{OWN}))|{WE} ({SEE}|got)|got|seen|see) <subject>",
)
@rule(
    "question",
    f"({BE}|{DO}) <subject=some> [been] ({SHOW}|there|around) [<said=conditions>]",
    "any <subject>",
    f"(if|whether) <subject=some> {BE} there",
)
def _exists(subject: Selection, said: Condition | None = None) -> Query:
    return Exists(with_said(subject, said))


@rule("question", f"(if|whether) <some=things> {BE} <said=conditions>")
def _whether(some: Selection, said: Condition) -> Query:
    return _holds(some, said)


@rule("question", f"{DO} {WE} (leave|left|put) <some=things> <said=conditions>", f"<some=known> {BE} <said=conditions>")
def _left_there(some: Selection, said: Condition) -> Query:
    return _holds(some, said)


@rule("question", f"({BE} not there|there {BE}) <subject>")
def _exists_too(subject: Selection) -> Query:
    return Exists(subject)


@rule("question", "(anything|something) <conditions>")
def _anything(conditions: Condition) -> Query:
    return Exists(narrowed(Objects(), conditions))


@rule("question", "<nominal> (in|inside) <places>")
def _terse(nominal: Objects, places: Selection, context: Context) -> Query:
    """ "Chairs in the kitchen?" """
    if nominal.noun not in context.nouns or not nominal.is_plural:
        raise QueryError("it may be no noun at all")
    return Count(narrowed(nominal, Related("in", places)))


@rule(
    "question",
    f"{DO} {WE} ((go|come|gone|been|went) back (to|into|in)|(return|returned) to|revisit|revisited) <place>",
    f"{DO} {WE} ({ENTER}|{SEE}) <place> (twice|again|more than once)",
)
def _again(place: Selection) -> Query:
    return Holds(place, Compared(Seen("times"), ">", 1))
