"""How many, whether any, and more or fewer."""

from collections import Counter
from dataclasses import replace

from ..answers import Answer
from ..inventory.counts import count_range
from ..inventory.inventory import PRESENT
from ..language.nouns import counted
from ..language.phrasing import listed
from ..language.queries import CompareCounts, Count, Exists
from ..language.selections import Either, Objects, Places, Previous, Selection, Status, is_of_places
from .inquiry import Inquiry
from .members import Member, UnseenError, sure
from .selecting import SIGNS

NOW = Status("present")
MOST_SHOWN = 5


def count(inquiry: Inquiry[Count]) -> Answer:
    of, found = inquiry.plan.of, inquiry.selector.select(inquiry.plan.of)
    inquiry.topic = members = sure(found)
    evidence, (fewest, most) = list(map(inquiry.evidence, members)), _range(inquiry, found, of)
    what = inquiry.phrasing.bare(_ever(of), len(members) != 1) + inquiry.scope_text
    inquiry.steps.append(f"Counted {len(members)}.")
    if members and members[0].is_place:
        return inquiry.answer(f"I know of {len(members)} {what}.", len(members), evidence, (fewest, most))
    if is_now := of != _ever(of):
        text = f"When I last looked there {'was' if len(members) == 1 else 'were'} {len(members) or 'no'} {what}"
    else:
        text = f"I saw {len(members)} {what}" if members else f"I didn't see any {what}"
    if isinstance(of, Either) and len(kinds := Counter(one.noun for one in members)) > 1:
        text += f": {listed([counted(number, noun) for noun, number in kinds.items()])}"
    places = len({one.place_id for one in members})
    text += f"{',' * (' in ' in text or ':' in text)} in {places} places" * (places > 1)
    text += "." if fewest == most else f" (there may be {fewest} to {most})."
    if gone := _gone(inquiry, of):
        some = len(gone) if len(gone) < len(members) else "It" if len(members) == 1 else "All"
        text += f" I had seen {len(gone)} that had gone by then." if is_now else f" {some} had gone when I last looked."
    return inquiry.answer(text, len(members), evidence, (fewest, most))


def exists(inquiry: Inquiry[Exists]) -> Answer:
    of, members = inquiry.plan.of, list[Member]()
    parts = of.parts if inquiry.plan.every and isinstance(of, Either) else (of,)
    for part in parts:
        try:
            found = sure(inquiry.selector.select(part))
        except UnseenError as unseen:
            return inquiry.answer(f"No, {unseen}", False)
        if not found:
            return _absent(inquiry, part)
        members += found[: MOST_SHOWN if len(parts) == 1 else 1]
    inquiry.topic, evidence = members, list(map(inquiry.evidence, members))
    told = []
    for part, member in zip(parts, members):
        if member.is_place:
            what = inquiry.places.label(member.place_id)
        else:
            own = (
                _ever(part)
                if getattr(part, "noun", member.noun) == member.noun and not isinstance(part, Either)
                else None
            )
            what = inquiry.phrasing.indefinite(own or Objects(member.noun, getattr(_ever(part), "where", ())))
            what += f" in {inquiry.places.label(member.place_id)}" * (" in " not in what)
        told.append(f"{what}, at {inquiry.when(inquiry.scope.clearest(member))}")
    return inquiry.answer(f"Yes, I saw {listed(told)}.", True, evidence)


def compare_counts(inquiry: Inquiry[CompareCounts]) -> Answer:
    plan, sides, told, evidence = inquiry.plan, [], [], []
    for side in (plan.of, plan.than):
        if isinstance(side, int):
            sides.append((side, side, side))
            continue
        members = sure(found := inquiry.selector.select(side))
        sides.append((len(members), *_range(inquiry, found, side)))
        told.append(f"{len(members) or 'no'} {inquiry.phrasing.bare(side, len(members) != 1)}")
        evidence += map(inquiry.evidence, members)
    inquiry.topic = sure(inquiry.selector.select(plan.of))
    (first, *first_range), (second, *second_range) = sides
    text = f"I saw {listed(told)}{inquiry.scope_text}"
    if plan.sign == "-":
        verdict = f"{abs(first - second)} {'more' if first > second else 'fewer'}" if first != second else "as many"
        spread = first_range[0] - second_range[1], first_range[1] - second_range[0]
        return inquiry.answer(f"{verdict}: {text}.", first - second, evidence, spread)
    holds = SIGNS[plan.sign](first, second)
    if any(SIGNS[plan.sign](one, other) != holds for one in first_range for other in second_range):
        inquiry.notes.append("The counts are uncertain enough to change that.")
    return inquiry.answer(f"{'Yes' if holds else 'No'}, {text}.", holds, evidence)


def _absent(inquiry: Inquiry[Exists], selection: Selection) -> Answer:
    inquiry.topic = gone = _gone(inquiry, selection)
    if not gone:
        return inquiry.answer(
            f"No, I didn't see {inquiry.phrasing.indefinite(_ever(selection))}{inquiry.scope_text}.",
            False,
            inquiry.landmarks(),
        )
    last = max(gone, key=lambda one: inquiry.scope.views(one)[-1])
    key = inquiry.scope.views(last)[-1]
    return inquiry.answer(f"No. I last saw it at {inquiry.when(key)}.", False, [inquiry.evidence(last, key)])


def _range(inquiry: Inquiry, found: list[Member], selection: Selection) -> tuple[int, int]:
    if is_of_places(selection) or any(one.is_place for one in found):
        return len(found), len(found)
    return count_range([one.belief for one in found], inquiry.inventory.components.fitted.numbers)


def _ever(selection: Selection) -> Selection:
    """Whether or not it is still there."""
    if isinstance(selection, Either):
        return Either(tuple(map(_ever, selection.parts)))
    assert isinstance(selection, Objects | Places | Previous)
    return replace(selection, where=tuple(one for one in selection.where if one != NOW))


def _gone(inquiry: Inquiry, selection: Selection) -> list[Member]:
    found = sure(inquiry.selector.select(_ever(selection)))
    return [one for one in found if one.instance and inquiry.inventory.status(one.instance) != PRESENT]
