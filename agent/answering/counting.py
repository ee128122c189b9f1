"""How many, and whether any."""

from ...memory.things import Thing
from ..answers import Answer
from ..inventory import BELIEVED, PRESENT
from ..nouns import counted, indefinite, plural
from .inquiry import Inquiry

CERTAIN, POSSIBLE = 0.75, 0.25
PLACE_NOUNS = {"place", "room", "location", "visit"}


def count(inquiry: Inquiry) -> Answer:
    inventory, nouns = inquiry.inventory, list(map(inquiry.noun, inquiry.plan.subjects))
    if len(nouns) == 1 and (nouns[0] in PLACE_NOUNS or inquiry.places.is_room(nouns[0])):
        return _count_places(inquiry, nouns[0])
    if inquiry.plan.relation == "times":
        found = inquiry.appearances(nouns[0])
        text = f"{indefinite(nouns[0])} came into view {counted(len(found), 'time')}{inquiry.scope_text}."
        evidence = [inquiry.evidence(one.best) for one in found]
        return inquiry.answer(text, len(found), evidence, (len(found), len(found)))

    beliefs: dict[Thing, float] = {}
    for one in (one for noun in nouns for one in inventory.candidates(noun) if inquiry.holds(one.thing)):
        beliefs[one.thing] = max(one.belief, beliefs.get(one.thing, 0))
    gone = [thing for thing, belief in beliefs.items() if belief > BELIEVED and inventory.status(thing) != PRESENT]
    is_now = inquiry.plan.relation == "now"
    if is_now:
        beliefs = {thing: belief for thing, belief in beliefs.items() if inventory.status(thing) == PRESENT}
    things = [thing for thing in sorted(beliefs, key=lambda thing: -beliefs[thing]) if beliefs[thing] > BELIEVED]
    fewest = sum(belief > CERTAIN for belief in beliefs.values())
    most = sum(1 + thing.lookalikes for thing, belief in beliefs.items() if belief > POSSIBLE)
    evidence = [inventory.evidence_of(thing) for thing in things]
    if things:
        inquiry.topic = inquiry.glimpse_of(things[0], nouns[0])

    what = " or ".join(noun if len(things) == 1 else plural(noun) for noun in nouns)
    if is_now:
        text = f"When I last looked there {'was' if len(things) == 1 else 'were'} {len(things) or 'no'} {what}"
    else:
        text = f"I saw {len(things)} {what}" if things else f"I didn't see any {what}"
    places = len({item.place_id for item in evidence})
    text += inquiry.scope_text or f" in {places} places" * (places > 1)
    text += "." if fewest == most else f" (there may be {fewest} to {most})."
    if gone:
        some = len(gone) if len(gone) < len(things) else "It" if len(things) == 1 else "All"
        text += f" I had seen {len(gone)} that had gone by then." if is_now else f" {some} had gone when I last looked."
    inquiry.steps += [
        f"Recalled {len(inventory.things)} candidate objects from {counted(len(inventory.visits), 'visit')}.",
        f"Compared each with {' and '.join(map(repr, nouns))} and with {len(inventory.vocabulary.names)} known words.",
        *(f"Took a second look at the keyframes for {noun!r}." for noun in nouns if inventory.needs_second_look(noun)),
        f"Counted {len(things)}, and left out {most - len(things)} doubtful.",
    ]
    return inquiry.answer(text, len(things), evidence, (fewest, most))


def exists(inquiry: Inquiry) -> Answer:
    subject = inquiry.plan.subjects[0]
    noun = inquiry.noun(subject)
    if inquiry.places.is_room(noun):
        counted_places = _count_places(inquiry, noun)
        return inquiry.answer(counted_places.text, bool(counted_places.value), counted_places.evidence)
    found = sorted((one.best for one in inquiry.appearances(subject)), key=lambda glimpse: -glimpse.score)
    if not found:
        return inquiry.answer(f"No, I didn't see {indefinite(noun)}{inquiry.scope_text}.", False)
    if inquiry.plan.relation == "now":
        if not (staying := [one for one in found if one.thing and inquiry.inventory.status(one.thing) == PRESENT]):
            last = max(found, key=lambda glimpse: glimpse.keyframe_id)
            return inquiry.answer(
                f"No. I last saw it at {inquiry.when(last.keyframe_id)}.", False, [inquiry.evidence(last)]
            )
        found = staying
    inquiry.topic = found[0]
    place = inquiry.places.label(inquiry.evidence(found[0]).place_id)
    text = f"Yes, I saw {indefinite(noun)} in {place}, at {inquiry.when(found[0].keyframe_id)}."
    return inquiry.answer(text, True, map(inquiry.evidence, found[:5]))


def _count_places(inquiry: Inquiry, noun: str) -> Answer:
    """A place has the id of its first visit."""
    inventory = inquiry.inventory
    visits = [
        visit for visit in inventory.visits if noun in PLACE_NOUNS or visit.place_id in inquiry.places.called(noun)
    ]
    if inquiry.plan.place or inquiry.plan.time:
        visited = {inventory.visit_at(key).id for key in inquiry.scope}
        visits = [visit for visit in visits if visit.id in visited]
    unit = "visit" if inquiry.plan.relation == "times" else noun
    if unit != "visit":
        visits = list({visit.place_id: visit for visit in reversed(visits)}.values())[::-1]
    inquiry.steps.append(f"Counted the {plural(unit)} in the graph of places.")
    evidence = [inventory.evidence_at(visit.keyframe_id) for visit in visits]
    text = f"I know of {counted(len(visits), unit)}{inquiry.scope_text}."
    return inquiry.answer(text, len(visits), evidence, (len(visits), len(visits)))
