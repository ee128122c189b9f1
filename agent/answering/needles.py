"""Things that showed only for a moment: where, in what order, where else, and what was out of the ordinary."""

import re
from collections import Counter

from ..answers import Answer, Evidence
from ..inventory.changes import MOVED, NEW, PASSED
from ..inventory.inventory import MISSING, REMOVED
from ..language.nouns import counted, indefinite, noun_of
from ..language.phrasing import listed
from ..language.queries import Appearances, Changes, Elsewhere, Unusual
from ..language.selections import Either, Looks, Objects, Related, Selection, is_of_places
from ..retrieval.landmarks import landmark_of, nearness
from ..retrieval.search import Appearance, Glimpse
from ..retrieval.transients import transients
from .inquiry import Inquiry
from .members import Member, UnanswerableError

# With options, the number of appearances is given, so doubtful ones are worth having.
DOUBTFUL = -9.0
MOST_CHECKED, MOST_LISTED = 6, 12
ASKED_FOR = {"moved": {MOVED}, "gone": {MISSING, REMOVED, PASSED}, "new": {NEW}}
TOLD = {
    NEW: "{a} is new", MOVED: "the {name} has moved", PASSED: "{a} came and went",
    MISSING: "the {name} was not seen on the last visit", REMOVED: "the {name} was removed",
}  # fmt: skip


def appearances(inquiry: Inquiry[Appearances]) -> Answer:
    if is_of_places(subject := inquiry.plan.of):
        return _visits(inquiry)
    if not (found := [one.best for one in _appearances(inquiry, subject)]):
        raise UnanswerableError(f"I didn't see {inquiry.phrasing.indefinite(subject)}{inquiry.scope_text}.")
    if orders := {letter: _landmarks(inquiry, text) for letter, text in inquiry.plan.options.items()}:
        ranked = sorted((one.best for one in _appearances(inquiry, subject, DOUBTFUL)), key=lambda one: -one.score)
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
    inquiry.topic = [inquiry.member(found[-1])]
    stops = [f"by the {spot} at {inquiry.when(one.keyframe_id)}" for one, spot in zip(found, spots)]
    text = f"The {found[0].noun} appeared {counted(len(found), 'time')}: {', then '.join(stops)}."
    return inquiry.answer(f"{value}. {text}" if orders else text, value, _evidence(inquiry, *found))


def elsewhere(inquiry: Inquiry[Elsewhere]) -> Answer:
    search, (landmark, place_ids) = inquiry.search, _noun_and_places(inquiry, inquiry.plan.of)
    odd = [one for one in transients(search) if _is_within(inquiry, one, place_ids)]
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
    found = _appearances(inquiry, Objects(first.noun), DOUBTFUL / 3)
    others = [one.best for one in found if not one.first_id - 1 <= first.keyframe_id <= one.last_id + 1]
    if not others:
        text = f"{indefinite(first.noun)} appeared beside the {landmark}, but I didn't see it anywhere else."
        return inquiry.answer(text, None, _evidence(inquiry, first))
    # Another of its kind may simply stand somewhere, so one that was as fleeting comes first.
    second = max(others, key=lambda one: -1 if one.instance else one.score)
    inquiry.topic = [inquiry.member(second)]
    if options := {letter: _landmarks(inquiry, text)[0] for letter, text in inquiry.plan.options.items()}:
        value = max(options, key=lambda letter: nearness(search, second, options[letter]))
        spot = options[value]
    else:
        value = spot = landmark_of(search, second) or inquiry.places.label(inquiry.topic[0].place_id)
    text = (
        f"{indefinite(first.noun).capitalize()} appeared beside the {landmark} at {inquiry.when(first.keyframe_id)}, "
        f"and by the {spot.removeprefix('the ')} at {inquiry.when(second.keyframe_id)}."
    )
    return inquiry.answer(f"{value}. {text}" if options else text, value, _evidence(inquiry, first, second))


def _worth(pair: tuple[float, Glimpse]) -> float:
    closeness, glimpse = pair
    return min(closeness, 2) + min(glimpse.score, 6)


def unusual(inquiry: Inquiry[Unusual]) -> Answer:
    candidates = [one for one in transients(inquiry.search) if one.keyframe_id in inquiry.scope.moments][:MOST_LISTED]
    odd = [inquiry.search.narrowed(one) for one in map(inquiry.search.with_crop, candidates) if one.score > 2]
    inquiry.steps.append(f"Found {len(odd)} things that showed for a moment only.")
    _, changed, evidence = changes_told(inquiry, None)
    phrases = [
        f"{indefinite(one.noun)} showed for a moment at {inquiry.when(one.keyframe_id)}" for one in odd
    ] + changed
    if not phrases:
        return inquiry.answer(f"I noticed nothing unusual{inquiry.scope_text}.", "nothing")
    inquiry.topic = list(map(inquiry.member, odd)) or inquiry.topic
    return inquiry.answer(f"{'; '.join(phrases)}.", "; ".join(phrases), [*_evidence(inquiry, *odd), *evidence])


def what_changed(inquiry: Inquiry[Changes]) -> Answer:
    # Someone who has walked off isn't missing.
    told, phrases, evidence = changes_told(inquiry, inquiry.plan.kind, with_people=inquiry.plan.kind is None)
    if not told:
        return inquiry.answer(f"I noticed no such change{inquiry.scope_text}.", "nothing")
    return inquiry.answer(f"{listed(told)}.", "; ".join(phrases), evidence)


def changes_told(
    inquiry: Inquiry, kind: str | None, with_people: bool = True
) -> tuple[list[str], list[str], list[Evidence]]:
    """The changes within the scope: in words with repeats counted, in words one by one, and their evidence."""
    inventory, scope, kinds = inquiry.inventory, inquiry.scope, ASKED_FOR.get(kind or "", TOLD.keys())
    found = [
        change
        for change in inquiry.graph.changes
        if change.kind in kinds
        and (with_people or change.object.name not in ("person", "hand"))
        and (scope.place_ids is None or change.object.place_id in scope.place_ids)
        and (not scope.time or any(abs(change.noticed_s - inventory.overall_s(key)) < 0.01 for key in scope.moments))
    ]
    inquiry.steps.append(
        f"Checked each of {counted(len(inventory.likely), 'object')} against the other views of where it stood."
    )
    instances = {instance.id: instance for instance in inventory.likely} if found else {}
    inquiry.topic = [Member(one.object.name, one.object.place_id, 1.0, instances[one.object.id]) for one in found]
    phrases = [
        TOLD[one.kind].format(a=indefinite(one.object.name), name=one.object.name)
        + (f" {one.distance_m:.1f} m" if one.distance_m else "")
        for one in found
    ]
    # One piece of evidence for each change, and then the rest.
    views = [[item for item in one.evidence if not scope.time or item.keyframe_id in scope.moments] for one in found]
    evidence = [item for own in views for item in own[:1]] + [item for own in views for item in own[1:]]
    return (
        [phrase + f" ({count} of them)" * (count > 1) for phrase, count in Counter(phrases).items()],
        phrases,
        evidence,
    )


def _visits(inquiry: Inquiry[Appearances]) -> Answer:
    members = inquiry.topic = inquiry.selector.needed(inquiry.plan.of)
    stops = [(inquiry.inventory.visit_at(run[0]).place_id, run[0]) for run in inquiry.scope.runs(members)]
    text = ", then ".join(f"{inquiry.places.label(own)} at {inquiry.when(key)}" for own, key in stops)
    evidence = [inquiry.evidence(Member("place", own, is_place=True), key) for own, key in stops]
    return inquiry.answer(f"I was in {text}.", ", ".join(inquiry.places.label(own) for own, _ in stops), evidence)


def _appearances(inquiry: Inquiry, selection: Selection, least: float = 0.0) -> list[Appearance]:
    """Each keyframe is searched by itself, so a selection can be narrowed only by what one keyframe shows."""
    noun, place_ids = _noun_and_places(inquiry, selection)
    found = [
        one
        for one in inquiry.search.appearances(noun, least, every_glimpse=True)
        if _is_within(inquiry, one.best, place_ids)
    ]
    inquiry.steps.append(f"Searched the objects, regions and moments for {noun!r}: {len(found)} found.")
    return found


def _noun_and_places(inquiry: Inquiry, selection: Selection) -> tuple[str, set[int] | None]:
    where = getattr(selection, "where", ())
    rooms = [one.to for one in where if isinstance(one, Related) and is_of_places(one.to)]
    looks = [one.quality for one in where if isinstance(one, Looks)]
    if (
        len(rooms) + len(looks) < len(where)
        or getattr(selection, "id", None) is not None
        or isinstance(selection, Either)
    ):
        raise UnanswerableError(
            f"I can follow one kind of thing from frame to frame, but not {inquiry.phrasing.definite(selection)}."
        )
    noun = selection.noun if isinstance(selection, Objects) else inquiry.selector.needed(selection)[0].noun
    return " ".join([*looks, noun]), {
        one.place_id for own in rooms for one in inquiry.selector.needed(own)
    } if rooms else None


def _is_within(inquiry: Inquiry, glimpse: Glimpse, place_ids: set[int] | None) -> bool:
    return glimpse.keyframe_id in inquiry.scope.moments and (
        place_ids is None or inquiry.member(glimpse).place_id in place_ids
    )


def _evidence(inquiry: Inquiry, *glimpses: Glimpse) -> list[Evidence]:
    return [inquiry.evidence(inquiry.member(one)) for one in glimpses]


def _landmarks(inquiry: Inquiry, option: str) -> list[str]:
    parts = re.split(r"\s*(?:,|;|->|\u2192|\bthen\b)\s*", option.casefold().strip(" ."))
    phrases = [re.sub(r"^(?:beside|by|near|on|in|at|next to) ", "", part) for part in parts if part] or [option]
    return [noun_of(phrase, inquiry.inventory.vocabulary.meanings) or phrase for phrase in phrases]
