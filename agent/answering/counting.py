"""How many, and whether any."""

from dataclasses import dataclass

from ...memory.objects.instances import Instance
from ..answers import Answer
from ..inventory.counts import count_range
from ..inventory.inventory import PRESENT
from ..inventory.naming import BELIEVED
from ..language.nouns import counted, indefinite, plural
from ..language.plans import IT
from ..retrieval.search import Glimpse
from .inquiry import Inquiry

PLACE_NOUNS = {"place", "room", "location", "visit"}


@dataclass(frozen=True)
class Found:
    glimpse: Glimpse
    belief: float


def count(inquiry: Inquiry) -> Answer:
    inventory, nouns = inquiry.inventory, list(map(inquiry.noun, inquiry.plan.subjects))
    if len(nouns) == 1 and (nouns[0] in PLACE_NOUNS or inquiry.places.is_room(nouns[0])):
        return _count_places(inquiry, nouns[0])
    if inquiry.plan.relation == "times":
        found = inquiry.appearances(nouns[0])
        text = f"{indefinite(nouns[0])} came into view {counted(len(found), 'time')}{inquiry.scope_text}."
        evidence = [inquiry.evidence(one.best) for one in found]
        return inquiry.answer(text, len(found), evidence, (len(found), len(found)))

    found, gone = _tally(inquiry, nouns)
    sure = [one for one in found if one.belief > BELIEVED]
    fewest, most = count_range([one.belief for one in found], inventory.components.fitted.numbers)
    evidence = [inquiry.evidence(one.glimpse) for one in sure]
    inquiry.topic = sure[0].glimpse if sure else inquiry.topic

    what, is_now = (
        " or ".join(noun if len(sure) == 1 else plural(noun) for noun in nouns),
        inquiry.plan.relation == "now",
    )
    if is_now:
        text = f"When I last looked there {'was' if len(sure) == 1 else 'were'} {len(sure) or 'no'} {what}"
    else:
        text = f"I saw {len(sure)} {what}" if sure else f"I didn't see any {what}"
    places = len({item.place_id for item in evidence})
    text += inquiry.scope_text or f" in {places} places" * (places > 1)
    text += "." if fewest == most else f" (there may be {fewest} to {most})."
    if gone:
        some = len(gone) if len(gone) < len(sure) else "It" if len(sure) == 1 else "All"
        text += f" I had seen {len(gone)} that had gone by then." if is_now else f" {some} had gone when I last looked."
    inquiry.steps.append(f"Counted {len(sure)}, and left out {len(found) - len(sure)} doubtful.")
    return inquiry.answer(text, len(sure), evidence, (fewest, most))


def exists(inquiry: Inquiry) -> Answer:
    subject = inquiry.plan.subjects[0]
    noun = inquiry.noun(subject)
    if inquiry.places.is_room(noun):
        counted_places = _count_places(inquiry, noun)
        return inquiry.answer(counted_places.text, bool(counted_places.value), counted_places.evidence)
    found, gone = _tally(inquiry, [noun])
    if subject == IT and inquiry.topic and (own := inquiry.topic.instance):
        found = [one for one in found if one.glimpse.instance and one.glimpse.instance.id == own.id]
        gone = [one for one in gone if one.id == own.id]
    if not (sure := [one for one in found if one.belief > BELIEVED]):
        if not gone:
            return inquiry.answer(f"No, I didn't see {indefinite(noun)}{inquiry.scope_text}.", False)
        key, last = max(((inquiry.inventory.seen_in(one)[-1], one) for one in gone), key=lambda pair: pair[0])
        return inquiry.answer(
            f"No. I last saw it at {inquiry.when(key)}.", False, [inquiry.inventory.evidence_of(last, key)]
        )
    inquiry.topic, evidence = sure[0].glimpse, [inquiry.evidence(one.glimpse) for one in sure[:5]]
    place = inquiry.places.label(evidence[0].place_id)
    return inquiry.answer(
        f"Yes, I saw {indefinite(noun)} in {place}, at {inquiry.when(sure[0].glimpse.keyframe_id)}.", True, evidence
    )


def _tally(inquiry: Inquiry, nouns: list[str]) -> tuple[list[Found], list[Instance]]:
    """Whatever may be one of the nouns within the plan's place and time, the surest first, and those that have gone."""
    inventory, found = inquiry.inventory, dict[Instance | str, Found]()
    for noun in nouns:
        candidates = inventory.candidates(noun)
        for one in candidates:
            if inquiry.holds(one.instance) and (one.instance not in found or found[one.instance].belief < one.belief):
                found[one.instance] = Found(inquiry.glimpse_of(one.instance, noun), one.belief)
        if inquiry.plan.relation != "now" and not any(one.belief > BELIEVED for one in candidates):
            # What one keyframe plainly shows is there, though no map holds it.
            for detection, belief in sorted(inventory.glimpsed(noun), key=lambda pair: pair[1]):
                if detection.keyframe_id in inquiry.scope:
                    found[noun] = Found(Glimpse(noun, detection.keyframe_id, belief, detection.id), belief)
    inquiry.steps += [
        f"Recalled {len(inventory.instances)} candidate objects from {counted(len(inventory.visits), 'visit')}.",
        f"Weighed each as {' and as '.join(map(repr, nouns))}.",
        *(f"Took a second look at the keyframes for {noun!r}." for noun in nouns if inventory.needs_second_look(noun)),
    ]
    away = {key: one for key, one in found.items() if isinstance(key, Instance) and inventory.status(key) != PRESENT}
    kept = (one for key, one in found.items() if inquiry.plan.relation != "now" or key not in away)
    return sorted(kept, key=lambda one: -one.belief), [key for key, one in away.items() if one.belief > BELIEVED]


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
