"""Carries out selections on the scene graph. Doubtful objects are kept, with their beliefs, for a count's range."""

import operator
from dataclasses import replace
from functools import cached_property

from ...memory.objects.instances import Instance
from ..graph.scene_graph import SceneGraph
from ..inventory.changes import MOVED, NEW
from ..inventory.inventory import PRESENT
from ..language.nouns import indefinite
from ..language.phrasing import Phrasing
from ..language.rooms import ROOM_KINDS, ROOM_SYNONYMS
from ..language.selections import (
    ANYTHING,
    ANYWHERE,
    SURFACES,
    AllOf,
    Among,
    AnyOf,
    Between,
    Compared,
    Condition,
    Distance,
    Either,
    KindIn,
    Looks,
    Measure,
    Not,
    Number,
    Objects,
    Places,
    Previous,
    Related,
    Selection,
    Status,
    Top,
    is_of_places,
)  # fmt: skip
from ..language.wording import folded
from .measures import Measures
from .members import Member, UnanswerableError, UnseenError, sure
from .scope import Scope
from .spatial import is_between, is_on_surface, pairs

SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}


class Selector:
    """`topic` is what the last answer was about. Each selection adds a line to `steps`."""

    def __init__(self, graph: SceneGraph, scope: Scope, topic: list[Member], steps: list[str]) -> None:
        self.scope = scope
        self.measures = Measures(graph, scope, self.select, self.needed)
        given = {*map(folded, graph.places.given.values()), *graph.given_names}
        self.phrasing = Phrasing(given, *((topic[0].noun, graph.places.label(topic[0].place_id)) if topic else ()))
        self.notes: list[str] = []
        """What the answer's text ends with."""
        self.landmarks: list[Member] = []
        """Whatever the members were found to stand in a relation to."""
        self._graph, self._inventory, self._topic, self._steps = graph, graph.inventory, topic, steps
        self._selected: dict[Selection, list[Member]] = {}

    def select(self, selection: Selection) -> list[Member]:
        """Those within the scope, the surest first."""
        if selection not in self._selected:
            found = self._selected[selection] = self._members(selection)
            doubtful = len(found) - len(sure(found))
            self._steps.append(
                f"Selected {self.phrasing.bare(selection, True)}: {len(found) - doubtful}"
                + f", and {doubtful} doubtful" * bool(doubtful)
                + "."
            )
        return self._selected[selection]

    def needed(self, selection: Selection) -> list[Member]:
        """The sure ones of a selection that the question takes for granted."""
        if found := sure(self.select(selection)):
            return found
        fault = UnanswerableError if is_of_places(selection) else UnseenError
        raise fault(f"I didn't see {self.phrasing.indefinite(selection)}{self.scope_text}.")

    def passing(self, members: list[Member], condition: Condition) -> list[Member]:
        match condition:
            case Not(inner):
                passed = {
                    one.key for one in self.passing(members, inner) if one.is_sure or not isinstance(inner, Looks)
                }
                return [one for one in members if one.key not in passed]
            case AnyOf(parts):
                return _united([self.passing(members, part) for part in parts])
            case AllOf(parts):
                for part in sorted(parts, key=lambda part: isinstance(part, Top)):
                    members = self.passing(members, part)
                return members
            case Among(Previous()) if not self._topic:
                return []
            case Among(selection):
                keys = {one.key for one in self._anywhere.select(selection) if one.is_sure}
                return [one for one in members if one.key in keys]
            case KindIn(places):
                names = [
                    {self._graph.name(one) for one in self._graph.likely_in[own.place_id]}
                    for own in self._anywhere.needed(places)
                ]
                return [
                    one
                    for one in members
                    if one.instance and all(self._graph.name(one.instance) in own for own in names)
                ]
            case Looks(quality):
                return self._looking(members, quality)
            case Status(status):
                return [
                    one
                    for one in members
                    if self._has_status(one.instance, status) or (one.is_place and status == "present")
                ]
            case Related():
                return self._related(members, condition)
            case Between(first, second):
                ends = [[one.instance for one in self._anywhere.needed(own) if one.instance] for own in (first, second)]
                return [
                    one for one in members if one.instance
                    and any(is_between(self._graph, one.instance, a, b)
                            for a in ends[0] if a.place_id == one.place_id for b in ends[1])
                ]  # fmt: skip
            case Top(measure, extreme, rank):
                return self._top(sure(members), measure, extreme, rank)
        assert isinstance(condition, Compared)
        return self._compared(members, condition)

    @cached_property
    def scope_text(self) -> str:
        places, scope = self._graph.places, self.scope
        is_everywhere = scope.place_ids is None or len(scope.place_ids) == len(places.called(ANYWHERE)) > 1
        where = "" if is_everywhere else f" in {' or '.join(map(places.label, sorted(scope.place_ids or ())))}"
        return where + f" {scope.time}" * bool(scope.time)

    @cached_property
    def _anywhere(self) -> "Selector":
        """A landmark needn't have been in view at the time asked."""
        if not self.scope.time:
            return self
        other = Selector(self._graph, Scope(self._graph, self.scope.place_ids), self._topic, self._steps)
        other.notes = self.notes
        return other

    def _members(self, selection: Selection) -> list[Member]:
        if isinstance(selection, Either):
            return _united(list(map(self.select, selection.parts)))
        if isinstance(selection, Places):
            places = self._graph.places
            found = [
                Member(places.kind(own), own, is_place=True)
                for own in places.called(selection.name, selection.is_plural)
            ]
            kind = ROOM_SYNONYMS.get(selection.name, selection.name)
            if kind in ROOM_KINDS and found and found[0].noun != kind:
                self.notes.append(f"I took {places.label(found[0].place_id)} for the {selection.name}.")
        elif isinstance(selection, Previous):
            found = self._previous(selection)
        else:
            assert isinstance(selection, Objects)
            found, selection = self._objects(selection)
        found = list(filter(self.scope.holds, found))
        return self.passing(found, AllOf(selection.where)) if selection.where else found

    def _previous(self, selection: Previous) -> list[Member]:
        if not self._topic:
            raise UnanswerableError('I don\'t know what "it" is. Name the thing that you mean.')
        found = [replace(one, keyframe_id=None) if one.instance or one.is_place else one for one in self._topic]
        if selection.as_places:
            return [
                Member(self._graph.places.kind(own), own, is_place=True)
                for own in dict.fromkeys(one.place_id for one in found)
            ]
        return found if selection.is_plural else found[:1]

    def _objects(self, selection: Objects) -> tuple[list[Member], Objects]:
        """With what is left of the selection to apply."""
        inventory, noun = self._inventory, selection.noun
        if selection.id is not None:
            return self._by_id(selection.id, noun), selection
        if named := self._graph.given_names.get(folded(noun)):
            return [Member(noun, one.place_id, 1.0, one) for one in named], selection
        if noun == ANYTHING and noun not in inventory.vocabulary.meanings:
            # A list is made of the surest things. Asking about one spot, or about a change, brings out the rest.
            is_narrow = any(
                isinstance(one, Status | Between) or (isinstance(one, Related) and not is_of_places(one.to))
                for own in selection.where
                for one in own.walk()
            )
            return self.named(is_narrow), selection
        asked, looks = noun, [one for one in selection.where if isinstance(one, Looks)][:1]
        if looks:
            asked, selection = (
                f"{looks[0].quality} {noun}",
                replace(selection, where=tuple(one for one in selection.where if one is not looks[0])),
            )
            asked = asked if inventory.needs_second_look(noun) or inventory.namer.knows(asked) else noun
        if inventory.needs_second_look(asked):
            self._steps.append(f"Took a second look at the keyframes for {asked!r}.")
        found = [Member(noun, one.instance.place_id, one.belief, one.instance) for one in inventory.candidates(asked)]
        if not sure(found):
            # What one keyframe plainly shows is there, though no map holds it.
            glimpsed = (
                Member(noun, inventory.visit_at(one.keyframe_id).place_id, belief, None, one.keyframe_id, one.id)
                for one, belief in inventory.glimpsed(asked)
            )
            found = sorted(filter(self.scope.holds, glimpsed), key=lambda one: -one.belief)[:1] + found
        return found, selection

    def named(self, with_likely: bool) -> list[Member]:
        """The listed objects, each under its own name."""
        found = [
            Member(self._graph.name(one) or ANYTHING, one.place_id, own.confidence, one)
            for one, own in self._inventory.counted.items()
            if own.is_listed or with_likely
        ]
        return sorted(sure(found), key=lambda one: -one.belief)

    def _by_id(self, object_id: int, noun: str) -> list[Member]:
        if (instance := self._graph.holder(object_id)) is None:
            return []
        name = self._graph.name(instance) or ANYTHING
        if noun not in (ANYTHING, name) and instance not in self._inventory.believed(noun, look_again=False):
            self.notes.append(f"I know object {object_id} as {indefinite(name)}, not {indefinite(noun)}.")
        return [Member(name, instance.place_id, 1.0, instance)]

    def _looking(self, members: list[Member], quality: str) -> list[Member]:
        if members and members[0].is_place:
            chosen = self._graph.places.that_look([one.place_id for one in members], quality)
            return [one for one in members if one.place_id in chosen]
        beliefs = {
            noun: {
                one.instance: one.belief for one in self._inventory.candidates(f"{quality} {noun}", look_again=False)
            }
            for noun in {one.noun for one in members}
        }
        return [
            replace(one, belief=min(one.belief, beliefs[one.noun][one.instance]))
            for one in members
            if one.instance in beliefs[one.noun]
        ]

    def _has_status(self, instance: Instance | None, status: str) -> bool:
        if instance is None:
            return False
        if status in ("present", "gone"):
            return (self._inventory.status(instance) == PRESENT) == (status == "present")
        if status == "away":
            return max(self._inventory.away_in(instance), default=0) > self._graph.seen_in(instance)[0]
        return (MOVED if status == "moved" else NEW, instance.id) in self._changes

    @cached_property
    def _changes(self) -> set[tuple[str, int]]:
        return {(one.kind, one.object.id) for one in self._graph.changes}

    def _related(self, members: list[Member], condition: Related) -> list[Member]:
        relation, to, graph = condition.relation, condition.to, self._graph
        if isinstance(to, Objects) and to.noun in SURFACES:
            if relation != "on":
                raise UnanswerableError(f"I can tell what is on the {to.noun}, but not what is {relation} it.")
            members = self.passing(members, AllOf(to.where)) if to.where else members
            return [one for one in members if one.instance and is_on_surface(graph, one.instance, to.noun)]
        others = self._anywhere.needed(to)
        if others[0].is_place:
            place_ids = {one.place_id for one in others}
            if relation in ("next to", "near") and all(one.is_place for one in members):
                place_ids = {door for own in place_ids for door in graph.walks.doorways[own]}
            elif relation not in ("in", "inside"):
                raise UnanswerableError(
                    f"I can tell what is in {self.phrasing.definite(to)}, but not what is {relation} it."
                )
            return [one for one in members if one.place_id in place_ids]
        if not any(one.instance for one in others):
            raise UnanswerableError(f"I saw {self.phrasing.definite(to)} too briefly to place it.")
        found = pairs(graph, members, relation, others)
        anchors = {own for one in sure(members) if one.instance for own in found.get(one.instance, ())}
        self.landmarks += [one for one in others if one.instance in anchors] or others[:1]
        return [one for one in members if one.instance in found]

    def _top(self, members: list[Member], measure: Measure, extreme: str, rank: int) -> list[Member]:
        """All that tie."""
        if isinstance(measure, Distance) and isinstance(measure.to, Selection) and extreme == "least":
            # What is on a thing or is part of it isn't the nearest other thing.
            borne = pairs(self._graph, members, "in", self.needed(measure.to))
            members = [one for one in members if one.instance not in borne] or members
        values = {one: own.value for one, own in self.measures.of(members, measure).items()}
        if members and not values:
            raise UnanswerableError("I can't measure them against each other, since no map shows them together.")
        levels = sorted(set(values.values()), reverse=extreme == "most")[rank - 1 : rank]
        return [
            one
            for one, own in values.items()
            if own in levels and (own or extreme == "least" or not isinstance(measure, Number))
        ]

    def _compared(self, members: list[Member], condition: Compared) -> list[Member]:
        values, than, test = self.measures.of(members, condition.measure), condition.than, SIGNS[condition.sign]
        if isinstance(than, Measure):
            others = self.measures.of(members, than)
            return [one for one, own in values.items() if one in others and test(own.value, others[one].value)]
        if isinstance(than, Selection):
            if not (others := self.measures.of(self.needed(than), condition.measure)):
                raise UnanswerableError(f"I can't measure {self.phrasing.definite(than)}.")
            other = (
                min(others, key=lambda one: others[one].value)
                if isinstance(condition.measure, Distance)
                else next(iter(others))
            )
            self.landmarks.append(other)
            return [one for one, own in values.items() if one.key != other.key and test(own.value, others[other].value)]
        return [one for one, own in values.items() if test(own.value, than)]


def _united(lists: list[list[Member]]) -> list[Member]:
    """Each thing once, as what it is most believed to be."""
    ranked, found = sorted((one for own in lists for one in own), key=lambda one: -one.belief), {}
    for one in ranked:
        found.setdefault(one.key, one)
    return list(found.values())
