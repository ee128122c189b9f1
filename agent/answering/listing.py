"""Which things and places there are, by name, in groups, and as a summary."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace

from ..answers import Answer
from ..inventory.inventory import PRESENT
from ..language.nouns import counted
from ..language.phrasing import is_proper, listed
from ..language.queries import Group, Summary, Which
from ..language.selections import (
    ANYTHING,
    COLOURS,
    AllOf,
    Between,
    Camera,
    Compared,
    Condition,
    Distance,
    Number,
    Objects,
    Places,
    Related,
    Seen,
    Selection,
    Status,
    Top,
    is_of_places,
)  # fmt: skip
from .inquiry import Inquiry
from .measuring import told
from .members import Member, UnanswerableError, sure
from .needles import changes_told
from .reading import quality_of

MOST_KINDS, MOST_PLACES = 12, 20
# A summary shows each place, and no more objects than a reader would look through.
MOST_SHOWN = 200


def which(inquiry: Inquiry[Which]) -> Answer:
    of, selector = inquiry.plan.of, inquiry.selector
    members, where = sure(selector.select(of)), getattr(of, "where", ())
    if not any(isinstance(one, Status) for own in where for one in own.walk()):
        members = _still_there(inquiry, members)
    beside = next((one.to for one in where if isinstance(one, Related) and one.relation in ("near", "next to")), None)
    if beside and not is_of_places(of) and members:
        gaps = selector.measures.of(members, Distance(beside, "closest points"))
        members = sorted(gaps, key=lambda one: gaps[one].value)
    inquiry.topic = members
    if not members:
        return _nothing(inquiry, of, beside)
    if top := next((one for one in where if isinstance(one, Top)), None):
        return _top(inquiry, members, top)
    evidence = [*map(inquiry.evidence, members[:MOST_SHOWN]), *inquiry.landmarks()]
    if members[0].is_place:
        labels = [inquiry.places.label(one.place_id) for one in members]
        return inquiry.answer(f"{listed(labels)}.", ", ".join(labels), evidence)
    said = " ".join(filter(None, map(inquiry.phrasing.said, where)))
    said = (
        f"that {'is' if len(members) == 1 else 'are'} {said}"
        if said and not any(isinstance(one, Related | Compared | Between) for one in where[:1])
        else said
    )
    phrases = _tally(inquiry, members, by_number=beside is None)
    if isinstance(of, Objects) and of.noun == ANYTHING:
        _note_the_less_sure(inquiry, members, of.where)
    if len(members) == 1 and " in " not in f" {said}":
        said += f"{',' * bool(said)} in {inquiry.places.label(members[0].place_id)}"
    return inquiry.answer(
        f"I saw {listed(phrases)} {said.strip()}".rstrip() + f"{inquiry.scope_text}.", ", ".join(phrases), evidence
    )


def group(inquiry: Inquiry[Group]) -> Answer:
    plan, groups = inquiry.plan, defaultdict[str, list[Member]](list)
    inquiry.topic = members = sure(inquiry.selector.select(plan.of))
    what = inquiry.phrasing.bare(plan.of, True) + inquiry.scope_text
    for one in members:
        if plan.by == "place":
            groups[inquiry.places.label(one.place_id)].append(one)
        else:
            groups[
                _name(inquiry, one, is_narrow=True) if plan.by == "kind" else quality_of(inquiry, one, COLOURS)
            ].append(one)
    if not members:
        return inquiry.answer(f"I didn't see any {what}.", 0 if plan.asked == "number" else "nothing")
    ranked = sorted(groups, key=lambda name: len(groups[name]), reverse=plan.asked != "least")
    inquiry.steps.append(f"Grouped them by {plan.by}, into {len(ranked)}.")
    if plan.asked in ("most", "least"):
        ranked = [name for name in ranked if len(groups[name]) == len(groups[ranked[0]])]
    phrases = [
        counted(len(groups[name]), name)
        if plan.by == "kind"
        else f"{len(groups[name])} {'in ' * (plan.by == 'place')}{name}"
        for name in ranked
    ]
    evidence = [inquiry.evidence(one) for name in ranked for one in groups[name]]
    if plan.asked == "number":
        return inquiry.answer(
            f"I saw {counted(len(ranked), plan.by)} of {what}: {listed(phrases)}.", len(ranked), evidence
        )
    if plan.asked == "each":
        return inquiry.answer(f"Of {what} I saw {listed(phrases)}.", ", ".join(phrases), evidence)
    return inquiry.answer(
        f"Of {what}, I saw {'most' if plan.asked == 'most' else 'fewest'} of these: {listed(phrases)}.",
        ", ".join(ranked),
        evidence,
    )


def summary(inquiry: Inquiry[Summary]) -> Answer:
    selector, by_place = inquiry.selector, defaultdict[int, list[Member]](list)
    if not (places := selector.select(Places())):
        raise UnanswerableError(f"I wasn't watching{inquiry.scope_text}.")
    inquiry.topic = things = _still_there(inquiry, selector.select(Objects(is_plural=True)))
    for one in things:
        by_place[one.place_id].append(one)
    lines = [f"I saw {counted(len(places), 'place')}{f' {inquiry.plan.time}' * bool(inquiry.plan.time)}."] * (
        len(places) > 1
    )
    for place in places[:MOST_PLACES]:
        phrases, visits = _tally(inquiry, by_place[place.place_id]), len(inquiry.scope.runs([place]))
        phrases[MOST_KINDS:] = [counted(len(phrases) - MOST_KINDS, "other kind") + " of thing"] * (
            len(phrases) > MOST_KINDS
        )
        again = f", which I visited {visits} times," * (visits > 1)
        lines.append(f"In {inquiry.the(place)}{again} I saw {listed(phrases or ['nothing that I could name'])}.")
    lines += [f"Ask about the other {len(places) - MOST_PLACES} by their numbers."] * (len(places) > MOST_PLACES)
    if len(places) == 1:
        _note_the_less_sure(inquiry, things, ())
    changed, _, _ = changes_told(inquiry, None, with_people=False)
    lines.append(f"Of changes, {listed(changed)}." if changed else "I noticed no change.")
    inquiry.topic = places if len(places) == 1 else things
    evidence = map(inquiry.evidence, [*places[:MOST_PLACES], *things[:MOST_SHOWN]])
    return inquiry.answer(" ".join(lines), ", ".join(_tally(inquiry, things)) or "nothing", evidence)


def _note_the_less_sure(inquiry: Inquiry, told: list[Member], where: tuple[Condition, ...]) -> None:
    """The kinds that a list leaves out, though they are more likely there than not."""
    found = list(filter(inquiry.scope.holds, inquiry.selector.named(with_likely=True)))
    found, names = inquiry.selector.passing(found, AllOf(where)) if where else found, {one.noun for one in told}
    if kinds := _tally(inquiry, [one for one in _still_there(inquiry, sure(found)) if one.noun not in names], False):
        inquiry.notes.append(f"Less surely, I also saw {listed(kinds[:MOST_KINDS])}.")


def _still_there(inquiry: Inquiry, members: list[Member]) -> list[Member]:
    """Unless a time is asked about."""
    return [
        one
        for one in members
        if inquiry.scope.time or not one.instance or inquiry.inventory.status(one.instance) == PRESENT
    ]


def _nothing(inquiry: Inquiry[Which], of: Selection, beside: Selection | None) -> Answer:
    if beside and of == Objects(where=getattr(of, "where", ())[:1]):
        nearest = Top(Distance(beside, "closest points"), "least")
        with suppress(UnanswerableError):
            inquiry.topic = inquiry.selector.needed(Objects(where=(nearest,)))
            answer = _top(inquiry, inquiry.topic, nearest)
            return replace(answer, text=f"I saw nothing close to {inquiry.phrasing.definite(beside)}. {answer.text}")
    is_anything = isinstance(of, Objects) and of.noun == ANYTHING
    what = inquiry.phrasing.bare(of, True)
    text = (
        f"I saw nothing that I could name{what.removeprefix('objects')}"
        if is_anything and what.startswith("objects")
        else f"I didn't see any {what}"
    )
    return inquiry.answer(f"{text}{inquiry.scope_text}.", "nothing", inquiry.landmarks())


def _top(inquiry: Inquiry, members: list[Member], top: Top) -> Answer:
    """With what it measures, and for a number the things that were counted."""
    measure, first = top.measure, members[0]
    names = [inquiry.places.label(one.place_id) if one.is_place else _name(inquiry, one) for one in members]
    named = (
        names
        if first.is_place
        else [
            f"{'the ' * (not is_proper(name))}{name} in {inquiry.places.label(one.place_id)}"
            for name, one in zip(names, members)
        ]
    )
    named, end = (
        list(dict.fromkeys(named)),
        {"first": 0, "last": -1}.get(measure.what) if isinstance(measure, Seen) else None,
    )
    evidence = [inquiry.scaled(one, None if end is None else inquiry.scope.views(one)[end]) for one in members]
    if isinstance(measure, Number) and first.is_place:
        evidence += [
            inquiry.evidence(one) for one in sure(inquiry.selector.select(measure.of)) if one.place_id == first.place_id
        ]
    elif isinstance(measure, Distance) and not isinstance(measure.to, Camera):
        evidence.append(inquiry.scaled(inquiry.selector.measures.distances([first], measure)[first][1]))
    said, amount = inquiry.phrasing.said(top), told(inquiry, first, measure)
    verb = (
        ("has" if len(named) == 1 else "each have")
        if said.startswith("with ")
        else "is"
        if len(members) == 1
        else "are"
    )
    return inquiry.answer(
        f"{listed(named)} {verb} {said.removeprefix('with ')}{inquiry.scope_text}: {amount}.",
        ", ".join(dict.fromkeys(names)),
        evidence,
    )


def _name(inquiry: Inquiry, member: Member, is_narrow: bool = False) -> str:
    """What it is listed as, where that is a kind of what it was selected as: a fridge, and not an appliance."""
    vocabulary, listing = (
        inquiry.inventory.vocabulary,
        member.instance and inquiry.inventory.counted.get(member.instance),
    )
    meant = vocabulary.meanings.get(member.noun)
    if not (listing and member.instance and meant):
        return member.noun
    if member.instance.given_name or meant not in vocabulary.broader:
        return inquiry.graph.name(member.instance) or member.noun
    if meant not in vocabulary.kinds(listing.name):
        return member.noun
    is_anything = getattr(getattr(inquiry.plan, "of", None), "noun", ANYTHING) == ANYTHING
    return listing.name if is_narrow and not is_anything else member.noun


def _tally(inquiry: Inquiry, members: list[Member], by_number: bool = True) -> list[str]:
    counts = Counter(_name(inquiry, one) for one in members)
    return [
        name if is_proper(name) and number == 1 else counted(number, name)
        for name, number in (counts.most_common() if by_number else counts.items())
    ]
