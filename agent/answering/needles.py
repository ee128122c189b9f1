"""Things that showed only for a moment: where, in what order, where else, and what was out of the ordinary."""

import re
from collections import Counter

from ..answers import Answer
from ..inventory.changes import MOVED, NEW, PASSED, changes
from ..inventory.inventory import MISSING, REMOVED
from ..language.nouns import counted, indefinite, noun_of
from ..retrieval.landmarks import landmark_of, nearness
from ..retrieval.search import Glimpse
from ..retrieval.transients import transients
from .inquiry import Inquiry, UnanswerableError, listed

# With options, the number of appearances is given, so doubtful ones are worth having.
DOUBTFUL = -9.0
MOST_CHECKED, MOST_LISTED = 6, 12
ASKED_FOR = {"moved": {MOVED}, "gone": {MISSING, REMOVED, PASSED}, "new": {NEW}}
TOLD = {
    NEW: "{a} is new", MOVED: "the {name} has moved", PASSED: "{a} came and went",
    MISSING: "the {name} was not seen on the last visit", REMOVED: "the {name} was removed",
}  # fmt: skip


def appearances(inquiry: Inquiry) -> Answer:
    subject = inquiry.plan.subjects[0]
    found = [one.best for one in inquiry.needed(subject)]
    if orders := {letter: _landmarks(inquiry, text) for letter, text in inquiry.plan.options.items()}:
        ranked = sorted((one.best for one in inquiry.appearances(subject, DOUBTFUL)), key=lambda one: -one.score)
        picks = {len(order): sorted(ranked[: len(order)], key=lambda one: one.keyframe_id) for order in orders.values()}
        miscount = {length: abs(length - len(found)) for length in picks}

        def worth(letter: str) -> tuple[int, float]:
            pairs = zip(picks[len(orders[letter])], orders[letter])
            return -miscount[len(orders[letter])], sum(nearness(inquiry.search, one, name) for one, name in pairs)

        value = max(orders, key=worth)
        found, spots = picks[len(orders[value])], orders[value]
        inquiry.steps.append("Held each option's landmarks against what stood beside each appearance.")
    else:
        spots = [landmark_of(inquiry.search, one) or "nothing I could name" for one in found]
        value = ", ".join(spot.capitalize() for spot in spots)
    inquiry.topic = found[-1]
    stops = [f"by the {spot} at {inquiry.when(one.keyframe_id)}" for one, spot in zip(found, spots)]
    text = f"The {found[0].noun} appeared {counted(len(found), 'time')}: {', then '.join(stops)}."
    return inquiry.answer(f"{value}. {text}" if orders else text, value, map(inquiry.evidence, found))


def elsewhere(inquiry: Inquiry) -> Answer:
    search, landmark = inquiry.search, inquiry.noun(inquiry.plan.subjects[0])
    odd = transients(search)
    near = sorted(((nearness(search, one, landmark), one) for one in odd), key=_worth, reverse=True)
    beside = [(closeness, search.with_crop(one)) for closeness, one in near[:MOST_CHECKED] if closeness > -3]
    if not (beside := [(closeness, one) for closeness, one in beside if one.score > -2]):
        raise UnanswerableError(f"I didn't see anything appear beside {indefinite(landmark)}.")
    first = search.narrowed(max(beside, key=_worth)[1])
    inquiry.steps += [
        f"Of {len(odd)} things that showed for a moment, one was by the {landmark}: {inquiry.when(first.keyframe_id)}.",
        f"Named it: {indefinite(first.noun)}.",
        f"Asked again: where else did the {first.noun} appear?",
    ]
    found = inquiry.appearances(first.noun, DOUBTFUL / 3)
    others = [one.best for one in found if not one.first_id - 1 <= first.keyframe_id <= one.last_id + 1]
    if not others:
        text = f"{indefinite(first.noun)} appeared beside the {landmark}, but I didn't see it anywhere else."
        return inquiry.answer(text, None, [inquiry.evidence(first)])
    # Another of its kind may simply stand somewhere, so one that was as fleeting comes first.
    second = inquiry.topic = max(others, key=lambda one: -1 if one.instance else one.score)
    if options := {letter: _landmarks(inquiry, text)[0] for letter, text in inquiry.plan.options.items()}:
        value = max(options, key=lambda letter: nearness(search, second, options[letter]))
        spot = options[value]
    else:
        value = spot = landmark_of(search, second) or inquiry.places.label(inquiry.evidence(second).place_id)
    text = (
        f"{indefinite(first.noun).capitalize()} appeared beside the {landmark} at {inquiry.when(first.keyframe_id)}, "
        f"and by the {spot.removeprefix('the ')} at {inquiry.when(second.keyframe_id)}."
    )
    return inquiry.answer(f"{value}. {text}" if options else text, value, map(inquiry.evidence, (first, second)))


def _worth(pair: tuple[float, Glimpse]) -> float:
    closeness, glimpse = pair
    return min(closeness, 2) + min(glimpse.score, 6)


def unusual(inquiry: Inquiry) -> Answer:
    candidates = [one for one in transients(inquiry.search) if one.keyframe_id in inquiry.scope][:MOST_LISTED]
    odd = [inquiry.search.narrowed(one) for one in map(inquiry.search.with_crop, candidates) if one.score > 2]
    inquiry.steps.append(f"Found {len(odd)} things that showed for a moment only.")
    changed = what_changed(inquiry)
    phrases = [f"{indefinite(one.noun)} showed for a moment at {inquiry.when(one.keyframe_id)}" for one in odd]
    phrases += [str(changed.value)] * bool(changed.evidence)
    if not phrases:
        return inquiry.answer(f"I noticed nothing unusual{inquiry.scope_text}.", "nothing")
    inquiry.topic = odd[0] if odd else inquiry.topic
    return inquiry.answer(
        f"{'; '.join(phrases)}.", "; ".join(phrases), [*map(inquiry.evidence, odd), *changed.evidence]
    )


def what_changed(inquiry: Inquiry) -> Answer:
    inventory, kinds = inquiry.inventory, ASKED_FOR.get(inquiry.plan.relation or "", TOLD.keys())
    instances = {one.id: instance for instance, one in inventory.likely.items()}
    moments_s = {inventory.overall_s(key) for key in inquiry.scope}
    found = [
        change
        for change in changes(inventory)
        if change.kind in kinds
        and (not inquiry.plan.place or change.object.place_id in inquiry.place_ids)
        and (not inquiry.plan.time or any(abs(change.noticed_s - time_s) < 0.01 for time_s in moments_s))
    ]
    inquiry.steps.append(
        f"Checked each of {counted(len(instances), 'object')} against the other views of where it stood."
    )
    if not found:
        return inquiry.answer(f"I noticed no such change{inquiry.scope_text}.", "nothing")
    inquiry.topic = inquiry.glimpse_of(instances[found[0].object.id], found[0].object.name)
    phrases = [
        TOLD[one.kind].format(a=indefinite(one.object.name), name=one.object.name)
        + (f" {one.distance_m:.1f} m" if one.distance_m else "")
        for one in found
    ]
    # One piece of evidence for each change, and then the rest.
    evidence = [one.evidence[0] for one in found] + [item for one in found for item in one.evidence[1:]]
    told = [phrase + f" ({count} of them)" * (count > 1) for phrase, count in Counter(phrases).items()]
    return inquiry.answer(f"{listed(told)}.", "; ".join(phrases), evidence)


def _landmarks(inquiry: Inquiry, option: str) -> list[str]:
    parts = re.split(r"\s*(?:,|;|->|\u2192|\bthen\b)\s*", option.casefold().strip(" ."))
    phrases = [re.sub(r"^(?:beside|by|near|on|in|at|next to) ", "", part) for part in parts if part] or [option]
    return [noun_of(phrase, inquiry.inventory.vocabulary.meanings) or phrase for phrase in phrases]
