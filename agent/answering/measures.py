"""The number that a measure gives for each of some objects or places."""

import math
from collections import Counter
from collections.abc import Callable

from ...memory.places.boxes import Box
from ...memory.places.estimates import Estimate
from ..graph.metric_maps import MetricMap
from ..graph.scene_graph import SceneGraph
from ..graph.sketches import SKETCH_ERROR_M, Sketch
from ..language.selections import Camera, Distance, Measure, Number, Seen, Selection, Size
from .members import Member, sure
from .scope import Scope
from .spatial import pairs

# The usual error of a distance between two boxes, beside that of the scale.
POSITION_ERROR_M = 0.12
# The camera's last position.
CAMERA = Member("camera", 0)


class Measures:
    """`select` gives the members of a selection, and `needed` those of one that the question takes for granted."""

    def __init__(
        self,
        graph: SceneGraph,
        scope: Scope,
        select: Callable[[Selection], list[Member]],
        needed: Callable[[Selection], list[Member]],
    ) -> None:
        self._graph, self._scope, self._select, self._needed = graph, scope, select, needed

    def of(self, members: list[Member], measure: Measure) -> dict[Member, Estimate]:
        """What can't be measured is left out."""
        if isinstance(measure, Number):
            return self._numbers(members, measure)
        if isinstance(measure, Distance):
            return {one: own for one, (own, _) in self.distances(members, measure).items()}
        assert isinstance(measure, Size | Seen)
        found = (
            (one, self.size(one, measure.side) if isinstance(measure, Size) else self.seen([one], measure.what))
            for one in members
        )
        return {one: own for one, own in found if own}

    def distances(
        self, members: list[Member], measure: Distance, others: list[Member] | None = None
    ) -> dict[Member, tuple[Estimate, Member]]:
        """To the nearest of the others that shares a map with it, with that one."""
        others = others or ([CAMERA] if isinstance(measure.to, Camera) else self._needed(measure.to))
        on_map, found = dict[int, list[Member]](), {}
        for other in others:
            for map_id in self.maps_of(other):
                on_map.setdefault(map_id, []).append(other)
        for one in members:
            near = dict.fromkeys(
                other for own in self.maps_of(one) for other in on_map.get(own, ()) if other.key != one.key
            )
            spans = [(self._distance(one, other, measure.between), other) for other in near]
            if spans:
                found[one] = min(spans, key=lambda span: span[0].value)
        return found

    def size(self, member: Member, side: str) -> Estimate | None:
        if member.is_place:
            return self._size_of_place(member.place_id, side)
        if member.instance is None:
            return None
        own = self._graph.geometry.of(member.instance)
        if side == "elevation":
            return _with_errors(own.elevation(member.instance), own)
        sides = own.sides(member.instance, member.noun)
        height, length, breadth = sides["height"], sides["length"], sides["breadth"]
        # A table is wide across its length, and a wardrobe or a screen along it.
        width = breadth if length.value > 1.5 * height.value and breadth.value > 0.75 * height.value else length
        return {
            "height": height, "length": length, "width": width, "depth": breadth, "area": length * breadth,
            "longest": max(height, length, key=lambda one: one.value), "size": height * length * breadth,
        }[side]  # fmt: skip

    def seen(self, members: list[Member], what: str) -> Estimate | None:
        """Of them all together."""
        scope = self._scope
        if what in ("first", "last"):
            ends = [own[0 if what == "first" else -1] for one in members if (own := scope.views(one))]
            return Estimate(scope.start_s(min(ends) if what == "first" else max(ends))) if ends else None
        runs = scope.runs(members)
        return Estimate(
            len(runs) if what == "times" else sum(scope.end_s(run[-1]) - scope.start_s(run[0]) for run in runs)
        )

    def map_of(self, *members: Member) -> MetricMap | Sketch | None:
        """The one that shows them all best, or failing any, the sketch of their place."""
        geometry = self._graph.geometry
        if all(one.instance for one in members) and (
            shared := geometry.shared(*(one.instance for one in members if one.instance))
        ):
            return shared
        common = set.intersection(*(set(self.maps_of(one)) for one in members))
        return None if not common else geometry.on(best) if (best := max(common)) > 0 else geometry.sketch(-best)

    def box(self, member: Member, own: MetricMap | Sketch) -> Box:
        """The member must be on the map."""
        if member.instance:
            return own.body(member.instance).box
        found = self._located(member)
        assert found
        return found[0].outline(found[1]) if member.is_place else Box(tuple(found[0].path[found[1]].tolist()))

    def maps_of(self, member: Member) -> list[int]:
        """With the sketch of its place, if it is on that."""
        if member.instance:
            sketch = self._graph.geometry.sketch(member.place_id)
            sketched = [sketch.id] if sketch and member.instance.map_id in sketch.placings else []
            return [*self._graph.geometry.maps_of(member.instance), *sketched]
        return [found[0].id] if (found := self._located(member)) else []

    def _located(self, member: Member) -> tuple[MetricMap, int] | None:
        geometry = self._graph.geometry
        return geometry.camera if member is CAMERA else geometry.room(member.place_id) if member.is_place else None

    def _distance(self, one: Member, other: Member, between: str) -> Estimate:
        own = self.map_of(one, other)
        assert own
        first, second = self.box(one, own), self.box(other, own)
        # From the camera or a place, it is over the floor.
        is_level = not (one.instance and other.instance)
        if between == "centres":
            return _with_errors(math.dist(first.centre[: 3 - is_level], second.centre[: 3 - is_level]), own)
        return _with_errors(first.level_gap(second) if is_level else first.gap(second), own)

    def _size_of_place(self, place_id: int, side: str) -> Estimate | None:
        found = self._graph.geometry.room(place_id)
        if found is None or side in ("height", "elevation"):
            return None
        area = found[0].area(found[1], self._graph.places.kind(place_id))
        if side in ("size", "area"):
            return area
        sides = found[0].outline(found[1]).size[:2]
        shape = max(sides) / min(sides) if min(sides) else 1.0
        return Estimate(
            math.sqrt(area.value * (shape if side in ("length", "longest") else 1 / shape)), area.error / math.sqrt(2)
        )

    def _numbers(self, members: list[Member], measure: Number) -> dict[Member, Estimate]:
        things, objects = sure(self._select(measure.of)), [one for one in members if not one.is_place]
        counts: Counter[object] = Counter(one.place_id for one in things)
        # A table "with" chairs has them beside it, and one "with" a vase has it on top.
        relations = (
            ("in", "next to")
            if measure.relation == "in" and getattr(measure.of, "noun", "") != "object"
            else (measure.relation,)
        )
        borne = {
            (thing, own)
            for one in relations
            for thing, bearers in pairs(self._graph, things, one, objects).items()
            for own in bearers
        }
        counts.update(own for _, own in borne)
        return {one: Estimate(counts[one.place_id if one.is_place else one.instance]) for one in members}


def _with_errors(metres: float, own: MetricMap | Sketch) -> Estimate:
    metres = math.hypot(metres, SKETCH_ERROR_M) if isinstance(own, Sketch) else metres
    return Estimate(metres, math.hypot(own.scale.metres.error, POSITION_ERROR_M / max(metres, 2 * POSITION_ERROR_M)))
