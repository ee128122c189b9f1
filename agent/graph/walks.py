"""Where the camera has walked: the doorways between places, and routes over the floor that it has covered."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from ...memory.objects.instances import Instance
from ..inventory.inventory import Inventory
from .geometry import Geometry

# Two spots on the walked path that are closer than this have no room for a wall between them.
SHORT_CUT_M = 0.35
# A spot to stand is as near as may be to this far from the object's side.
STANDOFF_M = 0.7


@dataclass(frozen=True)
class Goal:
    """In the frame and units of the object's evidence."""

    pose: list[list[float]]
    route: list[list[float]] | None
    """None where the camera's last position is on another map."""
    route_m: float


class Walks:
    def __init__(self, inventory: Inventory, geometry: Geometry) -> None:
        self._inventory, self._geometry = inventory, geometry
        vars(self)["_paths"] = cache(self._paths)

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

    def goal(self, instance: Instance) -> Goal | None:
        """A spot is free if the camera has stood there, in the object's own room."""
        inventory, geometry, map_id = self._inventory, self._geometry, instance.map_id
        world_map, box, spots = inventory.scene.world_map_of[map_id], geometry.body(instance).box, geometry.path(map_id)
        walked = self._paths(map_id)
        own = [row for row, place_id in walked.nodes(data="place_id") if place_id == instance.place_id] or list(walked)
        if not own:
            return None
        row = min(own, key=lambda row: abs(box.reach(spots[row, :2].tolist()) - STANDOFF_M))
        heading = math.atan2(box.centre[1] - spots[row, 1], box.centre[0] - spots[row, 0])
        cos, sin, pose = math.cos(heading), math.sin(heading), np.eye(4)
        pose[:3, :3] = inventory.scene.layout_of[map_id].world_from_level[:3, :3] @ [
            [sin, 0, cos],
            [-cos, 0, sin],
            [0, -1, 0],
        ]
        pose[:3, 3] = world_map.poses[row, :3, 3]
        here = self._row_now(map_id)
        if here is None or not nx.has_path(walked, here, row):
            return Goal(pose.round(4).tolist(), None, math.inf)
        route_m, rows = nx.bidirectional_dijkstra(walked, here, row)
        return Goal(pose.round(4).tolist(), geometry.to_world(map_id, spots[rows]), route_m)

    def _row_now(self, map_id: int) -> int | None:
        last = self._inventory.keyframes[next(reversed(self._inventory.keyframes))]
        found = self._geometry.row_of.get(last.id) or self._geometry.row_of.get(last.retraces or 0)
        return found[1] if found and found[0] == map_id else None

    def _paths(self, map_id: int) -> nx.Graph:
        """The rows of a map so far, joined where the camera stepped from one to the next or passed close by."""
        inventory, spots, paths = self._inventory, self._geometry.path(map_id), nx.Graph()
        keyframes = [
            inventory.keyframes[key]
            for key in inventory.scene.world_map_of[map_id].keyframe_ids
            if key in inventory.keyframes
        ]
        paths.add_nodes_from(
            (row, {"place_id": inventory.visit_at(one.id).place_id}) for row, one in enumerate(keyframes)
        )
        steps = [
            (row, row + 1)
            for row, (one, after) in enumerate(pairwise(keyframes))
            if one.shot_id == after.shot_id and after.id == one.id + 1
        ]
        pairs = np.vstack(
            [
                np.reshape(steps, (-1, 2)),
                KDTree(spots[: len(keyframes)]).query_pairs(SHORT_CUT_M, output_type="ndarray"),
            ]
        ).astype(int)
        lengths = np.linalg.norm(spots[pairs[:, 0], :2] - spots[pairs[:, 1], :2], axis=1)
        paths.add_weighted_edges_from(zip(*pairs.T.tolist(), lengths.tolist()))
        return paths
