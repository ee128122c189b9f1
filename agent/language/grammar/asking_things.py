"""Questions about which things there are, which comes first by a measure, and what they are like."""

from typing import Any

from ..queries import (
    Group,
    Measured,
    Quality,
    Query,
    Rank,
    Several,
    Summary,
    Where,
    Which,
)
from ..records import QueryError
from ..selections import (
    ANYTHING,
    HERE,
    AllOf,
    Among,
    Condition,
    Distance,
    Either,
    KindIn,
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
    Top,
    having,
    narrowed,
)  # fmt: skip
from .subjects import with_said
from .words import (
    BE,
    DO,
    HOME,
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


@rule(
    "question",
    f"(what|{WHICH} <things>) {DO} <places> (have in common|share|both have)",
    f"(what|{WHICH} <things>) {BE} in (both|all) <places>",
)
def _in_common(places: Selection, things: Selection | None = None) -> Query:
    return Which(narrowed(things or Objects(is_plural=True), Related("in", places), KindIn(places)))


@rule("question", f"{WHICH} {KINDS} <subject> [{BE} (it|that|they|those|these)]")
def _which_kinds(subject: Selection) -> Query:
    if not (isinstance(subject, Objects) and subject.noun != ANYTHING):
        raise QueryError("it is a list like any other")
    return Group(subject, "kind")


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
    f"{WHICH} <what> {BE} <things=some> [made (of|from)]",
    f"[{TELL}] [the] <what> of <things=some>",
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
    f"[{TELL}|write] [a|an|the] [quick|short|brief] (summary|overview|recap|rundown|tour|inventory) [of (what {WE} [have] {SEE}|everything [{WE} {SEE}]|{HOME}|the video)]",
)
@rule(
    "question",
    f"(summarise|summarize|describe|sum up|recap|tell me about) [what {WE} [have] {SEE}|everything [{WE} [have] {SEE}]|{HOME}|the video]",
    "what (happened|is [been] going on)",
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


@rule(
    "question",
    f"({WHICH}|which {BE}|{TELL}) [all] [{KINDS}] <subject> [by [floor] (area|size)]",
    f"(in|to) {WHICH} <subject>",
)
def _which(subject: Selection, context: Context) -> Query:
    parts = subject.parts if isinstance(subject, Either) else (subject,)
    if any(
        isinstance(one, Objects)
        and not one.is_plural
        and one.noun not in context.nouns
        and one.noun != ANYTHING
        and one not in context.names.values()
        for one in parts
    ):
        # "What is the title of the book?" selects no titles.
        raise QueryError("it asks for a detail")
    return Which(subject)


@rule("question", f"(what [all]|{WHICH} one) {THERE} <conditions> {THERE}")
def _what(conditions: Condition) -> Query:
    match conditions:
        case AllOf((Related("in") as here, Not(Related("in", there)))):
            # No one thing is in two rooms, so "in this but not in that" is of kinds.
            conditions = AllOf((here, Not(KindIn(there))))
    return Which(narrowed(Objects(is_plural=True), conditions))


@rule("question", f"what else {THERE} <conditions> {THERE}")
def _what_else(conditions: Condition) -> Query:
    return Which(narrowed(Objects(is_plural=True), conditions, Not(Among(Previous(is_plural=True)))))


@rule(
    "question",
    "(describe|tell me [(everything|all|what) you know] about) <thing=known>",
    f"what {DO} <thing=known> look like",
)
def _about(thing: Selection) -> Query:
    return Several((Where(thing), Quality(Previous()), Measured(Previous(), Size())))


table(
    "end_of_video",
    {"(start|starts|begin|begins)": Top(Seen("first"), "least"), "(end|ends|finish|finishes)": Top(Seen("last"))},
)


@rule("question", f"(where|[in] {WHICH} (room|place)) {DO} (the video|{WE}) <end_of_video> [in|up]")
def _at_an_end(end_of_video: Top) -> Query:
    return Which(Places(where=(end_of_video,)))


@rule("question", f"{WHICH} [one] <said=ranking> (of|among|out of) <some>")
def _top_among(said: Top, some: Selection) -> Query:
    return Which(narrowed(some, said))


@rule("question", f"who {THERE} [<conditions>]")
def _who(conditions: Condition | None = None) -> Query:
    return Which(with_said(Objects("person", is_plural=True), conditions))


@rule("question", f"what {DO} <places> {OWN} [in it]", f"[{TELL}] [the] (contents|inventory) of <places>")
def _contents(places: Selection) -> Query:
    return _what(Related("in", places))


@rule("question", f"(what|{WHICH} <nominal>) {BE} <thing> [sitting|standing|lying|resting] <relation>")
def _bearer(thing: Selection, relation: Relation, nominal: Selection | None = None) -> Query:
    return Which(narrowed(nominal or Objects(), having(thing, relation)))


@rule(
    "question",
    f"{WHICH} [{KINDS}] (room|place) ({BE} (this|it)|(am|are) {WE} [standing|currently] in [now])",
    f"where (am|are|is) {WE} [[right] now]",
)
def _where_am_i() -> Query:
    return Which(Places(HERE))


@rule("question", f"{WHICH} [{KINDS}] (room|place) {BE} <place>")
def _kind_of_room(place: Selection) -> Query:
    return Which(place)


@rule(
    "question", f"where ({DO} {WE} (go|been|walk)|(was|were) {WE})", f"{WHICH} (room|rooms|place|places) {BE} {WE} in"
)
def _where_was_i() -> Query:
    return Which(Places())
