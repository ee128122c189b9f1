"""How many, and whether any."""

from ...memory.objects.instances import Instance
from ..answers import Answer
from ..inventory.inventory import BELIEVED, PRESENT
from ..language.nouns import counted, indefinite, plural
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

    beliefs: dict[Instance, float] = {}
    for one in (one for noun in nouns for one in inventory.candidates(noun) if inquiry.holds(one.instance)):
        beliefs[one.instance] = max(one.belief, beliefs.get(one.instance, 0))
    gone = [
        instance for instance, belief in beliefs.items() if belief > BELIEVED and inventory.status(instance) != PRESENT
    ]
    is_now = inquiry.plan.relation == "now"
    if is_now:
        beliefs = {instance: belief for instance, belief in beliefs.items() if inventory.status(instance) == PRESENT}
    instances = [
        instance
        for instance in sorted(beliefs, key=lambda instance: -beliefs[instance])
        if beliefs[instance] > BELIEVED
    ]
    fewest = sum(belief > CERTAIN for belief in beliefs.values())
    most = sum(1 + instance.lookalikes for instance, belief in beliefs.items() if belief > POSSIBLE)
    evidence = [inventory.evidence_of(instance) for instance in instances]
    if instances:
        inquiry.topic = inquiry.glimpse_of(instances[0], nouns[0])

    what = " or ".join(noun if len(instances) == 1 else plural(noun) for noun in nouns)
    if is_now:
        text = f"When I last looked there {'was' if len(instances) == 1 else 'were'} {len(instances) or 'no'} {what}"
    else:
        text = f"I saw {len(instances)} {what}" if instances else f"I didn't see any {what}"
    places = len({item.place_id for item in evidence})
    text += inquiry.scope_text or f" in {places} places" * (places > 1)
    text += "." if fewest == most else f" (there may be {fewest} to {most})."
    if gone:
        some = len(gone) if len(gone) < len(instances) else "It" if len(instances) == 1 else "All"
        text += f" I had seen {len(gone)} that had gone by then." if is_now else f" {some} had gone when I last looked."
    inquiry.steps += [
        f"Recalled {len(inventory.instances)} candidate objects from {counted(len(inventory.visits), 'visit')}.",
        f"Compared each with {' and '.join(map(repr, nouns))} and with {len(inventory.vocabulary.names)} known words.",
        *(f"Took a second look at the keyframes for {noun!r}." for noun in nouns if inventory.needs_second_look(noun)),
        f"Counted {len(instances)}, and left out {most - len(instances)} doubtful.",
    ]
    return inquiry.answer(text, len(instances), evidence, (fewest, most))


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
        if not (
            staying := [one for one in found if one.instance and inquiry.inventory.status(one.instance) == PRESENT]
        ):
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
