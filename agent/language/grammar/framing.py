"""What frames a question: its place, unit and point of view, and fragments that lean on the question before."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..nouns import ACTORS
from ..queries import (
    Choice,
    Difference,
    Direction,
    Holds,
    Measured,
    Order,
    Query,
    Rank,
    Route,
    Several,
    Turns,
    When,
    Where,
    Which,
)
from ..records import QueryError, Record
from ..selections import (
    SURFACES,
    Camera,
    Condition,
    Distance,
    Number,
    Objects,
    Places,
    Previous,
    Related,
    Seen,
    Selection,
    is_of_places,
    narrowed,
    without_like,
)
from .asking_time import event_of
from .words import BE, DO, HOME, SEE, WE, Context, rule, table

table("when_word", {"when": True})

Frame = Callable[[Query], Query]
STAND = "(standing|stand|sitting|sit|starting|start|beginning|begin) (at|by|beside|next to|near|in front of|from|on)"
FACE = "(facing|face|(looking|look) (at|towards|toward)) [towards|toward]"


@rule("frame", f"(in|inside|within|throughout|across) {HOME}")
def _everywhere() -> Frame:
    return lambda query: query


@rule("frame", "(in|inside|within) <places>", "here")
def _in(places: Selection | None = None) -> Frame:
    def framed(query: Query) -> Query:
        if query.place:
            raise QueryError("it has a place already")
        return replace(query, place=places or Places("here"))

    return framed


@rule("frame", "<exception>")
def _except(exception: Condition) -> Frame:
    def framed(query: Query) -> Query:
        if not isinstance(of := getattr(query, "of", None), Selection):
            raise QueryError("it selects nothing")
        return replace(query, of=narrowed(of, exception))

    return framed


@rule("frame", "[measured|expressed|given|answer] in [square|sq] (<unit>|<unit=time_unit>)", "in <unit> squared")
def _in_unit(unit: Any) -> Frame:
    def framed(query: Query) -> Query:
        if not isinstance(query, Measured | Difference):
            raise QueryError("it measures nothing")
        return replace(query, unit=unit)

    return framed


@rule(
    "frame",
    "[measuring|measured|measure] (from|between|at|to) [the|their] (closest|nearest) (point|points|edge|edges|sides) [(of|on) (each|both|the) [object|objects|thing|things]]",
    "(edge to edge|at (the|their) closest)",
)
def _closest_points() -> Frame:
    return _between("closest points")


@rule(
    "frame",
    "[measuring|measured|measure] (from|between) [the|their] (centres|centers)",
    "[from] (centre|center) to (centre|center)",
)
def _centres() -> Frame:
    return _between("centres")


def _between(between: Any) -> Frame:
    def framed(query: Query) -> Query:
        if not any(isinstance(one, Distance) for one in query.walk()):
            raise QueryError("it measures no distance")
        return query.rewritten(lambda one: replace(one, between=between) if isinstance(one, Distance) else None)

    return framed


@rule(
    "frame",
    f"[if|when|suppose|imagine] [{WE} [{BE}] [a robot]] {STAND} <standing=thing> [[and] {FACE} <facing=thing>]",
    f"[if|when] {WE} {BE} (at|by) <standing=thing> [[and] {FACE} <facing=thing>]",
)
@rule(
    "frame",
    f"from <standing=thing> [and] {FACE} <facing=thing>",
    f"[if|when] [{WE} [{BE}]] {FACE} <facing=thing> [from <standing=thing>]",
)
def _viewpoint(standing: Selection | None = None, facing: Selection | None = None) -> Frame:
    def framed(query: Query) -> Query:
        if isinstance(query, Where):
            query = Direction(query.of, place=query.place)
        if isinstance(query, Route) and facing:
            query = Turns(("?", query.of), place=query.place)
        if isinstance(query, Direction | Turns):
            return replace(query, standing=standing or query.standing, facing=query.facing or facing)
        if facing or standing is None or not any(isinstance(one, Camera) for one in query.walk()):
            raise QueryError("it has no point of view")
        return query.rewritten(lambda one: standing if isinstance(one, Camera) else None)

    return framed


@rule("frames", "<frame>", "<frame> <rest=frames>")
def _frames(frame: Frame, rest: Frame | None = None) -> Frame:
    return frame if rest is None else lambda query: rest(frame(query))


@rule(
    "sentence",
    "[and|but] <question>",
    "[and|but] <before=frames> <question>",
    "[and|but] [<before=frames>] <question> [<after=frames>]",
)
@rule(
    "late_sentence",
    "[and|but] [<before=frames>] <question=happening> <after=frames>",
    "[and|but] [<before=frames>] <question=late_question>",
)
def _framed(question: Query, before: Frame | None = None, after: Frame | None = None) -> Query:
    for frame in filter(None, (before, after)):
        question = frame(question)
    if any(map(_is_doing, question.walk())):
        raise QueryError("boxes don't tell what people do")
    on_surfaces = {id(one.to) for one in question.walk() if isinstance(one, Related) and one.relation == "on"}
    if any(isinstance(one, Objects) and one.noun in SURFACES and id(one) not in on_surfaces for one in question.walk()):
        raise QueryError("walls and floors are no objects")
    return question


@rule("happening", f"(when|[at] what (time|point)) ({DO} {WE} {SEE}|{DO}|{BE}) <text>")
def _happening(text: str) -> Query:
    """An event can be narrowed to a place. In one that is quoted, a place is part of the description."""
    if text.startswith("this happen"):
        raise QueryError("the place is part of its description")
    return When(event_of(text))


def _is_doing(part: Record) -> bool:
    """Whether it has someone on, in or with a thing."""
    subject, said = (part.of, (part.condition,)) if isinstance(part, Holds) else (part, getattr(part, "where", ()))
    inner = [one for own in said for one in own.walk()]
    return getattr(subject, "noun", None) in ACTORS and any(
        isinstance(one, Number) or (isinstance(one, Related) and one.relation in ("on", "inside", "under"))
        for one in inner[:2]
    )


@rule("sentence", f"(where and when|when and where) ({DO} {WE} [<which>] {SEE} <some>|{BE} <some> [<which>] seen)")
def _where_and_when(some: Selection, which: Any = "last") -> Query:
    return Several((Where(some, which), When(some, which)))


@rule(
    "follow_up",
    "[and|but] [(what|how) about|same [question] for] [the ones] (<said=condition>|<said=place_condition>)",
    "(and|but|[and] (what|how) about) <said=conditions>",
)
def _said_instead(said: Condition, context: Context) -> Query:
    """ "And in the white one?" """
    last = _last(context)
    of = getattr(last, "of", None)
    if isinstance(said, Related) and is_of_places(said.to) and (last.place or not isinstance(of, Selection)):
        return replace(last, place=said.to)
    if isinstance(last, Holds):
        return replace(last, condition=said)
    if not isinstance(of, Selection) or isinstance(last, Choice):
        raise QueryError("the last question selected nothing")
    return replace(last, of=narrowed(without_like(of, said), said))


@rule("follow_up", "(and|but|[and] (what|how) about|same [question] for) [for|of] <some>", "<some=known>")
def _named_instead(some: Selection, context: Context) -> Query:
    """ "And tables?" keeps what was said of the chairs' place, and "the bathroom?" keeps the chairs."""
    last = _last(context)
    of = getattr(last, "of", None)
    if is_of_places(some) and not (of and is_of_places(of)) and not isinstance(last, Where | When | Route):
        return _said_instead(Related("in", some), context)
    if isinstance(of, Objects) and of.noun == "object" and of.where and isinstance(last, Which):
        return _first_swapped(last, of.where, some)
    if of and is_of_places(of) and not is_of_places(some) and context.latest(Objects):
        return _first_swapped(last, (of,), some)
    if not isinstance(of, Selection):
        raise QueryError("the last question selected nothing")
    kept = [one for one in getattr(of, "where", ()) if isinstance(one, Related) and not is_of_places(some)]
    return replace(last, of=narrowed(some, *(one for one in kept if without_like(some, one) == some)))


@rule("known", "<some>")
def _known(some: Selection, context: Context) -> Selection:
    if any(isinstance(one, Objects) and one.noun not in context.nouns for one in some.walk()):
        raise QueryError("it may be no noun at all")
    return some


@rule("follow_up", "[and] (where|<when=when_word>)")
def _where_or_when(context: Context, when: bool = False) -> Query:
    _last(context)
    return When(Previous()) if when else Where(Previous())


@rule("follow_up", "[and] which (one|ones)", "[and] (list|name|show) them")
def _which_ones(context: Context) -> Query:
    _last(context)
    return Which(Previous(is_plural=True))


@rule("follow_up", f"[and] which [one] (came|was|{DO} {WE} {SEE}) <end>")
def _which_first(end: Any, context: Context) -> Query:
    if not isinstance(last := _last(context), Order):
        raise QueryError("no two things have been named")
    return Rank((last.of, last.than), Seen("first"), end, place=last.place, time=last.time)


@rule("follow_up", "[and] <frames>")
def _reframed(frames: Frame, context: Context) -> Query:
    return frames(_last(context))


@rule("follow_up", "[and] [(what|how) about]")
def _same(context: Context) -> Query:
    """All that it said was another time."""
    return _last(context)


def _last(context: Context) -> Query:
    if context.last is None:
        raise QueryError("there was no question before")
    return context.last


def _first_swapped(query: Query, within: tuple[Record, ...], new: Selection) -> Query:
    old = next((one for own in within for one in own.walk() if isinstance(one, Objects)), None)
    return query.rewritten(lambda one: new if one is old else None)
