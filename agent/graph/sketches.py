"""A rough plan of a place whose maps share no features, as among photos, pieced together by their objects."""

import cmath
from dataclasses import replace
from itertools import pairwise

from ...memory.objects.instances import Instance
from ...memory.places.alignment import Tie, aligned
from ...memory.places.estimates import Estimate
from ...memory.places.relations import Body
from ..inventory.inventory import Inventory
from .metric_maps import MetricMap
from .scale import ESTIMATED, Scale

# The errors of its lengths: a share of each, and metres that no nearness removes.
SKETCH_ERROR, SKETCH_ERROR_M = 0.4, 0.7
# Two pictures this close in time were taken from about one spot, and facing about the same way.
SOON_S = 2.0
SPOT_WEIGHT, HEADING_WEIGHT = 2.0, 1.0
MOST_MAPS = 120


class Sketch:
    """It stands in for a map where only level distances and directions are wanted. Its id is its place's, negated."""

    scale = Scale(Estimate(1.0, SKETCH_ERROR), ESTIMATED)

    def __init__(
        self, inventory: Inventory, place_id: int, maps: list[MetricMap], shown: dict[int, list[Instance]]
    ) -> None:
        self.id, maps = -place_id, sorted(maps, key=lambda one: -len(one.path))[:MOST_MAPS]
        self._maps = {one.id: one for one in maps}
        ties = [
            Tie(own.id, one, complex(*own.body(one).box.centre[:2]), _weight(inventory, own, one))
            for own in maps
            for one in shown[own.id]
        ]
        views = sorted((key, own.id, row) for own in maps for row, key in enumerate(own.world_map.keyframe_ids))
        for before, after in pairwise(views):
            first, second = inventory.store.keyframe(before[0]), inventory.store.keyframe(after[0])
            if before[1] != after[1] and first.source_id == second.source_id and second.time_s - first.time_s <= SOON_S:
                for _, map_id, row in (before, after):
                    spot, heading = (
                        complex(*self._maps[map_id].path[row, :2]),
                        complex(*self._maps[map_id].heading(row)),
                    )
                    ties.append(Tie(map_id, (after[0], "spot"), spot, SPOT_WEIGHT))
                    ties.append(Tie(map_id, (after[0], "ahead"), spot + heading / (abs(heading) or 1), HEADING_WEIGHT))
        self.placings, self._positions = aligned(ties) if ties else ({}, {})

    def body(self, instance: Instance) -> Body:
        """Its box on its own map, at the position that all the maps agree on."""
        own = self._maps[instance.map_id]
        (turn, shift), body = self.placings[own.id], own.body(instance)
        spot = self._positions.get(instance, turn * complex(*body.box.centre[:2]) + shift)
        height = own.elevation(instance) + body.box.size[2] / 2
        return replace(
            body, box=replace(body.box, centre=(spot.real, spot.imag, height), yaw=body.box.yaw + cmath.phase(turn))
        )


def _weight(inventory: Inventory, own: MetricMap, instance: Instance) -> float:
    """The middle of a long thing is wherever each view takes it to be."""
    return (
        inventory.counted[instance].confidence
        * own.layout.views_of(instance) ** 0.5
        / (0.5 + own.body(instance).box.length)
    )
