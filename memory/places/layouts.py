"""The shape of a map: each room's floor and each instance's box, in a level frame with the world map's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from scipy.spatial import HalfspaceIntersection, KDTree

from ..mapping.pose_graph import scales
from ..objects.groups import fit_boxes
from ..objects.instances import Instance
from ..objects.observations import Observations
from .boxes import Box
from .world_maps import MapBuilder, WorldMap

# A wall stands where this share of a room's points lies beyond it, since some depths are wrong.
BEYOND_A_WALL = 0.01
WALL_YAWS = np.radians(np.arange(0, 90, 1.5))
MOST_POINTS, FEWEST_POINTS = 4000, 30
# A level with this share of the points of the fullest level is a surface, and the lowest surface is the floor.
SURFACE = 0.06
HEADINGS = 12
DIRECTIONS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
# A corner has few points, so less is cut from it than from a wall.
CORNER_SHARES = [1, 0.2, 0.2, 0.2]


@dataclass(frozen=True)
class Floor:
    outline: Box
    """The smallest rectangle round what was seen. Its centre is at the lowest surface."""
    is_surface: bool
    """Whether there was any surface below the camera. It may still be a table's."""
    coverage: float
    """The share of the compass that the camera faced."""
    reaches: list[float]
    """How far it reaches from the rectangle's centre in evenly spaced directions, from its first side's."""

    @cached_property
    def polygon(self) -> np.ndarray:
        """(corners, 2): the rectangle with its empty corners cut off, anticlockwise."""
        angles = self.outline.yaw + DIRECTIONS
        sides = np.column_stack([np.cos(angles), np.sin(angles), -np.maximum(self.reaches, 1e-6)])
        corners = HalfspaceIntersection(sides, np.zeros(2)).intersections
        return corners[np.argsort(np.arctan2(corners[:, 1], corners[:, 0]))] + self.outline.centre[:2]

    @property
    def area(self) -> float:
        x, y = self.polygon.T
        return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@dataclass(frozen=True)
class Layout:
    map_id: int
    world_from_level: np.ndarray
    """A 4x4 rigid motion. It is the identity unless the map is in the caller's world, which may have any axis up."""
    depth_units: np.ndarray
    """For each keyframe of the world map, the map's units in one unit of its own depths."""
    usual_depth: float
    floor_rows: np.ndarray
    """For each room of the world map: its outline's centre, size and yaw, and the rest of `Floor`."""
    detection_ids: list[int]
    """The clearest of each instance that the map shows. It stays with its position through the user's corrections."""
    box_rows: np.ndarray
    """For each of those: its centre, size and yaw, and the number of views that it is fitted to."""

    @cached_property
    def floors(self) -> list[Floor]:
        return [Floor(_box(row), bool(row[7]), row[8], row[9:]) for row in self.floor_rows.tolist()]

    def box_of(self, instance: Instance) -> Box:
        """One that was split off, or found by a second look, has a square box of its radius."""
        if (row := self._rows.get(instance.detection_ids[0])) is not None:
            return _box(self.box_rows[row].tolist())
        return _box(
            [
                *self.to_level(np.array(instance.position)).tolist(),
                *[2**0.5 * instance.radius] * 2,
                2 * instance.half_height,
                0.0,
            ]
        )

    def views_of(self, instance: Instance) -> int:
        """An instance has a box on each map that shows it, though it has its position on only one."""
        row = self._rows.get(instance.detection_ids[0])
        return int(instance.map_id == self.map_id) if row is None else int(self.box_rows[row, 7])

    def to_level(self, points: np.ndarray) -> np.ndarray:
        return (points - self.world_from_level[:3, 3]) @ self.world_from_level[:3, :3]

    def to_world(self, points: np.ndarray) -> np.ndarray:
        return points @ self.world_from_level[:3, :3].T + self.world_from_level[:3, 3]

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {own: row for row, own in enumerate(self.detection_ids)}


def lay_out(
    builder: MapBuilder, world_map: WorldMap, observations: Observations | None, instances: Sequence[Instance]
) -> Layout:
    cameras, unit, rooms = builder.cameras, float(scales(builder.placing)), np.array(world_map.rooms)
    points, frames = _surface_points(builder)
    # What shows through a doorway is nearer to where the camera stood in the next room.
    is_own = rooms[KDTree(cameras.positions[:, :2]).query(points[:, :2])[1]] == rooms[frames]
    floors = np.array([
        _floor(points[is_own & (rooms[frames] == room)], cameras.positions[own], cameras.map_from_camera[own, :, 2])
        if (own := rooms == room).any()
        else np.zeros(9 + len(DIRECTIONS))
        for room in range(rooms.max() + 1)
    ])  # fmt: skip
    shown, boxes = {}, np.empty((0, 8))
    if observations and (shown := _rows_on(world_map, observations, instances)):
        keys = [observations.detections[rows[0]].keyframe_id for rows in shown.values()]
        yaws = floors[rooms[np.searchsorted(world_map.keyframe_ids, keys)], 6]
        # Most things stand square to their room's walls.
        fitted = fit_boxes(observations, list(shown.values()), _axes(yaws))
        boxes = np.column_stack([fitted.centre, 2 * fitted.half_size, yaws, list(map(len, shown.values()))])
    floors[:, :6] *= unit
    floors[:, 9:] *= unit
    boxes[:, :6] *= unit
    return Layout(
        map_id=world_map.id,
        world_from_level=builder.placing @ np.diag([1 / unit] * 3 + [1]),
        depth_units=unit * cameras.scales,
        usual_depth=unit * float(np.median(cameras.scales * [frame.usual_depth() for frame in builder.geometry])),
        floor_rows=floors,
        detection_ids=[one.detection_ids[0] for one in shown],
        box_rows=boxes,
    )


def _box(row: Sequence[float]) -> Box:
    return Box((row[0], row[1], row[2]), (row[3], row[4], row[5]), row[6])


def _surface_points(builder: MapBuilder) -> tuple[np.ndarray, np.ndarray]:
    """Those whose depths are known, and the frame of each."""
    geometry, cameras = builder.geometry, builder.cameras
    pixels, depths = zip(*(frame.surface(frame.points) for frame in geometry))
    frames = np.repeat(np.arange(len(geometry)), list(map(len, depths)))
    return cameras.to_map(frames, np.concatenate(pixels), np.concatenate(depths) * cameras.scales[frames]), frames


def _floor(points: np.ndarray, positions: np.ndarray, headings: np.ndarray) -> np.ndarray:
    points = points[:: 1 + len(points) // MOST_POINTS] if len(points) >= FEWEST_POINTS else positions
    axes = _axes(WALL_YAWS)[:, :2, :2]
    low, high = np.quantile(axes @ points[:, :2].T, [BEYOND_A_WALL, 1 - BEYOND_A_WALL], axis=2)
    walked = axes @ positions[:, :2].T
    low, high = np.minimum(low, walked.min(2)), np.maximum(high, walked.max(2))
    best, level = (high - low).prod(1).argmin(), _lowest_surface(points[:, 2], float(np.median(positions[:, 2])))
    faced = np.unique(np.floor(np.arctan2(headings[:, 1], headings[:, 0]) % (2 * np.pi) / (2 * np.pi) * HEADINGS))
    centre, size = (low + high)[best] @ axes[best] / 2, (high - low)[best]
    height = points[:, 2].min() if level is None else level
    outward = _axes(WALL_YAWS[best] + DIRECTIONS)[:, 0, :2]
    seen, stood = (outward @ (own[:, :2] - centre).T for own in (points, positions))
    reaches = np.maximum(
        np.quantile(seen, 1 - BEYOND_A_WALL * np.resize(CORNER_SHARES, len(seen)), axis=1).diagonal(), stood.max(1)
    )
    return np.array([*centre, height, *size, 0, WALL_YAWS[best], level is not None, len(faced) / HEADINGS, *reaches])


def _lowest_surface(heights: np.ndarray, camera: float) -> float | None:
    if len(drops := camera - heights[heights < camera]) < FEWEST_POINTS:
        return None
    counts, edges = np.histogram(drops, 60, (0, 1.25 * np.quantile(drops, 0.99)))
    counts = gaussian_filter1d(counts.astype(float), 1.0)
    peaks = find_peaks(counts, prominence=SURFACE * counts.max())[0]
    return camera - float(edges[peaks[-1] : peaks[-1] + 2].mean()) if len(peaks) else None


def _rows_on(
    world_map: WorldMap, observations: Observations, instances: Sequence[Instance]
) -> dict[Instance, np.ndarray]:
    """Each instance's detections on the map. Those of one that has moved are at its last position."""
    row_of = {
        observations.detections[row].id: row for row in np.flatnonzero(observations.map_ids == world_map.id).tolist()
    }
    found = {}
    for one in instances:
        since = one.arrival_id if one.former_position else 0
        if rows := [
            row_of[own] for own, key in zip(one.detection_ids, one.keyframe_ids) if own in row_of and key >= since
        ]:
            found[one] = np.sort(rows)
    return found


def _axes(yaws: np.ndarray) -> np.ndarray:
    """(count, 3, 3), each row an axis."""
    cos, sin, zero = np.cos(yaws), np.sin(yaws), np.zeros(len(yaws))
    return np.array([[cos, sin, zero], [-sin, cos, zero], [zero, zero, zero + 1]]).transpose(2, 0, 1)
