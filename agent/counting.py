"""Answers "how many" from an inventory."""

from dataclasses import replace

from ..memory.things import Thing
from .answers import Answer
from .inventory import BELIEVED, Inventory
from .questions import plural, read_count_question

CERTAIN, POSSIBLE = 0.75, 0.25
PLACE_NOUNS = {"place", "room", "location"}
UNREAD = 'I can\'t answer that. I count things in all that I have watched, as in "How many chairs are there?"'


def answer(question: str, inventory: Inventory) -> Answer:
    asked = read_count_question(question, inventory.vocabulary.meanings)
    if asked is None:
        return Answer(question, UNREAD, None, steps=["This is not a plain counting question."])
    if not inventory.visits:
        return Answer(question, "I haven't watched anything yet.", None, steps=["The memory holds no keyframe."])
    if len(asked.nouns) == 1 and asked.nouns[0] in {*PLACE_NOUNS, "visit"}:
        counted = _count_places(question, asked.nouns[0], inventory)
    else:
        counted = _count_things(question, asked.nouns, inventory)
    return _chosen(counted, asked.options) if asked.options else counted


def _count_things(question: str, nouns: list[str], inventory: Inventory) -> Answer:
    beliefs: dict[Thing, float] = {}
    for one in (one for noun in nouns for one in inventory.candidates(noun)):
        beliefs[one.thing] = max(one.belief, beliefs.get(one.thing, 0))
    things = inventory.things
    counted = [thing for thing in sorted(beliefs, key=lambda thing: -beliefs[thing]) if beliefs[thing] > BELIEVED]
    fewest = sum(belief > CERTAIN for belief in beliefs.values())
    most = sum(1 + thing.lookalikes for thing, belief in beliefs.items() if belief > POSSIBLE)
    evidence = [inventory.evidence_of(thing) for thing in counted]

    what = " or ".join(noun if len(counted) == 1 else plural(noun) for noun in nouns)
    text = f"I saw {len(counted)} {what}" if counted else f"I didn't see any {what}"
    if (places := len({item.place_id for item in evidence})) > 1:
        text += f" in {places} places"
    text += "." if fewest == most else f" (there may be {fewest} to {most})."
    steps = [
        f"Recalled {len(things)} candidate objects from {len(inventory.visits)} visit(s).",
        f"Compared each with {' and '.join(map(repr, nouns))} and with {len(inventory.vocabulary.names)} known words.",
        f"Counted {len(counted)}, and left out {most - len(counted)} doubtful.",
    ]
    return Answer(question, text, len(counted), (fewest, most), steps, evidence)


def _count_places(question: str, noun: str, inventory: Inventory) -> Answer:
    """A place has the id of its first visit."""
    visits = [visit for visit in inventory.visits if noun == "visit" or visit.id == visit.place_id]
    count, unit = len(visits), "visit" if noun == "visit" else "place"
    text = f"I know of {count} {unit if count == 1 else plural(unit)}."
    steps = [f"Counted the {plural(unit)} in the graph of places."]
    return Answer(question, text, count, (count, count), steps, [inventory.evidence_at(v.keyframe_id) for v in visits])


def _chosen(counted: Answer, options: dict[str, str]) -> Answer:
    """The option nearest the count, if one is within its range."""
    if not isinstance(counted.value, int) or counted.range is None:
        return counted
    count, (fewest, most) = counted.value, counted.range
    numbers = {letter: int(choice) for letter, choice in options.items() if choice.isdecimal()}
    fitting = [letter for letter, number in numbers.items() if fewest <= number <= most]
    letter = min(fitting, key=lambda letter: abs(numbers[letter] - count), default=None)
    return replace(
        counted, value=letter, text=f"{letter}. {counted.text}" if letter else f"{counted.text} No option fits."
    )
