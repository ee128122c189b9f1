"""One question being answered: its plan, the memory, and the steps taken so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from ...memory.objects.instances import Instance
from ..answers import Answer, Evidence, Value
from ..inventory.inventory import Inventory
from ..language.nouns import indefinite, noun_of, nouns_in
from ..language.plans import IT, Kind, Plan
from ..language.times import clock_text, read_time
from ..retrieval.places import PlaceNames
from ..retrieval.search import STEADY_SCORE, Appearance, Glimpse, Search

# Words that follow "the" without naming anything that could be seen or missed.
ABSTRACT = set(
    """video clip footage recording scene picture image frame camera time moment beginning start end middle colour size
    shape weather room place left right top bottom front back first last second same thing object item way view reason
    cause name kind type sort number day wall floor ceiling ground background light lighting style mood one bit lot few
    other story part while""".split()  # noqa: SIM905
)


class UnanswerableError(Exception):
    """Ends an inquiry with "I don't know", and why."""


@dataclass
class Inquiry:
    question: str
    text: str
    """The question, stripped to what it asks."""
    plan: Plan
    inventory: Inventory
    search: Search
    places: PlaceNames
    topic: Glimpse | None
    """What "it" stands for. Answering may change it."""
    steps: list[str] = field(default_factory=list)

    def answer(
        self, text: str, value: Value, evidence: Iterable[Evidence] = (), range: tuple[int, int] | None = None
    ) -> Answer:
        return Answer(self.question, text[:1].upper() + text[1:], value, range, self.steps, list(evidence))

    def noun(self, subject: str) -> str:
        if subject != IT:
            return subject
        if self.topic is None:
            raise UnanswerableError('I don\'t know what "it" is. Name the thing that you mean.')
        return self.topic.noun

    def is_noun(self, subject: str) -> bool:
        return subject == IT or noun_of(subject, self.inventory.vocabulary.meanings) == subject

    def appearances(self, subject: str, least: float = 0.0) -> list[Appearance]:
        """Within the plan's place and time."""
        every_glimpse = self.plan.kind in (Kind.APPEARANCES, Kind.ELSEWHERE)
        found = list(filter(self._is_in_scope, self.search.appearances(self.noun(subject), least, every_glimpse)))
        if subject == IT and self.topic and self.topic.instance:
            own = [one for one in found if one.best.instance and one.best.instance.id == self.topic.instance.id]
            found = own or [Appearance(self.topic, self.topic.keyframe_id, self.topic.keyframe_id)]
        self.steps.append(f"Searched the objects, regions and moments for {self.noun(subject)!r}: {len(found)} found.")
        return found

    def needed(self, subject: str) -> list[Appearance]:
        if not (found := self.appearances(subject)):
            raise UnanswerableError(f"I didn't see {indefinite(self.noun(subject))}{self.scope_text}.")
        return found

    def insist_on_nouns(self, text: str) -> None:
        """An event or a detail can't be read from pictures that lack what it is about."""
        for readings in nouns_in(text, self.inventory.vocabulary.meanings)[:2]:
            if ABSTRACT.isdisjoint(readings) and not any(self.places.is_room(noun) for noun in readings):
                ordered = sorted(readings, key=lambda noun: noun not in self.inventory.vocabulary.meanings)
                if not any(
                    self.search.appearances(noun, every_glimpse=True, look_again=False) or self.search.is_scene(noun)
                    for noun in ordered
                ):
                    raise UnanswerableError(f"I didn't see {indefinite(ordered[0])}.")

    @cached_property
    def scope(self) -> set[int]:
        """The keyframes in the plan's place and time."""
        inventory, keys = self.inventory, self.inventory.keyframes.keys()
        if self.plan.place:
            keys = [key for key in keys if inventory.visit_at(key).place_id in self.place_ids]
        if self.plan.time:
            try:
                test, needs_clock = read_time(self.plan.time, inventory.length_s, datetime.now().astimezone())
            except ValueError as error:
                raise UnanswerableError(f"I can't read that time: {error}.") from None
            if needs_clock and not any(source.started_at for source in inventory.sources.values()):
                raise UnanswerableError("I don't know the time of day at which this was filmed.")
            keys = [
                key for key in keys if any(test(time_s, inventory.clock_at(key, time_s)) for time_s in self._shown(key))
            ]
        return set(keys)

    @cached_property
    def place_ids(self) -> list[int]:
        if not (found := self.places.called(self.plan.place or "")):
            raise UnanswerableError(f"I don't know of a place called {self.plan.place!r}.")
        return found

    @property
    def scope_text(self) -> str:
        place = self.plan.place and (
            " here" if self.plan.place == "here" else f" in {self.places.phrase(self.plan.place)}"
        )
        return (place or "") + (f" {self.plan.time}" if self.plan.time else "")

    def holds(self, instance: Instance) -> bool:
        """Whether a thing is in the plan's place, and was seen in its time."""
        if self.plan.place and instance.place_id not in self.place_ids:
            return False
        return not self.plan.time or not self.scope.isdisjoint(self.inventory.seen_in(instance))

    def evidence(self, glimpse: Glimpse) -> Evidence:
        if glimpse.instance:
            return self.inventory.evidence_of(glimpse.instance, glimpse.keyframe_id)
        box = self.inventory.detection(glimpse.detection_id).box if glimpse.detection_id else None
        return self.inventory.evidence_at(glimpse.keyframe_id, box)

    def glimpse_of(self, instance: Instance, noun: str) -> Glimpse:
        """Its clearest view so far, within the plan's time."""
        keys = [key for key in instance.keyframe_ids if key in self.inventory.keyframes]
        if self.plan.time:
            keys = [key for key in (*keys, *self.inventory.seen_in(instance)) if key in self.scope] or keys
        return Glimpse(noun, keys[0], STEADY_SCORE, None, instance)

    def when(self, keyframe_id: int, overall_s: float | None = None) -> str:
        """The time of a keyframe, or another time in its source, in words."""
        inventory = self.inventory
        overall_s = inventory.overall_s(keyframe_id) if overall_s is None else overall_s
        if clock := inventory.clock_at(keyframe_id, overall_s):
            return f"{clock:%H:%M:%S on %d %B}"
        source = inventory.sources[inventory.keyframes[keyframe_id].source_id]
        return clock_text(overall_s - source.offset_s) + f" of {source.short_name}" * (len(inventory.sources) > 1)

    def _shown(self, keyframe_id: int) -> Iterable[float]:
        """Moments at which the keyframe was the latest. A still scene has one keyframe however long it lasts."""
        start_s, end_s = self.inventory.overall_s(keyframe_id), self.inventory.shown_until_s(keyframe_id)
        return (start_s + step for step in range(0, int(end_s - start_s) + 1, 3))

    def _is_in_scope(self, appearance: Appearance) -> bool:
        if appearance.best.instance and self.plan.place and appearance.best.instance.place_id not in self.place_ids:
            return False
        return not self.scope.isdisjoint(range(appearance.first_id, appearance.last_id + 1))


def listed(phrases: Sequence[str]) -> str:
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} and {phrases[-1]}"
