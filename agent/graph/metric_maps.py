"""One map in metres and with z up: its scale, its floors, the boxes of what it shows, and the camera's path."""

import math
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from ...memory.objects.instances import Instance
from ...memory.places.boxes import Box
from ...memory.places.estimates import Estimate, fused
from ...memory.places.relations import STANDS, Body
from ..inventory.inventory import Inventory
from ..inventory.naming import BELIEVED
from ..language.units import read_size
from .depth_witness import depth_witness
from .scale import DRIFT_ERROR, MEASURED, STATED, Room, Scale, Specimen, estimated_scale, floor_z, measured_sides
from .usual_sizes import ROUND, USUAL_ROOMS_M2, UsualSize, usual_size

# A box whose outlines match a round thing's is narrower than the thing. Fitted on rendered rooms 0 to 5.
ROUND_GAIN, SQUARE_GAIN = 1.3, 1.06
# The error of the ratio of a box's level sides.
SHAPE_ERROR = 0.3
# The error of an outline's area when the camera has faced every way, and what it adds to have faced none.
OUTLINE_ERROR, UNSEEN_ERROR = 0.08, 2.0


class MetricMap:
    """`counted` are the counted instances that it shows."""

    def __init__(self, inventory: Inventory, map_id: int, counted: list[Instance]) -> None:
        self.id = map_id
        self.world_map, self.layout = inventory.scene.world_map_of[map_id], inventory.scene.layout_of[map_id]
        self._inventory, self._counted = inventory, counted
        for method in ("body", "sides", "area", "_floor_z"):
            vars(self)[method] = cache(getattr(self, method))

    @cached_property
    def scale(self) -> Scale:
        if self._fitted.source == MEASURED or not self._statements:
            return self._fitted
        # One that is stated later corrects an earlier one.
        instance, side, stated_m = self._statements[-1]
        return Scale(Estimate(stated_m, DRIFT_ERROR) / self._measured(instance)[side], STATED)

    def body(self, instance: Instance) -> Body:
        """What stands on the floor reaches down to it, unless that would make it too tall for its kind."""
        box, usual, metres = self._box(instance), self._usual(instance), self.scale.metres.value
        level = self._floor_under(instance)
        if usual and level is not None and box.size[2] < (height := box.top - level) < usual.height_m.range[1] / metres:
            box = Box((*box.centre[:2], level + height / 2), (*box.size[:2], height), box.yaw)
        x, y, z = self.path[self.row_of(instance)].tolist()
        return Body(box.scaled(metres), usual.traits if usual else (), (x, y, z))

    def sides(self, instance: Instance, noun: str | None = None) -> dict[str, Estimate]:
        """Its height, length and breadth: what was measured, drawn towards what is usual for its kind."""
        sides = {side: own * self.scale.metres for side, own in self._measured(instance).items()}
        if usual := self._usual(instance, noun):
            sides = {side: fused([own, getattr(usual, f"{side}_m")]) for side, own in sides.items()}
        sides |= {side: Estimate(stated_m) for own, side, stated_m in self._statements if own is instance}
        box = self._box(instance)
        return sides | {
            "breadth": sides["length"] * Estimate(max(min(box.size[:2]), 1e-6) / max(box.length, 1e-6), SHAPE_ERROR)
        }

    def elevation(self, instance: Instance) -> float:
        """Of its bottom above the floor."""
        return max(self.body(instance).box.bottom - self._floor_z(self._room_of(instance)) * self.scale.metres.value, 0)

    def outline(self, room: int) -> Box:
        outline = self._rooms[room].floor.outline
        return replace(outline, centre=(*outline.centre[:2], self._floor_z(room))).scaled(self.scale.metres.value)

    def polygon(self, room: int) -> np.ndarray:
        """(corners, 3) on its floor."""
        corners = self.layout.floors[room].polygon
        return np.column_stack([corners, np.full(len(corners), self._floor_z(room))]) * self.scale.metres.value

    def area(self, room: int, kind: str) -> Estimate:
        """Square metres. The less of the room that the camera faced, the more its kind's usual area counts."""
        floor, usual = self.layout.floors[room], USUAL_ROOMS_M2.get(kind, USUAL_ROOMS_M2["room"])
        error = math.hypot(OUTLINE_ERROR, UNSEEN_ERROR * (1 - floor.coverage) ** 2)
        return fused([Estimate(max(floor.area, 1e-6), error) * self.scale.metres**2, usual])

    @cached_property
    def path(self) -> np.ndarray:
        """(keyframes of the world map, 3): where the camera stood."""
        return self.layout.to_level(self.world_map.poses[:, :3, 3]) * self.scale.metres.value

    def heading(self, row: int) -> np.ndarray:
        """The level part of the way that the camera faced."""
        return (self.world_map.poses[row, :3, 2] @ self.layout.world_from_level[:3, :3])[:2]

    def row_of(self, instance: Instance) -> int:
        """The row of its clearest view."""
        return next((self._row_of[key] for key in instance.keyframe_ids if key in self._row_of), 0)

    def to_world(self, points: object) -> list:
        """From metres in the level frame to the frame and units of evidence."""
        return self.layout.to_world(np.array(points, float) / self.scale.metres.value).round(3).tolist()

    @cached_property
    def _fitted(self) -> Scale:
        if self.world_map.is_metric:
            return Scale(Estimate(1.0), MEASURED)
        model = self._inventory.components.depth_model
        witness = depth_witness(model, self._inventory.store, self.world_map, self.layout) if model else None
        return estimated_scale(self._rooms.values(), self.layout.usual_depth, [witness] if witness else [])

    @cached_property
    def _statements(self) -> list[tuple[Instance, str, float]]:
        """Each size that the user has stated: its object, its side and its metres.

        A statement names a kind of thing in a place. Of several such things it is the one whose clearest view it
        points to, or if `forget` has moved it, the one that is nearest to that size already.
        """
        inventory, found = self._inventory, []
        for correction in (one for one in inventory.corrections if one.kind == "size"):
            (stated_m, side, name), key = read_size(correction.words or ""), correction.subject[0][0]
            alike = [
                one
                for one, listing in inventory.counted.items()
                if one.place_id == inventory.visit_at(key).place_id
                and inventory.vocabulary.family(listing.name) == name
            ]
            misfits = {
                one: abs(math.log(self._measured(one)[side].value * self._fitted.metres.value / stated_m))
                for one in [one for one in alike if one.keyframe_ids[0] == key] or alike
                if one.map_id == self.id
            }
            found += [(min(misfits, key=misfits.__getitem__), side, stated_m)] if misfits else []
        return found

    @cached_property
    def _rooms(self) -> dict[int, Room]:
        heights, rooms = self.layout.to_level(self.world_map.poses[:, :3, 3])[:, 2], np.array(self.world_map.rooms)
        found = {
            own: Room(self.layout.floors[own], float(np.median(heights[rooms == own])), [])
            for own in np.unique(rooms).tolist()
        }
        for one in self._counted:
            if self._inventory.counted[one].confidence > BELIEVED and (usual := self._usual(one)):
                found[self._room_of(one)].specimens.append(Specimen(self._box(one), usual, self.layout.views_of(one)))
        return found

    @cached_property
    def _row_of(self) -> dict[int, int]:
        return {key: row for row, key in enumerate(self.world_map.keyframe_ids)}

    def _room_of(self, instance: Instance) -> int:
        return self.world_map.rooms[self.row_of(instance)]

    def _floor_z(self, room: int) -> float:
        return floor_z(self._rooms[room], self._fitted.metres.value, self.layout.usual_depth)

    def _floor_under(self, instance: Instance) -> float | None:
        usual = self._usual(instance)
        return self._floor_z(self._room_of(instance)) if usual and STANDS in usual.traits else None

    def _measured(self, instance: Instance) -> dict[str, Estimate]:
        sides = measured_sides(self._box(instance), self.layout.views_of(instance), self._floor_under(instance))
        return dict(zip(("height", "length"), sides))

    def _box(self, instance: Instance) -> Box:
        """In the map's units."""
        box, usual = self.layout.box_of(instance), self._usual(instance)
        gain = ROUND_GAIN if usual and ROUND in usual.traits else SQUARE_GAIN
        return Box(box.centre, (gain * box.size[0], gain * box.size[1], box.size[2]), box.yaw)

    def _usual(self, instance: Instance, noun: str | None = None) -> UsualSize | None:
        """By the name that it is listed under, unless it is asked about as something else."""
        listing, vocabulary = self._inventory.counted.get(instance), self._inventory.vocabulary
        asked = usual_size(noun, vocabulary) if noun else None
        is_as_listed = listing and (not asked or vocabulary.meanings.get(noun or "") in vocabulary.kinds(listing.name))
        return usual_size(listing.name, vocabulary) if listing and is_as_listed else asked
