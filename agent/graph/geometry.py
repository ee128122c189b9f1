"""Finds the map on which some objects, places or views can be measured."""

from collections import Counter, defaultdict
from functools import cache, cached_property

from ...memory.objects.instances import Instance
from ..inventory.inventory import Inventory
from .metric_maps import MetricMap
from .sketches import Sketch


class Geometry:
    """Each map has a frame and a scale of its own, so only what shares a map can be compared."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        for method in ("on", "sketch"):
            vars(self)[method] = cache(getattr(self, method))

    def on(self, map_id: int) -> MetricMap:
        return MetricMap(self._inventory, map_id, self._counted_on[map_id])

    def of(self, instance: Instance) -> MetricMap:
        """The map that its position is on."""
        return self.on(instance.map_id)

    def maps_of(self, instance: Instance) -> list[int]:
        """All that show it. There are several where tracking broke off, or among photos."""
        return self._maps.get(instance.detection_ids[0]) or [instance.map_id]

    def shared(self, *instances: Instance) -> MetricMap | None:
        """The one that shows them all best."""
        layouts, common = (
            self._inventory.scene.layout_of,
            set.intersection(*(set(self.maps_of(one)) for one in instances)),
        )
        if len(common) < 2:
            return self.on(common.pop()) if common else None
        return self.on(min(sorted(common), key=lambda own: sum(1 / layouts[own].views_of(one) for one in instances)))

    def sketch(self, place_id: int) -> Sketch | None:
        """There is none for a place that is all on one map."""
        if len(map_ids := {map_id for map_id, _ in self._views[place_id]}) < 2:
            return None
        return Sketch(self._inventory, place_id, list(map(self.on, sorted(map_ids))), self._counted_on)

    def room(self, place_id: int) -> tuple[MetricMap, int] | None:
        """The map that shows most of a place, and the place's room on it."""
        return next(((self.on(map_id), room) for (map_id, room), _ in self._views[place_id].most_common(1)), None)

    def view(self, keyframe_id: int) -> tuple[MetricMap, int] | None:
        """A keyframe's map and its row there. A repeat stands where the view that it repeats did."""
        found = self._rows.get(keyframe_id) or self._rows.get(self._inventory.keyframes[keyframe_id].retraces or 0)
        return found and (self.on(found[0]), found[1])

    @property
    def camera(self) -> tuple[MetricMap, int] | None:
        """The view of the last keyframe."""
        return self.view(next(reversed(self._inventory.keyframes)))

    @cached_property
    def _rows(self) -> dict[int, tuple[int, int]]:
        maps = self._inventory.scene.world_maps
        return {key: (one.id, row) for one in maps for row, key in enumerate(one.keyframe_ids)}

    @cached_property
    def _maps(self) -> dict[int, list[int]]:
        found = defaultdict[int, list[int]](list)
        for layout in self._inventory.scene.layouts:
            for own in layout.detection_ids:
                found[own].append(layout.map_id)
        return found

    @cached_property
    def _counted_on(self) -> dict[int, list[Instance]]:
        found = defaultdict[int, list[Instance]](list)
        for instance in self._inventory.counted:
            for map_id in self.maps_of(instance):
                found[map_id].append(instance)
        return found

    @cached_property
    def _views(self) -> dict[int, Counter[tuple[int, int]]]:
        """For each place, its number of keyframes in each room of each map."""
        views = defaultdict[int, Counter[tuple[int, int]]](Counter)
        for world_map in self._inventory.scene.world_maps:
            for key, room in zip(world_map.keyframe_ids, world_map.rooms):
                views[self._inventory.visit_at(key).place_id][world_map.id, room] += 1
        return views
