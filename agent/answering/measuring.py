"""How large, how far and for how long, in words and in the unit that was asked for."""

import math

from ...memory.places.estimates import RANGE_DEVIATIONS, Estimate
from ..answers import Answer
from ..graph.metric_maps import MetricMap
from ..graph.scale import ESTIMATED, MEASURED
from ..graph.sketches import Sketch
from ..language.nouns import counted
from ..language.phrasing import degree, listed
from ..language.queries import Difference, Measured
from ..language.selections import HERE, Distance, Measure, Number, Places, Seen, Selection, Size, is_of_places
from ..language.units import METRES, SECONDS
from .inquiry import Inquiry
from .measures import CAMERA, POSITION_ERROR_M
from .members import Member, UnanswerableError, sure

ADJECTIVES = {
    "height": "tall", "length": "long", "width": "wide", "depth": "deep", "longest": "along its longest side",
    "area": "in area", "elevation": "above the floor",
}  # fmt: skip
SKETCHED = "No one map shows them together, so this is rough: I pieced it together from separate views."
NO_SCALE = "I can't tell the scale from so little. Depth, poses or one stated size would give it."


def measured(inquiry: Inquiry[Measured]) -> Answer:
    measure = inquiry.plan.measure
    if isinstance(measure, Seen):
        return _seen(inquiry, measure)
    members = inquiry.likeliest(inquiry.plan.of)
    if isinstance(measure, Distance):
        return _distance(inquiry, members, measure)
    if isinstance(measure, Size):
        return _size(inquiry, members, measure.side)
    inquiry.topic, number = (
        members,
        sum(int(one.value) for one in inquiry.selector.measures.of(members, measure).values()),
    )
    return inquiry.answer(
        f"{inquiry.the(members[0])} has {told(inquiry, members[0], measure)}.", number, map(inquiry.evidence, members)
    )


def difference(inquiry: Inquiry[Difference]) -> Answer:
    plan, measures = inquiry.plan, inquiry.selector.measures
    inquiry.topic = members = [inquiry.likeliest(one)[0] for one in (plan.of, plan.than)]
    side = plan.measure.side if plan.measure.side != "size" else "area" if members[0].is_place else "longest"
    first, second = (measures.size(one, side) for one in members)
    if not (first and second):
        raise UnanswerableError("I can't measure that of them both.")
    _note_scale(inquiry, measures.map_of(members[0]))
    lead, power = first.value - second.value, 1 + (side == "area")
    error = math.hypot(first.value * first.error, second.value * second.error)
    words, number, _ = _in_unit(Estimate(abs(lead), error), plan.unit, power)
    size, margin = METRES[plan.unit or "m"] ** power, RANGE_DEVIATIONS * error
    each = listed(
        [
            f"{inquiry.the(one)} is {_about(own, plan.unit, power)} {ADJECTIVES[side]}"
            for one, own in zip(members, (first, second))
        ]
    )
    text = f"{inquiry.the(members[0])} is {words} {degree(plan.measure, lead > 0)}, "
    text += f"give or take {_rounded(margin / size, 1):g}: {each}."
    spread = round((lead - margin) / size, 2), round((lead + margin) / size, 2)
    return inquiry.answer(
        text, math.copysign(number, lead) if plan.unit else words, map(inquiry.scaled, members), spread
    )


def stated(inquiry: Inquiry, member: Member, measure: Measure, value: Estimate) -> str:
    verb = "has" if isinstance(measure, Number) else "is"
    return f"{inquiry.the(member)} {verb} {told(inquiry, member, measure, value)}"


def told(inquiry: Inquiry, member: Member, measure: Measure, value: Estimate | None = None) -> str:
    """A measure of one member in a few words. It must be one that can be measured."""
    measures = inquiry.selector.measures
    value = value or measures.of([member], measure)[member]
    if isinstance(measure, Number):
        return f"{value.value:.0f} {inquiry.phrasing.bare(measure.of, value.value != 1)}"
    if isinstance(measure, Seen):
        if measure.what in ("first", "last"):
            return f"seen at {inquiry.when(inquiry.scope.views(member)[0 if measure.what == 'first' else -1])}"
        return f"seen {counted(int(value.value), 'time')}" if measure.what == "times" else f"{value.value:.0f} s"
    if isinstance(measure, Distance):
        return f"{_about(value)} away" if value.value else "right against it"
    side = (
        measure.side
        if isinstance(measure, Size) and measure.side != "size"
        else "area"
        if member.is_place
        else "longest"
    )
    return f"{_about(measures.size(member, side) or value, power=1 + (side == 'area'))} {ADJECTIVES[side]}"


def _size(inquiry: Inquiry[Measured], members: list[Member], side: str) -> Answer:
    measures, unit, is_place = inquiry.selector.measures, inquiry.plan.unit, members[0].is_place
    side = side if side != "size" else "area" if is_place else "longest" if unit else side
    if not (sizes := measures.of(members, Size(side))):  # pyright: ignore[reportArgumentType]
        raise UnanswerableError(f"I can't measure that of {inquiry.the(members[0])}.")
    # Of several objects, the one that is known best. The floors of several places add up, unless they are one room.
    chosen = (
        list(sizes)
        if is_place and side == "area" and inquiry.plan.of != Places(HERE)
        else [max(sizes, key=lambda one: one.belief * len(inquiry.scope.views(one)) ** 0.25)]
    )
    inquiry.topic, first, power = chosen, chosen[0], 1 + (side == "area")
    value = Estimate(sum(sizes[one].value for one in chosen), max(sizes[one].error for one in chosen))
    _note_scale(inquiry, measures.map_of(first))
    subject = listed(list(map(inquiry.the, chosen[:4])) + ["the rest"] * (len(chosen) > 4))
    subject += " is" if len(chosen) == 1 else " together are"
    if len(sizes) > len(chosen):
        inquiry.notes.insert(
            0, f"That is the best seen of {len(sizes)}, at {inquiry.when(inquiry.scope.clearest(first))}."
        )
    evidence = map(inquiry.scaled, chosen)
    inquiry.steps.append(
        "Measured its floor's outline."
        if is_place
        else "Measured its box, and weighed that against the usual size of its kind."
    )
    if side == "size":
        sides = {own: measures.size(first, own) or value for own in ("length", "height")}
        words = listed([f"{_about(own)} {ADJECTIVES[name]}" for name, own in sides.items()])
        error = max(sides["length"].error, sides["height"].error)
        return inquiry.answer(f"{subject} {words}, each give or take {100 * error:.0f}%.", words, evidence)
    words, number, spread = _in_unit(value, unit, power)
    return inquiry.answer(
        f"{subject} {words} {ADJECTIVES[side]}{_range_text(spread, unit, power)}.",
        number if unit else words,
        evidence,
        spread,
    )


def _distance(inquiry: Inquiry[Measured], members: list[Member], measure: Distance) -> Answer:
    others = inquiry.likeliest(measure.to) if isinstance(measure.to, Selection) else [CAMERA]
    measures, unit = inquiry.selector.measures, inquiry.plan.unit
    if not (spans := measures.distances(members, measure, others)):
        if not any(one.instance or one.is_place for one in members):
            raise UnanswerableError(f"I saw {inquiry.the(members[0])} too briefly to place it.")
        raise UnanswerableError("They are not on one map, so I can't measure between them.")
    first = min(spans, key=lambda one: spans[one][0].value)
    (value, other), inquiry.topic = spans[first], [first]
    _note_scale(inquiry, own := measures.map_of(first, other))
    words, number, spread = _in_unit(value, unit)
    target = "the camera's last position" if other is CAMERA else inquiry.the(other)
    how = (
        ", at their closest"
        if measure.between != "centres"
        else ", centre to centre" * bool(first.instance and other.instance)
    )
    text = f"{inquiry.the(first)} is {words} from {target}{how}{_range_text(spread, unit)}."
    text += " That is the nearest pair." * (len(members) * len(others) > 1 and other is not CAMERA)
    inquiry.steps.append(f"Measured between {measure.between} on map {own and own.id}, and took the nearest.")
    evidence = [inquiry.scaled(one) for one in (first, other) if one is not CAMERA]
    is_measured = own and own.scale.source == MEASURED
    return inquiry.answer(
        text, number if unit else words.removeprefix("about ") if is_measured else words, evidence, spread
    )


def _seen(inquiry: Inquiry[Measured], measure: Seen) -> Answer:
    plan, scope = inquiry.plan, inquiry.scope
    members = sure(inquiry.selector.select(plan.of)) if measure.what == "times" else inquiry.selector.needed(plan.of)
    inquiry.topic, runs = members, scope.runs(members)
    evidence = [inquiry.evidence(*shown(inquiry, members, run)) for run in runs[:50]]
    is_place = is_of_places(plan.of) or any(one.is_place for one in members)
    what = inquiry.the(members[0]) if len(members) == 1 else inquiry.phrasing.indefinite(plan.of)
    if measure.what == "times":
        verb = "I was in {} {}" if is_place else "{} came into view {}"
        return inquiry.answer(
            f"{verb.format(what, counted(len(runs), 'time'))}{inquiry.scope_text}.",
            len(runs),
            evidence,
            (len(runs), len(runs)),
        )
    seconds = (inquiry.selector.measures.seen(members, measure.what) or Estimate(0)).value
    number = round(seconds / SECONDS[plan.unit or "s"], 2)
    words = f"{number:g} {plan.unit}" if plan.unit not in (None, "s") else f"{seconds:.0f} s"
    verb = (
        ("I watched for" if plan.of == Places() else f"I was in {what} for") if is_place else f"{what} was in view for"
    )
    verb = verb if measure.what == "duration" else f"I {measure.what} saw {what} after"
    return inquiry.answer(f"{verb} {words}{inquiry.scope_text}.", number if plan.unit else words, evidence)


def shown(inquiry: Inquiry, members: list[Member], keyframe_ids: list[int]) -> tuple[Member, int]:
    """The surest member that some keyframes show, with its clearest view among them."""
    keys = set(keyframe_ids)
    member = next(one for one in members if not keys.isdisjoint(inquiry.scope.views(one)))
    return member, inquiry.scope.clearest(member, [key for key in inquiry.scope.views(member) if key in keys])


def _note_scale(inquiry: Inquiry, own: MetricMap | Sketch | None) -> None:
    if own is None or not own.scale.is_known:
        raise UnanswerableError(NO_SCALE)
    if isinstance(own, Sketch):
        inquiry.notes.append(SKETCHED)
    inquiry.steps.append(f"The scale of map {own.id} is {own.scale.source}, to {100 * own.scale.metres.error:.0f}%.")
    if own.scale.source == ESTIMATED:
        inquiry.notes.append("The scale is estimated from the pictures.")


def _in_unit(value: Estimate, unit: str | None, power: int = 1) -> tuple[str, float, tuple[float, float]]:
    """In words, as a number, and its range."""
    size = METRES[unit or "m"] ** power
    low, high = value.range if value.value > 0 else (0, 2 * POSITION_ERROR_M)
    return (
        _about(value, unit, power),
        _rounded(value.value / size, 3),
        (_rounded(low / size, 3), _rounded(high / size, 3)),
    )


def _about(value: Estimate, unit: str | None = None, power: int = 1) -> str:
    number = _rounded(value.value / METRES[unit or "m"] ** power, 2 if value.error else 4)
    return f"{'about ' * bool(value.error)}{number:.10g} {_symbol(unit, power)}"


def _range_text(spread: tuple[float, float], unit: str | None, power: int = 1) -> str:
    low, high = (_rounded(one, 2) for one in spread)
    return f" ({low:.10g} to {high:.10g} {_symbol(unit, power)})" * (low != high)


def _symbol(unit: str | None, power: int) -> str:
    return (unit or "m") + "²" * (power == 2)


def _rounded(number: float, digits: int) -> float:
    """To so many significant digits."""
    return float(round(number, digits - 1 - math.floor(math.log10(number)))) if number > 0 else 0.0
