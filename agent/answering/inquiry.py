"""One query being answered: what it may look at, what it has found, and how that is put in words."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from ..answers import Answer, Evidence, Value
from ..graph.scene_graph import SceneGraph
from ..inventory.inventory import Inventory
from ..language.nouns import indefinite, nouns_in
from ..language.phrasing import Phrasing, is_proper
from ..language.selections import Either, Selection
from ..language.times import clock_text
from ..retrieval.places import PlaceNames
from ..retrieval.search import Glimpse, Search
from .members import Member, UnanswerableError, UnseenError
from .scope import Scope
from .selecting import Selector

__all__ = ["ABSTRACT", "Inquiry", "UnanswerableError"]

# Words that follow "the" without naming anything that could be seen or missed.
ABSTRACT = set(
    """video clip footage recording scene picture image frame camera time moment beginning start end middle colour size
    shape weather room place left right top bottom front back first last second same thing object item way view reason
    cause name kind type sort number day wall floor ceiling ground background light lighting style mood one bit lot few
    other story part while title brand model make text pattern condition state""".split()  # noqa: SIM905
)
# "The sofa" may be any whose belief is within this of the surest one's. One further behind is more likely a mistake.
RIVAL = 0.15
Asked = TypeVar("Asked")


@dataclass
class Inquiry(Generic[Asked]):
    question: str
    text: str
    """The question, stripped to what it asks."""
    plan: Asked
    """The query."""
    graph: SceneGraph
    selector: Selector
    topic: list[Member]
    """What "it" and "they" stand for. Answering may change it."""
    steps: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        return self.selector.notes

    @property
    def inventory(self) -> Inventory:
        return self.graph.inventory

    @property
    def search(self) -> Search:
        return self.graph.search

    @property
    def places(self) -> PlaceNames:
        return self.graph.places

    @property
    def scope(self) -> Scope:
        return self.selector.scope

    @property
    def phrasing(self) -> Phrasing:
        return self.selector.phrasing

    @cached_property
    def scope_text(self) -> str:
        return self.selector.scope_text

    def answer(
        self, text: str, value: Value, evidence: Iterable[Evidence] = (), range: tuple[float, float] | None = None
    ) -> Answer:
        text = " ".join([text[:1].upper() + text[1:], *dict.fromkeys(self.notes)])
        return Answer(self.question, text, value, range, self.steps, list(evidence))

    def within_scope(self, answer: Answer) -> Answer:
        """An answer that was sought everywhere stands if its first moment is within the scope."""
        if answer.evidence and answer.evidence[0].keyframe_id not in self.scope.moments:
            raise UnanswerableError(f"I didn't see that happen{self.scope_text}.")
        return answer

    def likeliest(self, selection: Selection) -> list[Member]:
        """The sure ones. Options say that there is an answer, so with them a doubtful one will do, with a note."""
        try:
            found = self.selector.needed(selection)
            is_one = not (getattr(selection, "is_plural", False) or isinstance(selection, Either))
            return [one for one in found if not is_one or one.belief > found[0].belief - RIVAL]
        except UnseenError:
            if not (getattr(self.plan, "options", None) and (doubtful := self.selector.select(selection)[:1])):
                raise
        moment = self.when(self.scope.clearest(doubtful[0]))
        self.notes.append(
            f"I am not sure that I saw {self.phrasing.indefinite(selection)}, and took the likeliest, at {moment}."
        )
        return doubtful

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

    def evidence(self, member: Member, keyframe_id: int | None = None) -> Evidence:
        """Its clearest view within the scope, or a given one."""
        inventory, key = self.inventory, keyframe_id or self.scope.clearest(member)
        if member.instance:
            found = inventory.evidence_of(member.instance, key)
        else:
            found = inventory.evidence_at(
                key, inventory.detection(member.detection_id).box if member.detection_id else None
            )
        # Before a still camera, one picture stands for the later time that was asked about.
        delay_s = self.scope.start_s(key) - inventory.overall_s(key)
        return replace(found, time_s=round(found.time_s + delay_s, 3)) if delay_s else found

    def scaled(self, member: Member, keyframe_id: int | None = None) -> Evidence:
        """Evidence that also says how the metres of its map are known."""
        found, room = self.evidence(member, keyframe_id), member.is_place and self.graph.geometry.room(member.place_id)
        map_id = member.instance.map_id if member.instance else room and room[0].id
        return self.graph.with_scale(found, map_id) if map_id else found

    def landmarks(self) -> list[Evidence]:
        """Of what the selected things were held against, where that was seen within the scope."""
        return [self.evidence(one) for one in list(dict.fromkeys(self.selector.landmarks))[:5] if self.scope.holds(one)]

    def member(self, glimpse: Glimpse) -> Member:
        instance = glimpse.instance
        return Member.of_glimpse(
            glimpse, instance.place_id if instance else self.inventory.visit_at(glimpse.keyframe_id).place_id
        )

    def the(self, member: Member) -> str:
        if member.is_place:
            return self.places.label(member.place_id)
        return "the " * (not is_proper(member.noun)) + member.noun

    def when(self, keyframe_id: int, overall_s: float | None = None) -> str:
        """The time of a keyframe within the scope, or another time in its source, in words."""
        inventory = self.inventory
        overall_s = self.scope.start_s(keyframe_id) if overall_s is None else overall_s
        if clock := inventory.clock_at(keyframe_id, overall_s):
            return f"{clock:%H:%M:%S on %d %B}"
        source = inventory.sources[inventory.keyframes[keyframe_id].source_id]
        return clock_text(overall_s - source.offset_s) + f" of {source.short_name}" * (len(inventory.sources) > 1)
