"""Questions about what there is: counts, lists, comparisons and qualities."""

from dataclasses import replace
from typing import Any

from ..queries import Choice, CompareCounts, Count, Describe, Exists, Group, Holds, Quality, Query, Rank, Summary, Which
from ..records import QueryError
from ..selections import (
    ANYTHING, HERE, Among, AnyOf, Compared, Condition, Distance, Either, Measure, Not, Objects, Places,
    Previous, Related, Relation, Selection, Sign, Status, Top, having, is_of_places, narrowed,
)  # fmt: skip
from .words import BE, DO, ENTER, HOME, OWN, SEE, SHOW, TELL, THAT, WE, Context, rule, table

# Words that say only that something is there.
THERE = f"({BE}|{DO}|{SEE}|{SHOW}|{WE}|{OWN}|{THAT}|{ENTER}|there|be|been|exist|the video|{HOME}|total|in all|together|combined|know (of|about)|around)*"
HOW_MANY = f"(how (many|much)|total|[{TELL}] [the] [total] (number|count|amount) of|count [up] [how many])"
WHICH = "(which|what)"
KINDS = "(kind|kinds|type|types|sort|sorts) of"
SEATS = Objects("seat", is_plural=True)


@rule(
    "subject",
    f"<some=things> {THERE} [<said=conditions> {THERE}]",
    f"<some=places> {THERE} [<said=place_conditions> {THERE}]",
)
@rule("subject", f"of <some=pronoun> {THERE} [<said=conditions>]", f"of <some=things> {THERE} [<said=conditions>]")
def _subject(some: Selection, said: Condition | None = None) -> Selection:
    """What is counted or listed, with all that is said of it."""
    return narrowed(some, said) if said else some


@rule("subject", f"<things> {DO} <places> {OWN} [in it] [<conditions>]")
def _of_places(things: Selection, places: Selection, conditions: Condition | None = None) -> Selection:
    return _subject(narrowed(things, Related("in", places)), conditions)


@rule("subject", f"<things> {DO} <thing> {OWN} <relation> it")
def _borne(things: Selection, thing: Selection, relation: Relation) -> Selection:
    return narrowed(things, Related(relation, thing))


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
    things = _sharing_place(things, other)
    return CompareCounts(things, "-", other) if more == ">" else CompareCounts(other, "-", things)


@rule("question", f"how many (people|persons|guests) (can|could) (sit [down]|be seated) [<conditions>]")
def _seats(conditions: Condition | None = None) -> Query:
    return Count(_subject(SEATS, conditions))


@rule("question", f"(can|could) <number> (people|persons|guests|of us) (sit [down]|be seated) [<conditions>]")
@rule(
    "question",
    f"({BE} there|{DO} {WE} have) enough (<things>|room to sit|seating) [<conditions>] for <number> [people|guests] [<conditions>]",
)
def _enough(number: int, things: Selection = SEATS, conditions: Condition | None = None) -> Query:
    return CompareCounts(_subject(things, conditions), ">=", number)


@rule("question", f"{HOW_MANY} <subject>")
def _count(subject: Selection) -> Query:
    return Count(subject)


@rule("question", f"how many {THERE} [<conditions>] {THERE}")
def _how_many_of_those(context: Context, conditions: Condition | None = None) -> Query:
    """ "How many are red?" is of what was last asked about."""
    if not isinstance(last := getattr(context.last, "of", None), Selection):
        raise QueryError("nothing has been named")
    return Count(_subject(without_like(last, conditions) if conditions else last, conditions))


@rule("question", f"how many <noun> {DO} <thing> (have|has)")
def _parts(noun: Objects, thing: Selection) -> Query:
    """The parts of a thing are no objects of their own."""
    return Describe(thing)


@rule("question", f"({BE} there|{DO} {WE} ({SEE}|have)) <more> <things> (or <other=things>) {THERE} [<conditions>]")
@rule("question", f"{WHICH} ({BE} there|{DO} {WE} (have|{SEE})) <more> [of] <things> or <other=things>")
def _more_or(more: Sign, things: Selection, other: Selection, conditions: Condition | None = None) -> Query:
    among = _subject(_sharing_place(things, other), conditions), _subject(other, conditions)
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
    return CompareCounts(_sharing_place(some, other), sign, _sharing_place(other, some) if place else other)


@rule("question", f"({BE} there|{DO} {WE} ({SEE}|{OWN})) [<sign>] <number> <subject>")
def _so_many(number: int, subject: Selection, sign: Sign = "=") -> Query:
    return CompareCounts(subject, sign, number)


@rule("question", f"{BE} there (multiple|several) <subject>")
def _several(subject: Selection) -> Query:
    return CompareCounts(subject, ">", 1)


@rule(
    "question",
    f"{WHICH} [{BE}] [the] <most> (common|frequent) [{KINDS}] <subject>",
    f"{WHICH} [{KINDS}] <subject> <most> (common|frequent|often|of)",
)
def _commonest(most: Any, subject: Selection) -> Query:
    return Group(subject, "kind", most)


@rule("question", f"what {DO} {WE} (have|{SEE}) <most> of", f"what {BE} there <most> of")
def _commonest_thing(most: Any) -> Query:
    return _commonest(most, Objects())


@rule(
    "question",
    f"{WHICH} [one|room|place|<kind=nominal>|of (these|those|the following|them|the two) [objects|things|items|rooms|places]] <said=ranking> [of|among|between|out of] <choices>",
)
@rule(
    "question",
    f"{WHICH} of [(these|the following) [objects|things|items|rooms|places]] <choices> <said=ranking>",
    f"(of|among|between|out of) <choices> {WHICH} [one] <said=ranking>",
)
def _rank(said: Top, choices: tuple[Selection, ...], kind: Objects | None = None) -> Query:
    return Rank(choices, said.measure, said.extreme)


@rule(
    "question",
    f"{BE} <first=any> or <second=any> <said=ranking>",
    f"{DO} <first=place> or <second=place> <said=ranking>",
)
def _rank_two(first: Selection, second: Selection, said: Top) -> Query:
    return _rank(said, (first, second))


@rule("question", f"{BE} <thing> <nearer> <first=thing> or [to|from] <second=thing>")
def _nearer_to_which(thing: Selection, nearer: Sign, first: Selection, second: Selection) -> Query:
    return Rank((first, second), Distance(thing, "closest points"), "least" if nearer == "<" else "most")


@rule("ranking", "<said=condition_clause>", "<said=place_condition_clause>")
def _ranking(said: Condition) -> Top:
    if not (isinstance(said, Top) and said.rank == 1):
        raise QueryError("it ranks nothing")
    return said


table("what", {"(colour|colours)": "colour", "(material|materials)": "material"})
table("made", {"made (of|from|out of)": "material"})


@rule(
    "question",
    f"{WHICH} <what> {BE} <things> [made (of|from)]",
    f"[{TELL}] [the] <what> of <things>",
    f"what {BE} <things> <what=made>",
)
@rule("question", f"[{TELL}] <things> ['s] <what>", f"{WHICH} <what> {DO} <things> have")
def _quality(what: Any, things: Selection) -> Query:
    return Quality(things, what)


@rule("question", f"{WHICH} <what>")
def _quality_of_that(what: Any) -> Query:
    return _quality(what, Previous())


@rule(
    "question",
    f"what [all] [{DO}] {WE} [have] [just] {SEE}",
    f"[{TELL}|write] [a|an|the] [quick|short|brief] (summary|overview|recap|rundown|tour) [of (what {WE} [have] {SEE}|everything [{WE} {SEE}]|{HOME}|the video)]",
)
@rule(
    "question",
    f"(summarise|summarize|describe|sum up|recap|tell me about) [what {WE} [have] {SEE}|everything [{WE} [have] {SEE}]|{HOME}|the video]",
    "what happened",
    f"what {BE} in {HOME}",
    f"what {BE} [there]",
)
def _summary() -> Query:
    return Summary()


@rule(
    "question",
    "(summarise|summarize|describe|tell me about) <places>",
    f"what ({DO} <places> look|{BE} <places>) like",
    f"[{TELL}] [a] (summary|overview|description) of <places>",
)
def _summary_of(places: Selection) -> Query:
    return Summary(place=places)


@rule("question", f"({WHICH}|which {BE}|{TELL}) [all] [{KINDS}] <subject>", f"(in|to) {WHICH} <subject>")
def _which(subject: Selection, context: Context) -> Query:
    is_open = isinstance(subject, Objects) and subject.noun != ANYTHING and subject.noun not in context.nouns
    if is_open and not subject.is_plural:
        # "What is the title of the book?" selects no titles.
        raise QueryError("it asks for a detail")
    return Which(subject)


@rule("question", f"(what [else|all]|{WHICH} one) {THERE} <conditions> {THERE}")
def _what(conditions: Condition) -> Query:
    return Which(narrowed(Objects(is_plural=True), conditions))


@rule("question", f"who {THERE} [<conditions>]")
def _who(conditions: Condition | None = None) -> Query:
    return Which(_subject(Objects("person", is_plural=True), conditions))


@rule("question", f"what {DO} <places> {OWN} [in it]", f"[{TELL}] [the] (contents|inventory) of <places>")
def _contents(places: Selection) -> Query:
    return _what(Related("in", places))


@rule("question", f"(what|{WHICH} <nominal>) {BE} <thing> [sitting|standing|lying|resting] <relation>")
def _bearer(thing: Selection, relation: Relation, nominal: Selection | None = None) -> Query:
    return Which(narrowed(nominal or Objects(), having(thing, relation)))


@rule(
    "question",
    f"{WHICH} [{KINDS}] (room|place) {BE} (this|it|{WE} [standing|currently] in [now])",
    f"where {BE} {WE} [[right] now]",
)
def _where_am_i() -> Query:
    return Which(Places(HERE))


@rule("question", f"{WHICH} [{KINDS}] (room|place) {BE} <place>")
def _kind_of_room(place: Selection) -> Query:
    return Which(place)


@rule("question", f"where {DO} {WE} (go|been|walk)", f"{WHICH} (room|rooms|place|places) {BE} {WE} in")
def _where_was_i() -> Query:
    return Which(Places())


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


@rule("question", f"{BE} there <subject> (in|for) (each|every) <place=place_nominal>")
def _in_every(subject: Selection, place: Selection) -> Query:
    return Holds(place, having(subject), every=True)


@rule("question", f"{BE} <first=thing> and <second=thing> in the same (room|place)")
def _together(first: Selection, second: Selection) -> Query:
    return Holds(first, Related("in", Places(where=(having(second),))))


@rule("question", f"{BE} <first=thing> and <second=thing> <relation> (each other|one another)")
def _mutual(first: Selection, second: Selection, relation: Relation) -> Query:
    return Holds(first, Related(relation, second))


@rule("question", f"({BE} there|{DO} {WE} ({SEE}|{OWN})|{BE}) [both] <first=thing> and <second=thing> {THERE}")
def _both(first: Selection, second: Selection) -> Query:
    if isinstance(second, Objects) and any(isinstance(one, Related) and one.relation == "in" for one in second.where):
        first = _sharing_place(first, second)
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
        subject = _subject(some, said)
    return Exists(narrowed(subject, Related("in", place)) if place else subject)


@rule(
    "question",
    f"({BE}|{DO}) <some=things> [get|got|been] <said=conditions>",
    f"({BE}|{DO}) <some=place> <said=place_conditions>",
)
def _holds(some: Selection, said: Condition) -> Query:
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
    f"(am i|are we|are you) in <place>",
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
    return Exists(_subject(subject, said))


@rule("question", f"(if|whether) <some=things> {BE} <said=conditions>")
def _whether(some: Selection, said: Condition) -> Query:
    return _holds(some, said)


def without_like(selection: Selection, condition: Condition) -> Selection:
    """Less its conditions of the same sort, which this one is to replace."""
    if isinstance(selection, Either):
        return Either(tuple(without_like(part, condition) for part in selection.parts))
    assert isinstance(selection, Objects | Places | Previous)
    return replace(selection, where=tuple(one for one in selection.where if _sort(one) != _sort(condition)))


def _sort(condition: Condition) -> object:
    inner = condition.condition if isinstance(condition, Not) else condition
    return (Related, is_of_places(inner.to)) if isinstance(inner, Related) else type(inner)


def _sharing_place(selection: Selection, other: Selection) -> Selection:
    """In "more chairs than tables in the kitchen" both are there."""
    places = [one for one in getattr(other, "where", ()) if _sort(one) == (Related, True)]
    return narrowed(selection, *places) if places and without_like(selection, places[0]) == selection else selection
