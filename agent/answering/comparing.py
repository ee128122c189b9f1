"""Whether something is so, which of several things is so, and which comes first by a measure."""

import math
from collections import Counter

from ...memory.places.estimates import Estimate
from ..answers import Answer
from ..graph.metric_maps import MetricMap
from ..language.nouns import counted
from ..language.phrasing import degree, listed
from ..language.queries import Alike, Choice, Holds, Rank
from ..language.selections import (
    COLOURS,
    MATERIALS,
    SURFACES,
    Compared,
    Condition,
    Distance,
    Looks,
    Measure,
    Not,
    Number,
    Objects,
    Places,
    Related,
    Seen,
    Selection,
    Size,
    Top,
    is_of_places,
)  # fmt: skip
from .inquiry import Inquiry
from .locating import spot_of
from .measuring import stated
from .members import Member, UnanswerableError, sure
from .reading import quality_of
from .sequence import in_order

MOST_SHOWN, MOST_COMPARED = 8, 40


def holds(inquiry: Inquiry[Holds]) -> Answer:
    plan, members = inquiry.plan, inquiry.selector.needed(inquiry.plan.of)
    passed = _meeting(inquiry, members, plan.condition)
    is_so = len(passed) == len(members) if plan.every else bool(passed)
    keys = {one.key for one in passed}
    inquiry.topic = shown = passed if is_so else [one for one in members if one.key not in keys]
    said = _predicate(inquiry, plan.condition, len(members) > 1)
    if len(members) == 1:
        text = f"{inquiry.the(members[0])} {said if is_so else _predicate(inquiry, _negated(plan.condition), False)}"
    else:
        share = "all" if len(passed) == len(members) else len(passed) or "none"
        text = f"of {len(members)} {inquiry.phrasing.bare(plan.of, True)}, {share} "
        text += _predicate(inquiry, plan.condition, len(passed) != 1)
    parts = ["Yes" if is_so else "No", text]
    detail = _as_it_is(inquiry, shown[0], plan.condition) if len(members) == 1 or not passed else ""
    is_measured = isinstance(plan.condition, Compared) and not isinstance(plan.condition.measure, Number)
    detail = f" {detail[:1].upper()}{detail[1:]}." * bool(detail and (is_measured or not is_so))
    return inquiry.answer(
        f"{', '.join(parts)}{inquiry.scope_text}.{detail}",
        is_so,
        [*map(inquiry.evidence, shown[:MOST_SHOWN]), *inquiry.landmarks()],
    )


def choice(inquiry: Inquiry[Choice]) -> Answer:
    members = inquiry.topic = inquiry.selector.needed(inquiry.plan.of)
    met = {}
    for condition in inquiry.plan.conditions:
        try:
            met[condition] = _meeting(inquiry, members, condition)
        except UnanswerableError as unseen:
            inquiry.notes.append(str(unseen))
    if not (met := {condition: own for condition, own in met.items() if own}):
        detail = _as_it_is(inquiry, members[0], inquiry.plan.conditions[0])
        return inquiry.answer(f"Neither{f': {detail}' * bool(detail)}.", "neither", [inquiry.evidence(members[0])])
    phrases = [
        (inquiry.the(own[0]) if len(members) == 1 else counted(len(own), own[0].noun))
        + f" {_predicate(inquiry, one, len(own) > 1)}"
        for one, own in met.items()
    ]
    evidence = [inquiry.evidence(one) for own in met.values() for one in own[:MOST_SHOWN]]
    return inquiry.answer(
        f"{listed(phrases)}{inquiry.scope_text}.",
        ", ".join(map(inquiry.phrasing.said, met)),
        [*evidence, *inquiry.landmarks()],
    )


def alike(inquiry: Inquiry[Alike]) -> Answer:
    """Sizes are the same if the largest is within the range of the smallest."""
    plan, members = inquiry.plan, inquiry.selector.needed(inquiry.plan.of)[:MOST_COMPARED]
    inquiry.topic, evidence = members, list(map(inquiry.evidence, members))
    if len(members) < 2:
        return inquiry.answer(f"I saw only {inquiry.the(members[0])}, and nothing to compare it with.", None, evidence)
    if plan.respect in ("colour", "material"):
        found = Counter(quality_of(inquiry, one, COLOURS if plan.respect == "colour" else MATERIALS) for one in members)
        is_so, text = (
            len(found) == 1,
            listed([f"{number} {'looks' if number == 1 else 'look'} {own}" for own, number in found.items()]),
        )
    else:
        measure = Size("height" if plan.respect == "height" else "area" if members[0].is_place else "longest")
        if len(sizes := inquiry.selector.measures.of(members, measure)) < 2:
            raise UnanswerableError("I can't measure them both.")
        ends = min(sizes, key=lambda one: sizes[one].value), max(sizes, key=lambda one: sizes[one].value)
        is_so, text = (
            sizes[ends[0]].range[1] >= sizes[ends[1]].value,
            listed([stated(inquiry, one, measure, sizes[one]) for one in ends]),
        )
    return inquiry.answer(f"{'Yes, as far as I can tell' if is_so else 'No'}: {text}.", is_so, evidence)


def rank(inquiry: Inquiry[Rank]) -> Answer:
    plan, found = inquiry.plan, dict[Selection, tuple[Estimate, Member | None]]()
    if isinstance(plan.by, Seen) and plan.by.what == "first":
        return in_order(inquiry)
    anchors = None
    if isinstance(plan.by, Distance) and isinstance(plan.by.to, Selection):
        anchors = inquiry.likeliest(plan.by.to)
        anchors = anchors if getattr(plan.by.to, "is_plural", False) else anchors[:1]
    for selection in plan.among:
        assert isinstance(selection, Selection)
        try:
            found[selection] = _standing(inquiry, selection, plan.by, anchors)
        except UnanswerableError as cause:
            inquiry.notes.append(str(cause))
    # What wasn't seen near a thing is unlikely to be the nearest. Nothing follows about its size.
    if len(found) < (1 if anchors and plan.extreme == "least" else 2):
        return inquiry.answer("I can't compare them.", None)
    ordered = sorted(found, key=lambda one: found[one][0].value, reverse=plan.extreme == "most")
    best = (
        ordered
        if plan.extreme == "order"
        else [one for one in ordered if found[one][0].value == found[ordered[0]][0].value]
    )
    names = {one: inquiry.phrasing.bare(one, plan.by is None) for one in ordered}
    inquiry.topic = members = [member for one in ordered if (member := found[one][1])]
    if plan.by is None:
        numbers = {one: int(found[one][0].value) for one in ordered}
        text = f"I saw {listed([f'{own} {inquiry.phrasing.bare(one, own != 1)}' for one, own in numbers.items()])}"
    else:
        amounts = [stated(inquiry, member, plan.by, found[one][0]) for one in ordered if (member := found[one][1])]
        text = listed(amounts)
    verdict = (
        "They are level"
        if len(best) == len(ordered) > 1 and plan.extreme != "order"
        else listed([inquiry.phrasing.definite(one, plan.by is None) for one in best])
    )
    if isinstance(plan.by, Distance) and anchors and plan.extreme != "order":
        is_far = plan.extreme == "most"
        verdict += f" is {degree(plan.by, is_far, True)} {'from' if is_far else 'to'} {inquiry.the(anchors[0])}"
    _note_if_close(inquiry, [found[one][0] for one in ordered[:2]])
    return inquiry.answer(
        f"{verdict}: {text}{inquiry.scope_text}.",
        ", ".join(names[one] for one in best),
        map(inquiry.scaled, [*members, *(anchors or ())[:1]]),
    )


def _standing(
    inquiry: Inquiry, selection: Selection, by: Measure | None, anchors: list[Member] | None
) -> tuple[Estimate, Member | None]:
    """What a selection counts for, and the member that speaks for it: the nearest, or else the surest."""
    measures = inquiry.selector.measures
    if by is None:
        members = sure(inquiry.selector.select(selection))
        return Estimate(len(members)), next(iter(members), None)
    members = inquiry.likeliest(selection)
    if isinstance(by, Distance):
        values = {one: own for one, (own, _) in measures.distances(members, by, anchors).items()}
    else:
        values = measures.of(members, by)
    if not values:
        raise UnanswerableError(f"I can't measure {inquiry.phrasing.definite(selection)} against the rest.")
    member = min(values, key=lambda one: values[one].value) if isinstance(by, Distance) else next(iter(values))
    return values[member], member


def _note_if_close(inquiry: Inquiry, values: list[Estimate]) -> None:
    if len(values) == 2 and min(one.value for one in values) > 0:
        ratio = values[0] / values[1]
        if ratio.error and abs(math.log(ratio.value)) < ratio.error / 2:
            inquiry.notes.append("That is too close to be sure of.")


def _meeting(inquiry: Inquiry, members: list[Member], condition: Condition) -> list[Member]:
    selector = inquiry.selector
    if isinstance(condition, Top):
        # "Is the table the biggest?" is among all things, or all places.
        everything = sure(selector.select(Places() if members[0].is_place else Objects()))
        keys = {one.key for one in selector.passing([*members, *everything], condition)}
        return [one for one in members if one.key in keys]
    if (
        isinstance(condition, Related)
        and not is_of_places(condition.to)
        and getattr(condition.to, "noun", "") not in SURFACES
    ):
        others = [
            other for other in selector.needed(condition.to) if any(one.place_id == other.place_id for one in members)
        ]
        if (
            others
            and not others[0].is_place
            and not any(
                isinstance(selector.measures.map_of(one, other), MetricMap) for one in members for other in others
            )
        ):
            raise UnanswerableError("I never saw them together, so I can't tell.")
    return sure(selector.passing(members, condition))


def _negated(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else Not(condition)


def _predicate(inquiry: Inquiry, condition: Condition, is_many: bool) -> str:
    said = inquiry.phrasing.said(condition) or "there"
    if said.startswith("not with "):
        return f"{'do' if is_many else 'does'} not have {said.removeprefix('not with ')}"
    if said.startswith("with "):
        return f"{'have' if is_many else 'has'} {said.removeprefix('with ')}"
    return f"{'are' if is_many else 'is'} {said}"


def _as_it_is(inquiry: Inquiry, member: Member, condition: Condition) -> str:
    """What is true of it in that respect."""
    condition = condition.condition if isinstance(condition, Not) else condition
    if isinstance(condition, Looks):
        choices = COLOURS if condition.quality in COLOURS else MATERIALS
        return f"{inquiry.the(member)} looks {quality_of(inquiry, member, choices)}"
    if isinstance(condition, Related) and not member.is_place:
        return f"{inquiry.the(member)} is {spot_of(inquiry, member, inquiry.scope.clearest(member))}"
    if isinstance(condition, Compared | Top):
        others = inquiry.selector.landmarks[-1:]
        both = inquiry.selector.measures.of(
            [member, *others * isinstance(getattr(condition, "than", None), Selection)], condition.measure
        )
        _note_if_close(inquiry, list(both.values()))
        return listed([stated(inquiry, one, condition.measure, own) for one, own in both.items()] or [""])
    return ""
