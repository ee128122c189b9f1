"""When things were seen and events happened, and in what order."""

from dataclasses import dataclass

import numpy as np

from ..answers import Answer, Evidence
from ..language.nouns import indefinite
from ..language.phrasing import is_proper, listed
from ..language.queries import Next, Order, Rank, When
from ..language.selections import Event, Objects, Places, Selection
from ..retrieval.grounding import CHANGE, Span, combined, on_grid, proposals
from .inquiry import Inquiry
from .measuring import shown
from .members import Member, UnanswerableError, sure

# Below this cosine, no picture shows the event at all.
LEAST_LIKENESS = 0.05
MOST_SHOWN = 10


@dataclass(frozen=True)
class Occasion:
    start_s: float
    """Counted over all sources."""
    keyframe_id: int
    evidence: Evidence
    name: str
    phrase: str


def when(inquiry: Inquiry[When]) -> Answer:
    plan, scope = inquiry.plan, inquiry.scope
    if isinstance(plan.of, Event):
        span, key = _grounded(inquiry, plan.of)
        text = f"That happens at {inquiry.when(key, span.start_s)}, for {span.end_s - span.start_s:.0f} s."
        text += f" It is plainest at {inquiry.when(key)}."
        return inquiry.answer(
            text, _on_its_clock(inquiry, key, span.start_s, span.end_s), [inquiry.evidence(_moment(inquiry, key))]
        )
    members = inquiry.selector.needed(plan.of)
    runs, is_place = scope.runs(members), members[0].is_place
    what = inquiry.the(members[0]) if is_place else members[0].noun
    if plan.which == "again" and len(runs) < 2:
        text = f"I didn't come back to {what}" if is_place else f"I didn't see {inquiry.the(members[0])} again"
        return inquiry.answer(f"{text}{inquiry.scope_text}.", None, [inquiry.evidence(members[0])])
    if plan.which == "left" and runs[0][-1] == next(reversed(inquiry.inventory.keyframes)):
        return inquiry.answer(f"I was still in {what} at the end.", None, [inquiry.evidence(members[0], runs[0][-1])])
    run = runs.pop({"last": -1, "again": 1}.get(plan.which, 0))
    start_s, end_s, key = scope.start_s(run[0]), scope.end_s(run[-1]), run[-1 if plan.which == "left" else 0]
    member, _ = shown(inquiry, members, [key])
    inquiry.topic = [member]
    what = inquiry.the(member) if is_place or is_proper(member.noun) else indefinite(member.noun)
    adverb = "last " if plan.which == "last" else "first " * bool(runs and plan.which == "first")
    verb = (
        ("came back to" if plan.which == "again" else f"was {adverb}in")
        if is_place
        else f"{'next ' * (plan.which == 'again')}{adverb}saw"
    )
    text = f"I {verb} {what} at {inquiry.when(key)}, for {end_s - start_s:.0f} s."
    if plan.which == "left":
        text = f"I left {what} just after {inquiry.when(key)}, having been there for {end_s - start_s:.0f} s."
    others = [inquiry.evidence(shown(inquiry, members, own[:1])[0], own[0]) for own in runs[: MOST_SHOWN - 1]]
    times = [inquiry.when(own[0]) for own in runs[:3]] + ["other times"] * (len(runs) > 3)
    text += f" {'I was also there' if is_place else 'I also saw one'} at {listed(times)}." if runs else ""
    return inquiry.answer(text, _on_its_clock(inquiry, key, start_s, end_s), [inquiry.evidence(member, key), *others])


def order(inquiry: Inquiry[Order]) -> Answer:
    plan = inquiry.plan
    try:
        first, second = (_first_occasion(inquiry, subject) for subject in (plan.of, plan.than))
    except UnanswerableError as unseen:
        if plan.relation == "before or after":
            raise
        return inquiry.answer(f"No. {unseen}", False)
    found = "before" if first.start_s < second.start_s else "after" if first.start_s > second.start_s else "together"
    value = found if plan.relation == "before or after" else found == plan.relation
    verdict = found if isinstance(value, str) else "yes" if value else "no"
    times = [f"{one.phrase} at {inquiry.when(one.keyframe_id, one.start_s)}" for one in (first, second)]
    return inquiry.answer(f"{verdict}. I first saw {listed(times)}.", value, [first.evidence, second.evidence])


def in_order(inquiry: Inquiry[Rank]) -> Answer:
    """Of those that were seen, if that leaves two."""
    occasions, faults = [], []
    for subject in inquiry.plan.among:
        try:
            occasions.append(_first_occasion(inquiry, subject))
        except UnanswerableError as unseen:
            faults.append(str(unseen))
    if len(occasions) < 2:
        raise UnanswerableError(" ".join(faults))
    inquiry.notes.extend(faults)
    occasions.sort(key=lambda one: one.start_s)
    times = [f"{one.phrase} at {inquiry.when(one.keyframe_id, one.start_s)}" for one in occasions]
    occasions = occasions[::-1] if inquiry.plan.extreme == "most" else occasions
    value = ", ".join(one.name for one in occasions[: None if inquiry.plan.extreme == "order" else 1])
    return inquiry.answer(f"I first saw {', then '.join(times)}.", value, (one.evidence for one in occasions))


def following(inquiry: Inquiry[Next]) -> Answer:
    """What first came into view next after a thing or last before it, or the place after or before a place."""
    relation, scope, anchors = inquiry.plan.relation, inquiry.scope, inquiry.selector.needed(inquiry.plan.of)
    start = scope.runs(anchors)[0][0]
    anchor, side, keys = (
        shown(inquiry, anchors, [start])[0],
        1 if relation == "after" else -1,
        {one.key for one in anchors},
    )
    others = [
        one for one in sure(inquiry.selector.select(Places() if anchor.is_place else Objects())) if one.key not in keys
    ]
    lags = {
        (one, run[0]): side * (run[0] - start)
        for one in others
        for run in (scope.runs([one]) if anchor.is_place else [scope.views(one)])
        if anchor.is_place or one.noun != anchor.noun
    }
    if (found := min((one for one in lags if lags[one] > 0), key=lags.__getitem__, default=None)) is None:
        raise UnanswerableError(f"I saw nothing new {relation} {inquiry.the(anchor)}{inquiry.scope_text}.")
    member, key = found
    inquiry.topic, name = [member], inquiry.the(member) if member.is_place else member.noun
    what = name if member.is_place else indefinite(name)
    text = f"Just {relation} {inquiry.the(anchor)} I saw {what}, at {inquiry.when(key)}."
    return inquiry.answer(text, name, [inquiry.evidence(member, key), inquiry.evidence(anchor, start)])


def _on_its_clock(inquiry: Inquiry, keyframe_id: int, *times_s: float) -> list[float]:
    source = inquiry.inventory.sources[inquiry.inventory.keyframes[keyframe_id].source_id]
    return [round(float(time_s) - source.offset_s + source.start_s, 2) for time_s in times_s]


def _moment(inquiry: Inquiry, keyframe_id: int) -> Member:
    return Member("moment", inquiry.inventory.visit_at(keyframe_id).place_id, keyframe_id=keyframe_id)


def _first_occasion(inquiry: Inquiry, subject: Selection | Event) -> Occasion:
    if isinstance(subject, Event):
        (span, key), name = _grounded(inquiry, subject), " and ".join(subject.parts)
        return Occasion(span.start_s, key, inquiry.evidence(_moment(inquiry, key)), name, repr(name))
    members = inquiry.likeliest(subject) if isinstance(inquiry.plan, Rank) else inquiry.selector.needed(subject)
    member = min(members, key=lambda one: inquiry.scope.views(one)[0])
    key, phrasing = inquiry.scope.views(member)[0], inquiry.phrasing
    return Occasion(
        inquiry.scope.start_s(key),
        key,
        inquiry.evidence(member, key),
        phrasing.bare(subject),
        phrasing.definite(subject),
    )


def _grounded(inquiry: Inquiry, event: Event) -> tuple[Span, int]:
    """The span over all sources, and its best keyframe."""
    inventory, search, scope, events = inquiry.inventory, inquiry.search, inquiry.scope, event.parts
    inquiry.insist_on_nouns(" and ".join(events))
    is_within = np.isin(search.keyframe_ids, list(scope.moments))
    if not is_within.any():
        raise UnanswerableError(f"I wasn't watching{inquiry.scope_text}.")
    likeness = [np.where(is_within, own, own.min()) for own in map(search.likeness, events)]
    if min(own.max() for own in likeness) < LEAST_LIKENESS:
        raise UnanswerableError(f"I didn't see that happen{inquiry.scope_text}.")
    source_ids = np.array([keyframe.source_id for keyframe in inventory.keyframes.values()])
    best = int(np.where(is_within, np.sum(likeness, axis=0), -np.inf).argmax())
    own = np.flatnonzero(source_ids == source_ids[best])
    first, last = own[is_within[own]][[0, -1]]
    own = np.arange(first, last + 1)
    times_s = np.array([scope.start_s(key) for key in search.keyframe_ids[own].tolist()])
    end_s = scope.end_s(int(search.keyframe_ids[last]))
    choices = [
        proposals(on_grid(times_s, scores[own], end_s), bool(CHANGE.search(part)))
        for part, scores in zip(events, likeness)
    ]
    inquiry.steps += [
        f"Scored each moment against {part!r}, and kept {len(spans)} spans." for part, spans in zip(events, choices)
    ]
    if (span := combined(choices, event.joint if len(events) > 1 else None)) is None:
        inquiry.steps.append("No choice of those keeps the order asked for, so the event was looked for as a whole.")
        return _grounded(inquiry, Event((f" {'and' if event.joint == 'then' else 'while'} ".join(events),)))
    span = Span(times_s[0] + span.start_s, min(times_s[0] + span.end_s, end_s), span.score)
    within = own[(np.append(times_s[1:], np.inf) > span.start_s + 0.2) & (times_s <= span.end_s)]
    return span, int(search.keyframe_ids[within[np.sum(likeness, axis=0)[within].argmax()]])
