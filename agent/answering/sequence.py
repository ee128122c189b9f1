"""When things were seen and events happened, and in what order."""

from dataclasses import dataclass

import numpy as np

from ..answers import Answer, Evidence
from ..language.nouns import indefinite
from ..retrieval.grounding import CHANGE, Span, combined, on_grid, proposals
from .inquiry import Inquiry, UnanswerableError, listed

# Below this cosine, no picture shows the event at all.
LEAST_LIKENESS = 0.05


@dataclass(frozen=True)
class Occasion:
    start_s: float
    """Counted over all sources."""
    keyframe_id: int
    evidence: Evidence


def when(inquiry: Inquiry) -> Answer:
    inventory, (subject, *more), is_last = inquiry.inventory, inquiry.plan.subjects, inquiry.plan.relation == "last"
    if more or not inquiry.is_noun(subject):
        span, key = _grounded(inquiry, inquiry.plan.subjects)
        start_s, end_s, evidence, text = span.start_s, span.end_s, [inventory.evidence_at(key)], "That happens"
    else:
        found = inquiry.needed(subject)
        chosen = found.pop(-1 if is_last else 0)
        inquiry.topic, key = chosen.best, chosen.best.keyframe_id
        start_s, end_s = inventory.overall_s(chosen.first_id), inventory.shown_until_s(chosen.last_id)
        evidence = [inquiry.evidence(one.best) for one in [chosen, *found[:9]]]
        text = f"I {'last ' if is_last else 'first ' * bool(found)}saw {indefinite(chosen.best.noun)}"
    source = inventory.sources[inventory.keyframes[key].source_id]
    value = [round(time_s - source.offset_s + source.start_s, 2) for time_s in (start_s, end_s)]
    return inquiry.answer(f"{text} at {inquiry.when(key, start_s)}, for {end_s - start_s:.0f} s.", value, evidence)


def order(inquiry: Inquiry) -> Answer:
    try:
        first, second = (_first_occasion(inquiry, subject) for subject in inquiry.plan.subjects)
    except UnanswerableError as unseen:
        return inquiry.answer(f"No. {unseen}", False)
    holds = first.start_s < second.start_s if inquiry.plan.relation == "before" else first.start_s > second.start_s
    times = [
        f"{_phrase(inquiry, subject)} at {inquiry.when(one.keyframe_id, one.start_s)}"
        for subject, one in zip(inquiry.plan.subjects, (first, second))
    ]
    return inquiry.answer(
        f"{'Yes' if holds else 'No'}. I first saw {listed(times)}.", holds, [first.evidence, second.evidence]
    )


def first(inquiry: Inquiry) -> Answer:
    occasions = {subject: _first_occasion(inquiry, subject) for subject in inquiry.plan.subjects}
    ordered = sorted(occasions, key=lambda subject: occasions[subject].start_s)
    times = [
        f"{_phrase(inquiry, one)} at {inquiry.when(occasions[one].keyframe_id, occasions[one].start_s)}"
        for one in ordered
    ]
    value = {"first": ordered[0], "last": ordered[-1]}.get(inquiry.plan.relation or "", ", ".join(ordered))
    shown = ordered[::-1] if inquiry.plan.relation == "last" else ordered
    return inquiry.answer(f"I first saw {', then '.join(times)}.", value, (occasions[one].evidence for one in shown))


def following(inquiry: Inquiry) -> Answer:
    """What first came into view next after a thing, or last before it."""
    inventory, anchor = inquiry.inventory, inquiry.needed(inquiry.plan.subjects[0])[0]
    side = 1 if inquiry.plan.relation == "after" else -1
    family = inventory.vocabulary.family(inventory.vocabulary.meanings.get(anchor.best.noun, anchor.best.noun))
    lags = {
        instance: side * (min(instance.keyframe_ids) - anchor.first_id)
        for instance, one in inventory.objects.items()
        if one.name != family
    }
    if (instance := min((one for one in lags if lags[one] > 0), key=lags.__getitem__, default=None)) is None:
        raise UnanswerableError(f"I saw nothing new {inquiry.plan.relation} the {anchor.best.noun}.")
    name = inventory.objects[instance].name
    inquiry.topic = inquiry.glimpse_of(instance, name)
    moment = inquiry.when(min(instance.keyframe_ids))
    text = f"Just {inquiry.plan.relation} the {anchor.best.noun} I saw {indefinite(name)}, at {moment}."
    return inquiry.answer(text, name, [inventory.evidence_of(instance, near=0), inquiry.evidence(anchor.best)])


def _phrase(inquiry: Inquiry, subject: str) -> str:
    return f"the {inquiry.noun(subject)}" if inquiry.is_noun(subject) else repr(subject)


def _first_occasion(inquiry: Inquiry, subject: str) -> Occasion:
    inventory = inquiry.inventory
    if inquiry.places.is_room(subject):
        if not (place_ids := inquiry.places.called(subject)):
            raise UnanswerableError(f"I didn't see {indefinite(subject)}.")
        key = next(visit.keyframe_id for visit in inventory.visits if visit.place_id in place_ids)
        return Occasion(inventory.overall_s(key), key, inventory.evidence_at(key))
    if inquiry.is_noun(subject):
        earliest = inquiry.needed(subject)[0]
        return Occasion(inventory.overall_s(earliest.first_id), earliest.first_id, inquiry.evidence(earliest.best))
    span, key = _grounded(inquiry, (subject,))
    return Occasion(span.start_s, key, inventory.evidence_at(key))


def _grounded(inquiry: Inquiry, events: tuple[str, ...]) -> tuple[Span, int]:
    """The span over all sources, and its best keyframe."""
    inventory, search = inquiry.inventory, inquiry.search
    inquiry.insist_on_nouns(" and ".join(events))
    likeness = [search.likeness(event) for event in events]
    if min(own.max() for own in likeness) < LEAST_LIKENESS:
        raise UnanswerableError("I didn't see that happen.")
    source_ids = np.array([keyframe.source_id for keyframe in inventory.keyframes.values()])
    best = int(np.sum(likeness, axis=0).argmax())
    own = np.flatnonzero(source_ids == source_ids[best])
    times_s, end_s = search.times_s[own], inventory.shown_until_s(int(search.keyframe_ids[own[-1]]))
    choices = [
        proposals(on_grid(times_s, scores[own], end_s), bool(CHANGE.search(event)))
        for event, scores in zip(events, likeness)
    ]
    inquiry.steps += [
        f"Scored each moment against {event!r}, and kept {len(spans)} spans." for event, spans in zip(events, choices)
    ]
    if (span := combined(choices, inquiry.plan.relation)) is None:
        inquiry.steps.append("No choice of those keeps the order asked for, so the event was looked for as a whole.")
        return _grounded(inquiry, (f" {'and' if inquiry.plan.relation == 'then' else 'while'} ".join(events),))
    span = Span(times_s[0] + span.start_s, min(times_s[0] + span.end_s, end_s), span.score)
    within = own[(np.append(times_s[1:], np.inf) > span.start_s + 0.2) & (times_s <= span.end_s)]
    return span, int(search.keyframe_ids[within[np.sum(likeness, axis=0)[within].argmax()]])
