"""Questions about where things are, how large and how far, and the way to them."""

from typing import Any

from ..queries import Direction, Measured, Query, Route, Side, Turns, Where, Whether, Which
from ..records import QueryError
from ..selections import Camera, Distance, Either, Objects, Places, Selection, Size, having, narrowed
from .words import BE, DO, SEE, SHOW, SITS, TELL, THE, WE, rule, table

WHERE = "(where|whereabouts|where about)"
LEFT = f"({SEE}|leave|left|put|keep|place|placed|drop|dropped|set|store)"
GO = "(get|go|walk|drive|navigate|move|head) [back]"
MY = "[to|on|at] [my|your|our|the]"

table("which", {"first": "first", "(last|most recently)": "last"})


@rule(
    "question",
    f"[in] (which|what) <place=place_nominal> ({BE} <things> [{SITS}|seen] [in]|{DO} {WE} {LEFT} <things> [in]|{BE} there <things> [in])",
)
def _which_room(place: Places, things: Selection) -> Query:
    if place == Places() and isinstance(things, Objects) and not things.is_plural:
        return Where(things)
    return Which(narrowed(place, having(things)))


@rule(
    "question",
    f"{WHERE} {BE} <some> [<which>] [{SITS}|seen|spotted|at] [now|right now]",
    f"{WHERE} {DO} {WE} [<which>] {LEFT} <some> [<which>]",
)
@rule(
    "question",
    f"{WHERE} {WE} [<which>] {LEFT} <some>",
    f"{WHERE} <some> ({BE} [{SITS}]|went)",
    f"{WHERE} [{DO}] <some> [gone|go|end up|{SITS}]",
    f"{WHERE} {DO} <some> <which> {SHOW}",
)
@rule(
    "question",
    f"(find [me]|locate|show me|point (me to|out)|look for|search for|i (can not|could not) find|i am looking for|i need|[{TELL}] the (location|position|locations|positions) of) <some>",
)
@rule(
    "question",
    f"{WE} [have] (lost|misplaced|can not find|am looking for) <some> [. ({WHERE} <text>|{DO} you {SEE} (it|them)|any idea <text>)]",
)
def _where(some: Selection, which: Any = None, text: str = "it") -> Query:
    if {"it", "them", "they", "is", "are"}.isdisjoint(text.split()):
        raise QueryError("the second sentence is about something else")
    is_many = isinstance(some, Either) or getattr(some, "is_plural", False)
    return Where(some, which or ("each" if is_many else "last"))


@rule("question", f"{WHERE} [else] {BE} there <things>")
def _wherever(things: Selection) -> Query:
    return Where(things, "each")


@rule(
    "question",
    f"((can|could) {WE} {GO}|{BE} there a (way|route|path)) [from <start=target>] to <any> [from <start=target>]",
)
def _is_there_a_way(any: Selection, start: Selection | Camera | None = None) -> Query:
    return Whether(Route(any, start or Camera()))


@rule("question", f"{WHERE} (can|could) {WE} sit [down]")
def _seats() -> Query:
    return Where(Objects("seat", is_plural=True), "each")


table("dimension", {
    "height": Size("height"), "length": Size("length"), "width": Size("width"), "depth": Size("depth"),
    "[total|combined|overall] (size|sizes|dimensions|measurements)": Size(),
    "[total|combined|overall] [floor|surface] (area|space|square footage)": Size("area"),
    "[length of the] (longest|largest|biggest|greatest) (dimension|side|edge) [length width or height]": Size("longest"),
})  # fmt: skip
table(
    "side", {"(small|spacious)": Size(), "(high up|(high|far) (off|above|from) the (floor|ground))": Size("elevation")}
)


@rule(
    "question",
    f"how <size=side> {BE} <some>",
    f"[{TELL}] [the] <size=dimension> of <some>",
    f"what <size=dimension> {BE} <some>",
)
@rule(
    "question",
    f"[{TELL}] <some> ['s] <size=dimension>",
    f"how much <size=dimension> ({DO} <some> (have|cover|take up)|{BE} [there in] <some>)",
)
@rule("question", f"how many <unit> <size=side> {BE} <some>", f"how <size=side> <some> {BE}")
def _size(size: Size, some: Selection, unit: Any = None) -> Query:
    return Measured(some, size, unit)


@rule("question", f"how (high|far) {BE} <thing> (off|above|from) the (floor|ground)")
def _elevation(thing: Selection) -> Query:
    return Measured(thing, Size("elevation"))


@rule("question", f"how many (square|sq) <unit> ({BE}|{DO}) <some> [have|cover]")
def _area(unit: Any, some: Selection) -> Query:
    return Measured(some, Size("area"), unit)


HOW_FAR = "(how (far|close|near)|how many <unit>) [away|apart]"
DISTANCE = f"[{TELL}] [the] [direct|straight line|shortest] distance"


@rule(
    "question",
    f"{HOW_FAR} {BE} [it] [from] <first=target> [away] (from|to|and) <second=target> [apart|away|from each other]",
    f"{HOW_FAR} {BE} (it to|{WE} (from|to)) <first=target>",
)
@rule(
    "question",
    f"{HOW_FAR} ({BE}|to) <first=target> [away|apart|from each other]",
    f"({DISTANCE}|{HOW_FAR} [{BE} (it|there)]) (between|from|of) <first=target> (and|to|from) <second=target>",
    f"{DISTANCE} to <first=target>",
)
@rule(
    "question",
    f"{HOW_FAR} <first=target> {BE} [from <second=target>]",
    f"{HOW_FAR} (from|to) <second=target> {BE} <first=target>",
)
def _distance(first: Selection | Camera, second: Selection | Camera | None = None, unit: Any = None) -> Query:
    if isinstance(first, Camera):
        first, second = second or first, first
    if not isinstance(first, Selection):
        raise QueryError("nothing is measured")
    is_pair = second is None and getattr(first, "is_plural", False)
    return Measured(first, Distance(first if is_pair else second or Camera()), unit)


@rule(
    "question",
    f"([{TELL}] the (gap|clearance|space)|how (much (space|room)|(big|wide) {BE} the gap) [{BE} there]) between <first=thing> and <second=thing>",
)
def _gap(first: Selection, second: Selection) -> Query:
    return Measured(first, Distance(second, "closest points"))


@rule(
    "question",
    f"(how ({DO} {WE}|to) {GO}|[{TELL}] [the|a] [best|shortest|quickest] (way|route|path|directions)|(take|lead|guide|bring) (me|us)|navigate|go|(which|what) way [{BE} it|{DO} {WE} go]) [from <start=target>] to [get to] <any> [from <start=target>]",
)
@rule("question", f"how {DO} {WE} reach <any> [from <start=target>]", f"where {DO} {WE} stand to (see|reach) <any>")
def _route(any: Selection, start: Selection | Camera | None = None) -> Query:
    return Route(any, start or Camera())


table("direction", {
    "(front|forward|ahead) left": "front-left", "(front|forward|ahead) right": "front-right",
    "(back|rear|behind) left": "back-left", "(back|rear|behind) right": "back-right", "left [side|hand side]": "left",
    "right [side|hand side]": "right", "(back|rear|behind [me|us|you])": "back",
    "(front|[straight] ahead [of (me|us|you)]|in front [of (me|us|you)])": "front",
})  # fmt: skip


@rule("directions", f"{MY} <direction> [(or|, or|,) <rest=directions>]")
def _directions(direction: Side, rest: tuple[Side, ...] = ()) -> tuple[Side, ...]:
    return direction, *rest


@rule(
    "question",
    f"({BE}|{DO}) <thing> [be] <directions> [of (me|us|you)]",
    f"(which|what) (way|direction|side) {BE} <thing> [in|on] [from (me|here)]",
)
@rule(
    "question",
    f"where {BE} <thing> (relative to|from) (me|us|you|here)",
    f"(in|on) (which|what) (direction|side) {BE} <thing>",
)
def _direction(thing: Selection, directions: tuple[Side, ...] = ()) -> Query:
    return Direction(thing, choices=directions)


@rule(
    "question",
    f"{BE} <thing> <directions> of <other=thing>",
    f"(where|[on] (which|what) side) {BE} <thing> (relative to|in relation to|compared to|of) <other=thing>",
)
@rule("question", f"[on] (which|what) side of <other=thing> {BE} <thing> [on]")
def _side_of(thing: Selection, other: Selection, directions: tuple[Side, ...] = ("left", "right")) -> Query:
    if not {"left", "right"}.issuperset(directions) and len(directions) < 2:
        raise QueryError("in front of and behind are relations")
    return Direction(thing, facing=other, choices=directions)


@rule(
    "question",
    f"(which (way|direction)|how) {DO} {WE} [have to|need to] turn (to ({GO} to|reach|face|see)|for) <stops>",
)
def _turns(stops: tuple[Selection, ...]) -> Query:
    return Turns(tuple(step for stop in stops for step in ("?", stop)))


@rule("stops", "<thing> [(and then|then|and|,) [to] <rest=stops>]")
def _stops(thing: Selection, rest: tuple[Selection, ...] = ()) -> tuple[Selection, ...]:
    return thing, *rest


table("step", {"___": "?", "turn left": "left", "turn right": "right", "turn (back|around|round)": "back"})


@rule(
    "step",
    f"{GO} [forward|forwards|straight [on|ahead]|ahead] (until [{WE} (reach|pass)|reaching|passing [by]]|to|towards|past) <thing> [[{BE}] on {THE} (left|right)]",
)
def _walk(thing: Selection) -> Selection:
    return thing
