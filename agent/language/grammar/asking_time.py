"""Questions about when and in what order, about changes, and about causes."""

import re
from typing import Any

from ..queries import (
    Appearances,
    BeenHere,
    Changes,
    Elsewhere,
    Measured,
    Next,
    Order,
    Query,
    Rank,
    Unusual,
    When,
    Whether,
    Why,
)  # fmt: skip
from ..records import QueryError
from ..selections import Event, Places, Seen, Selection
from .words import BE, DO, ENTER, SEE, SHOW, TELL, THAT, WE, rule, table

WHEN = "(when|[at] what (time|point|moment)|(during|in|at) (which|what) (part|period|span|second|seconds))"
HAPPEN = f"({SHOW}|come|came|comes|happen|happens|happened)"
THING = "(something|(a|an|the|some) [odd|strange|unusual|small|new] (thing|object|item))"
BRIEFLY = "[briefly|for a (moment|second|while)|suddenly]"
BESIDE = "(beside|near|nearest [to]|next to|by|close to|closest to|around|at|in front of)"
ODD = "(unusual|strange|odd|weird|surprising|unexpected|suspicious|out of (place|the ordinary))"
SINCE = f"[since (last time|the last (time|visit)|my last visit|before|earlier|the first (time|visit)|{WE} (was|were) [last] (here|there)|{WE} left)|from (before|last time)|between [the] [two] visits|now]"
ORDER = "[correct|right|chronological] (order|sequence)"
TIMES = "how (many times|often)"
IN = f"({BE} {WE} [in|inside]|{DO} {WE} ({ENTER}|{SEE}))"

table("change", {
    "(changed|change|different)": None, "(moved|move)": "moved", "(new|added|appeared)": "new",
    "(gone [missing]|go missing|missing|removed|taken [away]|stolen|disappeared|disappear|vanished)": "gone",
})  # fmt: skip
table(
    "sooner",
    {
        "(before|earlier than|prior to|ahead of|sooner than)": "before",
        "(after|later than)": "after",
        "(before or after|after or before)": "before or after",
    },
)
table("end", {"(first|earlier|earliest|sooner)": "least", "(last|later|latest)": "most"})
table("again", {"(again|[for] (a|the) second time)": "again"})
table("time_unit", {"(seconds|secs)": "s", "(minutes|mins)": "min", "hours": "h"})


@rule(
    "question",
    f"(what|which (things|objects|items)) [{DO}|{BE}|got] [been|get|got] <change> [(to|from) <places>] {SINCE}",
    f"[{TELL}] [the|all] (changes|differences) {SINCE}",
    f"what (changes|differences) ({DO} {WE} {SEE}|{BE} there)",
)
def _changes(change: Any = None, places: Selection | None = None) -> Query:
    return Changes(change, place=places)


@rule(
    "question",
    f"[({DO}|{BE}) [there]] (anything|something) [been|get|got] <change> [(to|from) <places>] {SINCE}",
    f"[{BE} there|{DO} {WE} {SEE}] any (changes|differences) {SINCE}",
)
def _any_changes(change: Any = None, places: Selection | None = None) -> Query:
    return Whether(Changes(change), place=places)


@rule(
    "question",
    f"what [{BE}] {ODD} [thing|things|event|events] [happen|happened|occurred|{DO} {WE} {SEE}]",
    "[list] [the] (surprises|anomalies)",
    "what surprised you",
)
def _unusual() -> Query:
    return Unusual()


@rule(
    "question",
    f"[{DO}|{BE} [there]|[{DO} {WE}] {SEE}] (anything|something) {ODD} [happen|happened|occur]",
    f"[{BE} there] any (surprises|anomalies)",
)
def _anything_unusual() -> Query:
    return Whether(Unusual())


@rule(
    "question",
    f"({DO}|{BE}) {WE} [already] [been|come|visited|visit|seen|see] (here|there|[in|to] this (room|place)) [before|already|earlier]",
)
@rule(
    "question",
    f"{DO} {WE} (recognise|recognize|know|remember) this (place|room)",
    f"{BE} this ((place|room) familiar|a (known|familiar) (place|room))",
    f"{WE} have been here before",
)
def _been_here() -> Query:
    return BeenHere()


@rule("question", f"{BE} this (a new (place|room)|(place|room) new [to you])")
def _is_new() -> Query:
    return BeenHere(is_new=True)


@rule(
    "question",
    f"{THING} {BRIEFLY} ({SHOW}|was) {BRIEFLY} {BESIDE} <thing> {BRIEFLY} [.] [so|and] where (else [<text>]|did <text> (also|again) [<more=text>])",
)
@rule(
    "question", f"where else ({DO}|{BE}) [{WE} {SEE}] {THING} [{THAT}] [{SHOW}|was] {BRIEFLY} {BESIDE} <thing> [{SHOW}]"
)
def _elsewhere(thing: Selection, text: str = "", more: str = "") -> Query:
    return Elsewhere(thing)


@rule(
    "question",
    f"({TELL}|give) the {ORDER} [of [the] (places|locations|spots)] (in which|where|that) <thing> {SHOW} [in|at]",
    f"in (what|which) {ORDER} ({DO}|{BE}) <thing> {SHOW}",
)
@rule(
    "question",
    f"which [of <text>] (is|shows|gives|represents|describes|matches|lists) the {ORDER} [of [the] (places|locations|spots)] (in which|where|that) <thing> {SHOW} [in|at]",
)
@rule(
    "question",
    f"(where|[in|at] (which|what) (places|locations|spots)) [else|all] ({DO}|{BE}) <thing> [been] {SHOW} [[and] in [what|which] {ORDER}]",
)
@rule(
    "question",
    f"({TELL}|give) [all|every|each] [the] (place|places|location|locations|spot|spots|time|times) [where|that|in which] <thing> {SHOW} [in order]",
)
def _appearances(thing: Selection, text: str = "") -> Query:
    return Appearances(thing)


@rule(
    "question",
    f"{TIMES} ({IN}|[{DO}|{BE}]) <some> [[been] {SHOW}|visited|entered]",
    f"how many visits [{BE} there|{DO} {WE} (make|made)] [to <some=places>]",
)
def _times(some: Selection | None = None) -> Query:
    return Measured(some or Places(), Seen("times"))


@rule(
    "question",
    f"([for] how (long|much time)|how many <time_unit>) ({IN}|{DO} {WE} (spend|spent|stay|stayed) (in|inside)|{DO} {WE} look at) <some> [for]",
    f"[for] how long {BE} <some> (visible|in view|seen)",
)
@rule(
    "question",
    f"(how long|how many <time_unit>) ({BE} the (video|clip|recording|footage)|{DO} {WE} (watch|watched|been watching))",
)
def _duration(some: Selection | None = None, time_unit: Any = None) -> Query:
    return Measured(some or Places(), Seen("duration"), time_unit)


@rule(
    "question", f"{WHEN} {DO} {WE} ((come|go|get|walk) back (to|into|in)|return to|reenter|re enter|revisit) <places>"
)
def _when_again(places: Selection) -> Query:
    return When(places, "again")


@rule("question", f"{WHEN} {DO} {WE} (leave|exit|(go|come|walk) out of) <places>")
def _when_left(places: Selection) -> Query:
    return When(places, "left")


@rule(
    "question",
    f"{WHEN} ({DO} {WE} [<which>] ({SEE}|{ENTER})|{BE} {WE} [<which>] (in|inside)) <some> [<which>|<which=again>|for the <which> time]",
    f"{WHEN} {WE} [<which>] ({SEE}|{ENTER}|{BE} in) <some>",
)
@rule(
    "question",
    f"{WHEN} ({BE}|{DO}) [there] <some> [<which>] [{SHOW}|visited|entered|in view] [<which>|<which=again>]",
    f"{WHEN} {BE} the <which> time [that] {WE} ({SEE}|{ENTER}|{BE} in) <some>",
)
def _when(some: Selection, which: Any = "first") -> Query:
    return When(some, which)


@rule(
    "question",
    f"what ({DO} {WE} {SEE}|{HAPPEN}) [just|right|immediately|next] <sooner> [seeing] <any>",
    f"(where {DO} {WE} go|(which|what) (room|place) ({HAPPEN}|{IN})) [just|right|next] <sooner> [leaving] <any=place>",
)
def _next(sooner: Any, any: Selection) -> Query:
    return Next(any, sooner)


@rule(
    "question",
    f"in (what|which) {ORDER} ({DO} {WE} ({SEE}|{ENTER}) <choices>|({DO}|{BE}) <choices> [first] {SHOW})",
    f"(put|sort|order|list|rank) <choices> (in [the] {ORDER}|by (time|when)) [<text>]",
)
@rule(
    "question",
    f"(what|which) ({BE}|will be) the [first [time]] ((appearance|viewing) {ORDER}|{ORDER} of [first] appearance) (of|for) [(the following|these) [categories|objects|things|items]] <choices>",
)
def _in_order(choices: tuple[Selection, ...], text: str = "") -> Query:
    return Rank(choices, Seen("first"), "order")


@rule(
    "question",
    f"in (what|which) {ORDER} {DO} {WE} ({SEE}|{ENTER}) <places>",
    f"(what|which) (route|path) {DO} {WE} (take|taken|walk)",
)
def _itinerary(places: Selection | None = None) -> Query:
    return Appearances(places or Places())


@rule("occasion", "[seeing] <one=any>", "<one=event>")
def _occasion(one: Selection | Event) -> Selection | Event:
    return one


@rule(
    "occasions",
    "<first=any> (, or|or|, and|and|,) (<rest=occasions>|<last=any>)",
    "<first=occasion> or <last=occasion>",
)
def _occasions(first: Any, rest: tuple[Any, ...] = (), last: Any = None) -> tuple[Any, ...]:
    return first, *(rest or (last,))


@rule(
    "question",
    f"(which|what) [one|of (these|them|the two)] ({DO} {WE} ({SEE}|{ENTER})|{HAPPEN}|was) <end> [.] <occasions>",
    f"(which|what) of <occasions> ({DO} {WE} {SEE}|{HAPPEN}) <end>",
    f"{DO} {WE} ({SEE}|{ENTER}) <occasions> <end>",
)
def _first(end: Any, occasions: tuple[Selection | Event, ...]) -> Query:
    return Rank(occasions, Seen("first"), end)


@rule(
    "question",
    f"({IN}|{BE}|{DO}) <first=any> [[first] {HAPPEN}|visited] <sooner> [{WE} ({SEE}|{ENTER}|{BE} in)|seeing] <second=any> [{SHOW}|was|did]",
)
@rule(
    "late_question",
    f"({IN}|{BE}|{DO}) <first=occasion> [[first] {HAPPEN}] <sooner> [{WE} {SEE}] <second=occasion> [{SHOW}|was|did]",
)
def _order(first: Selection | Event, sooner: Any, second: Selection | Event) -> Query:
    return Order(first, sooner, second)


@rule("event", "<text>")
def _event(text: str) -> Event:
    if re.match(r"(?:you|i|we) (?:see|saw)\b|(?:or|and)\b|.*\b(?:or|and|before|after)$", text):
        raise QueryError("that is no event")
    return Event((text,))


@rule(
    "late_question",
    f"{WHEN} ({DO} {WE} [first] {SEE}|{BE} the first time [that] {WE} {SEE}|{DO} this happen|{DO}|{BE} [there]) <text> [[first] {SHOW}|happen]",
)
@rule(
    "late_question",
    "(find|locate|show me|jump to) the (moment|part|time|span|segment|scene|bit) (when|where|in which|that) <text>",
)
def _when_event(text: str) -> Query:
    return When(event_of(text))


def event_of(text: str) -> Event:
    parts = re.split(r",? (and then|then|before|after|while|as|and) ", text, maxsplit=3)
    phrases, joints = parts[::2], set(parts[1::2])
    if len(phrases) == 1 or min(len(phrase.split()) for phrase in phrases) == 1 or joints == {"and"}:
        return Event((text,))
    return Event(
        tuple(phrases[::-1] if "after" in joints else phrases), "while" if joints & {"while", "as"} else "then"
    )


@rule(
    "late_question",
    f"(why ({DO}|{BE})|how come|what (caused|made|led to|causes|makes)|what {BE} the (reason|cause) [that|for|of|why]) <text>",
)
def _why(text: str) -> Query:
    return Why((text,))
