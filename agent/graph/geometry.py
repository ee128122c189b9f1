"""The objects, floors and camera paths of one snapshot, in metres and with z up."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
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
from .usual_sizes import ROUND, UsualSize, usual_size

# A box whose outlines match a round thing's is narrower than the thing. Fitted on rendered rooms 0 to 5.
ROUND_GAIN, SQUARE_GAIN = 1.3, 1.06
USUAL_ROOM_M2 = Estimate(18.0, 0.6)
# The error of an outline's area when the camera has faced every way, and what it adds to have faced none.
OUTLINE_ERROR, UNSEEN_ERROR = 0.08, 2.0


@dataclass(frozen=True)
class Viewpoint:
    """Where a keyframe's camera stood, and a point straight ahead of it."""

    map_id: int
    position: tuple[float, float, float]
    ahead: tuple[float, float]


class Geometry:
    """Each map has a level frame and a scale of its own, so only what shares a map can be compared."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._scene = inventory, inventory.scene
        for method in ("scale", "body", "path", "_fitted_scale", "_floor_z", "_rooms", "_usual"):
            vars(self)[method] = cache(getattr(self, method))

    def scale(self, map_id: int) -> Scale:
        scale = self._fitted_scale(map_id)
        if scale.source != MEASURED and (stated := self._statements(map_id)):
            # One that is stated later corrects an earlier one.
            return Scale(stated[-1][2] * Estimate(1, DRIFT_ERROR), STATED)
        return scale

    def body(self, instance: Instance) -> Body:
        """What stands on the floor reaches down to it."""
        box, usual = self._unscaled(instance), self._usual_of(instance)
        level = self._floor_under(instance, usual)
        if level is not None and 0 < box.bottom - level < box.top - level and usual:
            if (box.top - level) * self.scale(instance.map_id).metres.value < usual.height_m.range[1] * 1.2:
                height = box.top - level
                box = Box((*box.centre[:2], level + height / 2), (*box.size[:2], height), box.yaw)
        return Body(box.scaled(self.scale(instance.map_id).metres.value), usual.traits if usual else ())

    def sides(self, instance: Instance, noun: str | None = None) -> dict[str, Estimate]:
        """Its height, length and breadth: what was measured, drawn towards what is usual for its kind."""
        scale, usual = self.scale(instance.map_id), self._usual_of(instance, noun)
        sides = {side: own * scale.metres for side, own in self._measured(instance).items()}
        if usual:
            sides = {side: fused([own, getattr(usual, f"{side}_m")]) for side, own in sides.items()}
        for own, side, metres in self._statements(instance.map_id):
            if own is instance:
                sides[side] = Estimate(metres.value * self._measured(instance)[side].value)
        box = self._unscaled(instance)
        return sides | {"breadth": sides["length"] * Estimate(min(box.size[:2]) / max(box.length, 1e-6), 0.3)}

    def outline(self, place_id: int) -> tuple[int, Box] | None:
        """The map that shows most of a place, and the place's floor on it."""
        if (found := self._room_of_place.get(place_id)) is None:
            return None
        room = self._rooms(found[0])[found[1]]
        outline = replace(room.floor.outline, centre=(*room.floor.outline.centre[:2], self._floor_z(*found)))
        return found[0], outline.scaled(self.scale(found[0]).metres.value)

    def area(self, place_id: int) -> Estimate | None:
        """Square metres. The less of the room that the camera faced, the more it is taken to be of the usual size."""
        if not (found := self.outline(place_id)) or not (area := found[1].size[0] * found[1].size[1]):
            return None
        map_id, room = self._room_of_place[place_id]
        unseen = 1 - self._rooms(map_id)[room].floor.coverage
        error = math.hypot(OUTLINE_ERROR, UNSEEN_ERROR * unseen**3, 2 * self.scale(map_id).metres.error)
        return fused([Estimate(area, error), USUAL_ROOM_M2])

    def height_above_floor(self, instance: Instance) -> float:
        level = self._floor_z(instance.map_id, self._room_of(instance))
        return self.body(instance).box.bottom - level * self.scale(instance.map_id).metres.value

    def path(self, map_id: int) -> np.ndarray:
        """(keyframes of the world map, 3): where the camera stood."""
        positions = self._scene.layout_of[map_id].to_level(self._scene.world_map_of[map_id].poses[:, :3, 3])
        return positions * self.scale(map_id).metres.value

    def viewpoint(self, keyframe_id: int) -> Viewpoint | None:
        keyframe = self._inventory.keyframes[keyframe_id]
        if (found := self.row_of.get(keyframe_id) or self.row_of.get(keyframe.retraces or 0)) is None:
            return None
        map_id, row = found
        ahead = (
            self._scene.world_map_of[map_id].poses[row, :3, 2] @ self._scene.layout_of[map_id].world_from_level[:3, :3]
        )
        x, y, z = self.path(map_id)[row].tolist()
        return Viewpoint(map_id, (x, y, z), (x + float(ahead[0]), y + float(ahead[1])))

    def to_world(self, map_id: int, points: object) -> list:
        """From metres in the level frame to the frame and units of evidence."""
        level = np.array(points, float) / self.scale(map_id).metres.value
        return self._scene.layout_of[map_id].to_world(level).round(3).tolist()

    @cached_property
    def row_of(self) -> dict[int, tuple[int, int]]:
        """Each mapped keyframe's map, and its row there."""
        return {key: (one.id, row) for one in self._scene.world_maps for row, key in enumerate(one.keyframe_ids)}

    def _fitted_scale(self, map_id: int) -> Scale:
        world_map, layout = self._scene.world_map_of[map_id], self._scene.layout_of[map_id]
        if world_map.is_metric:
            return Scale(Estimate(1.0), MEASURED)
        model = self._inventory.components.depth_model
        witness = model and depth_witness(model, self._inventory.store, world_map, layout)
        return estimated_scale(self._rooms(map_id).values(), layout.usual_depth, [witness] if witness else [])

    def _floor_z(self, map_id: int, room: int) -> float:
        metres, layout = self._fitted_scale(map_id).metres.value, self._scene.layout_of[map_id]
        return floor_z(self._rooms(map_id)[room], metres, layout.usual_depth)

    def _statements(self, map_id: int) -> list[tuple[Instance, str, Estimate]]:
        """Each size that the user has stated: its object and side, and the metres in a unit that follow.

        A statement names a kind of thing in a place. Of several such things it is the one whose clearest view it
        points to, or if `forget` has moved it, the one that is nearest to that size already.
        """
        inventory, metres, found = self._inventory, self._fitted_scale(map_id).metres.value, []
        for correction in (one for one in inventory.corrections if one.kind == "size"):
            stated_m, side, name = read_size(correction.words or "")
            keys = [key for (key,) in correction.subject]
            misfits = {
                one: (
                    one.keyframe_ids[0] != keys[0],
                    abs(math.log(self._measured(one)[side].value * metres / stated_m)),
                )
                for one, listing in inventory.counted.items()
                if one.place_id == inventory.visit_at(keys[0]).place_id
                and inventory.vocabulary.family(listing.name) == name
            }
            if misfits and (own := min(misfits, key=misfits.__getitem__)).map_id == map_id:
                found.append((own, side, Estimate(stated_m) / self._measured(own)[side]))
        return found

    def _measured(self, instance: Instance) -> dict[str, Estimate]:
        level = self._floor_under(instance, self._usual_of(instance))
        return dict(zip(("height", "length"), measured_sides(self._unscaled(instance), _views(instance), level)))

    def _unscaled(self, instance: Instance) -> Box:
        box, usual = self._scene.layout_of[instance.map_id].box_of(instance), self._usual_of(instance)
        gain = ROUND_GAIN if usual and ROUND in usual.traits else SQUARE_GAIN
        return replace(box, size=(gain * box.size[0], gain * box.size[1], box.size[2]))

    def _floor_under(self, instance: Instance, usual: UsualSize | None) -> float | None:
        return self._floor_z(instance.map_id, self._room_of(instance)) if usual and STANDS in usual.traits else None

    def _usual_of(self, instance: Instance, noun: str | None = None) -> UsualSize | None:
        """By the name that it is listed under, unless it is asked about as something else."""
        listing, vocabulary = self._inventory.counted.get(instance), self._inventory.vocabulary
        if listing and (noun is None or vocabulary.meanings.get(noun) in vocabulary.kinds(listing.name)):
            return self._usual(listing.name)
        return self._usual(noun) if noun else None

    def _usual(self, noun: str) -> UsualSize | None:
        return usual_size(noun, self._inventory.vocabulary)

    def _room_of(self, instance: Instance) -> int:
        rows = (self.row_of.get(key, (None, 0)) for key in instance.keyframe_ids)
        row = next((row for map_id, row in rows if map_id == instance.map_id), 0)
        return self._scene.world_map_of[instance.map_id].rooms[row]

    def _rooms(self, map_id: int) -> dict[int, Room]:
        world_map, layout = self._scene.world_map_of[map_id], self._scene.layout_of[map_id]
        heights, rooms = layout.to_level(world_map.poses[:, :3, 3])[:, 2], np.array(world_map.rooms)
        found = {
            own: Room(layout.floors[own], float(np.median(heights[rooms == own])), []) for own in set(world_map.rooms)
        }
        for instance in self._likely_on[map_id]:
            if usual := self._usual_of(instance):
                found[self._room_of(instance)].specimens.append(
                    Specimen(self._unscaled(instance), usual, _views(instance))
                )
        return found

    @cached_property
    def _likely_on(self) -> dict[int, list[Instance]]:
        found = defaultdict[int, list[Instance]](list)
        for instance, listing in self._inventory.counted.items():
            if listing.confidence > BELIEVED:
                found[instance.map_id].append(instance)
        return found

    @cached_property
    def _room_of_place(self) -> dict[int, tuple[int, int]]:
        views = defaultdict[int, Counter[tuple[int, int]]](Counter)
        for world_map in self._scene.world_maps:
            for key, room in zip(world_map.keyframe_ids, world_map.rooms):
                views[self._inventory.visit_at(key).place_id][world_map.id, room] += 1
        return {place_id: own.most_common(1)[0][0] for place_id, own in views.items()}


def _views(instance: Instance) -> int:
    return len(instance.keyframe_ids)
