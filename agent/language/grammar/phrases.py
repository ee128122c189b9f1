"""Noun phrases: "the two red chairs next to the desk", "the kitchen with two fridges", "it"."""

from dataclasses import replace

from ..records import QueryError
from ..selections import (
    ANYTHING,
    ANYWHERE,
    HERE,
    Among,
    AnyOf,
    Camera,
    Condition,
    Distance,
    Either,
    Looks,
    Not,
    Objects,
    Places,
    Previous,
    Related,
    Seen,
    Selection,
    Size,
    Status,
    Top,
    is_of_places,
    narrowed,
)  # fmt: skip
from .words import HOME, THE, Context, rule, table

ARTICLE = f"[all [of]|any of|some of|one of|each of|both [of]] [{THE}|a|an|any|some|every|each|either|another] [different|distinct|unique|separate|individual|total]"
OTHER = Not(Among(Previous(is_plural=True)))
JOIN = "(, and|, or|and|or|,)"

table("head", {
    "(object|thing|item)": Objects(), "(objects|things|items|stuff|everything|anything|something)": Objects(is_plural=True),
    "(someone|somebody|anyone|anybody)": Objects("person"),
})  # fmt: skip


@rule("head", "(anything|something|everything) else")
def _else() -> Objects:
    return Objects(where=(OTHER,), is_plural=True)


@rule("head", "[(pair|pairs|piece|pieces|item|items) of] <noun>")
def _noun(noun: Objects) -> Objects:
    return noun


@rule("head", "<head=kind> [number|no|id] <number>")
def _by_id(head: Objects, number: int) -> Objects:
    return replace(head, id=number)


@rule("kind", "<noun>", "object")
def _kind(noun: Objects | None = None) -> Objects:
    if noun and noun.is_plural:
        raise QueryError("an id follows a singular")
    return noun or Objects()


@rule("head", "one", "<plural=ones>")
def _one(context: Context, plural: bool = False) -> Objects:
    """ "The white one" is of the kind that was last asked about."""
    if (last := context.latest(Objects)) is None or is_of_places(getattr(context.last, "of", last)):
        raise QueryError("no kind of thing has been named")
    return Objects(last.noun, is_plural=plural)


table("ones", {"ones": True})
table("place_head", {"(room|rooms|place|places|location|locations|space)": Places()})


@rule("place_head", "<room>")
def _room(room: Places) -> Places:
    return room


@rule("place_head", "(place|room) [number|no] <number>")
def _numbered(number: int) -> Places:
    return Places(f"place {number}")


@rule("place_head", "(one|ones)")
def _one_place(context: Context) -> Places:
    if (last := context.latest(Places)) is None:
        raise QueryError("no kind of place has been named")
    return Places(ANYWHERE if last.name == HERE or last.name.startswith("place ") else last.name)


table("superlative", {
    "(biggest|largest)": Top(Size()), "(smallest|tiniest)": Top(Size(), "least"), "tallest": Top(Size("height")),
    "shortest": Top(Size("height"), "least"), "longest": Top(Size("length")), "widest": Top(Size("width")),
    "narrowest": Top(Size("width"), "least"), "highest": Top(Size("elevation")),
    "lowest": Top(Size("elevation"), "least"), "(nearest|closest)": Top(Distance(Camera(), "closest points"), "least"),
    "(farthest|furthest)": Top(Distance(Camera(), "closest points")), "first": Top(Seen("first"), "least"),
    "(last|latest|most recent)": Top(Seen("last")), "most visited": Top(Seen("times")),
})  # fmt: skip
table("adjective", {
    "(big|large|bigger|larger)": Top(Size()), "(small|little|smaller)": Top(Size(), "least"),
    "(tall|taller)": Top(Size("height")), "(long|longer)": Top(Size("length")), "(missing|removed)": Status("gone"),
    "new": Status("new"), "moved": Status("moved"), "remaining": Status("present"),
})  # fmt: skip


@rule("adjective", "<quality> [or <other=quality>] [coloured|colored]")
def _looks(quality: str, other: str | None = None) -> Condition:
    return AnyOf((Looks(quality), Looks(other))) if other else Looks(quality)


@rule("adjective", "non <quality>")
def _looks_not(quality: str) -> Condition:
    return Not(Looks(quality))


@rule("adjective", "[<ordinal>] <superlative>")
def _superlative(superlative: Top, ordinal: int = 1) -> Top:
    return replace(superlative, rank=ordinal)


@rule("adjective", "<ordinal>")
def _in_order(ordinal: int) -> Top:
    return Top(Seen("first"), "least", ordinal)


@rule("adjective", "other")
def _other() -> Condition:
    return OTHER


@rule("nominal", "<head>")
@rule("place_nominal", "<head=place_head>")
def _bare(head: Selection) -> Selection:
    return head


@rule("nominal", "<adjective> <nominal>")
@rule("place_nominal", "<adjective> <nominal=place_nominal>")
def _modified(adjective: Condition, nominal: Objects | Places, context: Context) -> Selection:
    if adjective == OTHER and isinstance(nominal, Places):
        last = context.latest(Places)
        is_one = last and last.name == nominal.name and last.where and last is not getattr(context.last, "of", None)
        adjective = Not(Among(last if is_one else Previous(as_places=True)))
    if isinstance(adjective, Top) and isinstance(nominal, Objects) and nominal.is_plural and nominal.noun != ANYTHING:
        raise QueryError("it doesn't say how many of them")
    return replace(nominal, where=(adjective, *nominal.where))


@rule("nominal", "<room> ['s] <nominal>")
def _of_a_room(room: Places, nominal: Objects) -> Selection:
    return narrowed(nominal, Related("in", room))


table(
    "thing", {"(it|(that|this) [one|thing]|its)": Previous(), "(them|they|those|these|their)": Previous(is_plural=True)}
)
table("place", {
    "(here|(this|the current|my current|the same) (room|place|space|area)|the room (i am|we are|you are) in)": Places(HERE),
    "(there|(that|those) (room|rooms|place|places))": Previous(as_places=True), HOME: Places(),
    "the room": Places(HERE),
})  # fmt: skip


@rule("thing", f"{ARTICLE} <nominal> [<conditions>]", "(all|both|any|each) of <nominal=pronoun>")
@rule("place", f"{ARTICLE} <nominal=place_nominal> [<conditions=place_conditions>]")
def _phrase(nominal: Objects | Places, conditions: Condition | None = None) -> Selection:
    return nominal if conditions is None else narrowed(nominal, conditions)


table("pronoun", {"(them|those|these)": Previous(is_plural=True)})


@rule("thing", f"{ARTICLE} <nominal> (to|from) <target>")
def _nearest_to(nominal: Objects, target: Selection | Camera) -> Selection:
    """ "The nearest chair to the door"."""
    aimed = nominal.rewritten(lambda one: target if isinstance(one, Camera) else None)
    if not any(isinstance(one, Camera) for one in nominal.walk()):
        raise QueryError("nothing is measured")
    return aimed


@rule("thing", f"{THE} <number> <nominal> [<conditions>]")
def _so_many(number: int, nominal: Objects, conditions: Condition | None = None) -> Selection:
    """ "The two fridges" are the fridges. The answer says how many it knows."""
    return _phrase(nominal, conditions)


@rule("place", f"{THE} <number> <nominal=place_nominal>")
def _so_many_places(number: int, nominal: Places) -> Selection:
    return nominal


@rule("things", "<first=thing>", f"<first=thing> {JOIN} <rest=things>")
@rule("places", "<first=place>", f"<first=place> {JOIN} [in] <rest=places>")
def _either(first: Selection, rest: Selection | None = None) -> Selection:
    if rest is None:
        return first
    others = rest.parts if isinstance(rest, Either) else (rest,)
    if isinstance(first, Objects) and not first.where and isinstance(last := others[-1], Objects):
        # In "chairs and stools in the kitchen" both are there.
        shared = [one for one in last.where if not isinstance(one, Looks | Top)]
        first = narrowed(first, *shared) if first.is_plural else first
    return Either((first, *others))


@rule("any", "<one=thing>", "<one=place>")
@rule("some", "<one=things>", "<one=places>")
def _any(one: Selection) -> Selection:
    return one


table("target", {"(me|us|you|here|where (i am|we are|you are) [standing]|the camera|the robot|my position)": Camera()})


@rule("target", "<any>")
def _target(any: Selection) -> Selection:
    return any


@rule("choices", "<first=any> (, or|or|, and|and|,) <second=any>", f"<first=any> {JOIN} <rest=choices>")
def _choices(
    first: Selection, second: Selection | None = None, rest: tuple[Selection, ...] = ()
) -> tuple[Selection, ...]:
    return (first, second) if second else (first, *rest)
