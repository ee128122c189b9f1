"""Where the camera has walked: the doorways between places, and routes over the floor that it has covered."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ...memory.objects.instances import Instance
from ..inventory.inventory import Inventory
from .geometry import Geometry
from .metric_maps import MetricMap

# Two spots on the walked path that are closer than this have no room for a wall between them.
SHORT_CUT_M = 0.35
SHORT_CUTS = 12
# A spot to stand is as near as may be to this far from the object's side.
STANDOFF_M = 0.7


@dataclass(frozen=True)
class Goal:
    """In the frame and units of the object's evidence."""

    pose: list[list[float]]
    route: list[list[float]] | None = None
    """None where no walked path leads there."""
    route_m: float = math.inf


class Walks:
    def __init__(self, inventory: Inventory, geometry: Geometry) -> None:
        self._inventory, self._geometry = inventory, geometry
        for method in ("_places", "_steps"):
            vars(self)[method] = cache(getattr(self, method))

    @cached_property
    def doorways(self) -> nx.Graph:
        """Places by id. Each edge has the `keyframe_id` just beyond its doorway."""
        inventory, doors = self._inventory, nx.Graph()
        doors.add_nodes_from(visit.place_id for visit in inventory.visits)
        for before, after in pairwise(inventory.visits):
            # A cut in a video is no door.
            if inventory.keyframes[after.keyframe_id].shot_id < after.keyframe_id and before.place_id != after.place_id:
                doors.add_edge(before.place_id, after.place_id, keyframe_id=after.keyframe_id)
        return doors

    def goal(self, instance: Instance, start: Instance | None = None) -> Goal:
        """The route starts by another object, or else at the camera's last position."""
        own, row = self._geometry.of(instance), self._spot(instance)
        x, y = np.subtract(own.body(instance).box.centre[:2], own.path[row, :2])
        cos, sin, pose = math.cos(math.atan2(y, x)), math.sin(math.atan2(y, x)), np.eye(4)
        pose[:3, :3] = own.layout.world_from_level[:3, :3] @ [[sin, 0, cos], [-cos, 0, sin], [0, -1, 0]]
        pose[:3, 3] = own.world_map.poses[row, :3, 3]
        origin = (self._geometry.of(start), self._spot(start)) if start else self._geometry.camera
        if origin is None or origin[0] is not own:
            return Goal(pose.round(4).tolist())
        lengths, towards = dijkstra(self._steps(own), directed=False, indices=row, return_predecessors=True)
        if not np.isfinite(lengths[origin[1]]):
            return Goal(pose.round(4).tolist())
        rows = [origin[1]]
        while rows[-1] != row:
            rows.append(int(towards[rows[-1]]))
        return Goal(pose.round(4).tolist(), own.to_world(own.path[rows]), float(lengths[origin[1]]))

    def _spot(self, instance: Instance) -> int:
        """A spot is free if the camera has stood there, in the object's own room."""
        own = self._geometry.of(instance)
        box, places = own.body(instance).box, self._places(own)
        rows = np.flatnonzero(places == instance.place_id).tolist() or [own.row_of(instance)]
        return min(rows, key=lambda row: abs(box.reach(own.path[row, :2].tolist()) - STANDOFF_M))

    def _places(self, own: MetricMap) -> np.ndarray:
        """Of each row so far."""
        inventory = self._inventory
        return np.array(
            [inventory.visit_at(key).place_id for key in own.world_map.keyframe_ids if key in inventory.keyframes]
        )

    def _steps(self, own: MetricMap) -> sparse.csr_array:
        """Metres between the rows where the camera stepped from one to the next, or passed close by."""
        count, keys = len(self._places(own)), own.world_map.keyframe_ids
        shots, spots = np.array([self._inventory.keyframes[key].shot_id for key in keys[:count]]), own.path[:count]
        walked = np.flatnonzero((np.diff(keys[:count]) == 1) & (np.diff(shots) == 0))
        near = np.asarray(KDTree(spots).query(spots, SHORT_CUTS, distance_upper_bound=SHORT_CUT_M)[1])
        rows, columns = np.nonzero(near < count)
        first, second = np.unique([[*walked, *rows], [*(walked + 1), *near[rows, columns]]], axis=1).astype(np.int32)
        # A length of 0 would be no edge.
        lengths = np.linalg.norm(spots[first, :2] - spots[second, :2], axis=1) + 1e-6
        return sparse.csr_array((lengths, (first, second)), (len(keys), len(keys)))
