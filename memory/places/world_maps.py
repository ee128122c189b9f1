"""Maps as they are reported, in the caller's world and in metres where those are known."""

from bisect import bisect_left
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..mapping.cameras import Cameras
from ..mapping.maps import Map
from ..mapping.pose_graph import scales
from ..objects.instances import Instance
from ..objects.observations import Footage
from ..storage.records import Keyframe
from ..storage.store import Store
from .rooms import split_rooms


@dataclass(frozen=True)
class WorldMap:
    id: int
    """Its first keyframe."""
    world: str | None
    """The caller's frame, if it is in one. Otherwise z is up and the origin is arbitrary."""
    is_metric: bool
    keyframe_ids: list[int]
    """Those whose detections count."""
    poses: np.ndarray
    """(count, 4, 4): the world map from each one's camera."""
    rooms: list[int]

    def pose_of(self, keyframe_id: int) -> list[list[float]] | None:
        at = bisect_left(self.keyframe_ids, keyframe_id)
        is_here = self.keyframe_ids[at : at + 1] == [keyframe_id]
        return self.poses[at].astype(float).round(4).tolist() if is_here else None


class MapBuilder:
    """One map's cameras, and how it is placed. `keyframes` are those of it whose detections count, in order."""

    def __init__(self, store: Store, one_map: Map, keyframes: list[Keyframe]) -> None:
        self._store = store
        self._map = one_map
        self.id = min(one_map.depths)
        self.keyframes = keyframes
        self.geometry = [store.geometry(keyframe.id) for keyframe in keyframes]
        self.cameras = Cameras.of(one_map.map_from_camera, keyframes, self.geometry)

    def world_map(self) -> WorldMap:
        cameras, placing = self.cameras, self._placing
        poses = np.tile(np.eye(4), (len(self.keyframes), 1, 1))
        poses[:, :3, :3] = placing[:3, :3] / scales(placing) @ cameras.map_from_camera
        poses[:, :3, 3] = cameras.positions @ placing[:3, :3].T + placing[:3, 3]
        return WorldMap(
            id=self.id,
            world=self._anchor and self._anchor[0],
            is_metric=bool(self._map.metric),
            keyframe_ids=[keyframe.id for keyframe in self.keyframes],
            poses=poses,
            rooms=split_rooms(cameras, self.geometry).tolist(),
        )

    def placed(self, instance: Instance) -> Instance:
        """An instance of this map, on the world map."""
        return replace(
            instance,
            position=self._placed(instance.position),
            former_position=instance.former_position and self._placed(instance.former_position),
            radius=instance.radius * float(scales(self._placing)),
            half_height=instance.half_height * float(scales(self._placing)),
        )

    def _placed(self, position: list[float]) -> Any:
        return (self._placing @ [*position, 1])[:3].round(3).tolist()

    @cached_property
    def _anchor(self) -> tuple[str, int] | None:
        """The latest posed keyframe, with its world. A robot's frame drifts, and this is how it now stands."""
        return max(self._map.worlds.items(), key=lambda item: item[1], default=None)

    @cached_property
    def _placing(self) -> np.ndarray:
        """The world map from the levelled map, a similarity."""
        if self._anchor:
            unlevel, key = np.eye(4), self._anchor[1]
            unlevel[:3, :3] = self.cameras.level.T
            return self._store.geometry(key).world_from_camera @ np.linalg.inv(self._map.map_from_camera[key]) @ unlevel
        metric = [scales(self._map.map_from_camera[key]) for key in self._map.metric]
        return np.diag([*[1 / np.median(metric) if len(metric) else 1.0] * 3, 1.0])


def footage_of(store: Store, maps: list[MapBuilder], detected: Container[int]) -> Footage:
    """The maps of one site together."""
    rows = [(keyframe, own, one.id) for one in maps for keyframe, own in zip(one.keyframes, one.geometry)]
    order = np.argsort([keyframe.id for keyframe, _, _ in rows])
    keyframes, geometry, map_ids = map(list, zip(*(rows[at] for at in order)))
    cameras = Cameras.joined([one.cameras for one in maps], order)
    return Footage(
        store, keyframes, geometry, cameras, np.array(map_ids), np.array([k.id in detected for k in keyframes])
    )
