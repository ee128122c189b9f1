"""Maps: shots with their loops closed, and aligned with one another where many views agree on how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress, pairwise

import numpy as np

from ..storage.records import Geometry, Link
from .metres import posed_and_metric
from .pose_graph import Edge, optimise, scales, to_vectors

FIRM_SPREAD = 0.14
# How far two links may disagree and still tell one story: in radians, and as a share of the scene's depth.
AGREED_TURN = 0.26
AGREED_SHIFT = 0.4
MOST_TRIALS = 60
POSED_WEIGHT = 3.0


@dataclass(frozen=True)
class Map:
    """Keyframes in one coordinate frame, of arbitrary scale."""

    map_from_camera: dict[int, np.ndarray]
    depths: dict[int, float]
    """How far away each keyframe's scene is, at the keyframe's own scale."""
    edges: list[Edge]
    worlds: dict[str, int] = field(default_factory=dict)
    """For each world that it is posed in, the latest posed keyframe."""
    metric: frozenset[int] = frozenset()
    """The keyframes whose own scale is that of metres."""


@dataclass(frozen=True)
class Alignment:
    earlier_from_later: np.ndarray
    edges: list[Edge]
    """The links that agree with it."""


def map_shot(geometry: Mapping[int, Geometry], links: list[Link], world: str) -> Map:
    """One shot's keyframes, in order, with the links among them."""
    poses = {keyframe_id: np.linalg.inv(frame.camera_from_shot) for keyframe_id, frame in geometry.items()}
    depths = {keyframe_id: frame.usual_depth() for keyframe_id, frame in geometry.items()}
    edges = []
    for (first, before), (second, after) in pairwise(geometry.items()):
        shared = np.intersect1d(before.track_ids, after.track_ids, return_indices=True)[2]
        # Points without parallax still pin down a turn.
        support = after.weights[shared] @ np.where(after.measured[shared], 1, 0.2)
        weight = POSED_WEIGHT if before.is_posed and after.is_posed else float(np.clip(support / 100, 0.03, 1.5))
        step = before.camera_from_shot @ poses[second]
        edges.append(Edge(first, second, step, depths[second], weight, False, before.is_metric and after.is_metric))

    loops = [edge for link in links if (edge := link_edge(link, geometry[link.keyframe_id], geometry[link.earlier_id]))]
    edges += _plausible(loops, edges, poses)
    posed, metric = posed_and_metric(geometry)
    worlds = {world: posed[-1]} if len(posed) > len(geometry) / 2 else {}
    return Map(optimise(poses, edges), depths, edges, worlds, metric)


def _plausible(loops: list[Edge], chain: list[Edge], poses: Mapping[int, np.ndarray]) -> list[Edge]:
    """A loop that asks for more than drift can explain joins two floor tiles, or two cupboards of one make."""
    if not loops:
        return []
    steps = [((0.015 / edge.weight) ** 2, np.linalg.norm(edge.first_from_second[:3, 3]) / edge.depth) for edge in chain]
    so_far = dict(zip(poses, np.array([(0, 0), *steps]).cumsum(0)))
    variance, walked = np.array([so_far[loop.second] - so_far[loop.first] for loop in loops]).T
    shifts, turns, rescales = _disagreement(loops, poses, poses, np.eye(4))
    drift = 0.25 + 1.5 * rescales + 2 * np.sqrt(variance) + 0.015 * walked
    return list(compress(loops, (turns < AGREED_TURN + np.sqrt(variance)) & (shifts < drift)))


def link_edge(link: Link, here: Geometry, earlier: Geometry) -> Edge | None:
    if link.camera_from_earlier is None or link.spread < FIRM_SPREAD:
        return None
    mine, theirs = link.pairs.T
    solid = earlier.rays(earlier.points[theirs]) * earlier.depths[theirs, None]
    ratios = (solid @ link.camera_from_earlier[2, :3] + link.camera_from_earlier[2, 3]) / here.depths[mine]
    both = here.measured[mine] & earlier.measured[theirs]
    scale = float(np.median(ratios[both] if both.sum() >= 3 else ratios))
    if scale <= 0:
        return None
    if is_metric := here.is_metric and earlier.is_metric:
        scale = 1.0
    earlier_from_camera = np.linalg.inv(link.camera_from_earlier) @ np.diag([scale, scale, scale, 1])
    weight = min(link.spread, 0.5) * (1 if both.sum() >= 3 else 0.4)
    return Edge(link.earlier_id, link.keyframe_id, earlier_from_camera, here.usual_depth(), weight, True, is_metric)


def align(earlier: Map, later: Map, edges: list[Edge]) -> Alignment:
    """The placing of the later map that most of the edges between them agree on."""

    def placed_by(edge: Edge) -> Alignment:
        placing = earlier.map_from_camera[edge.first] @ edge.first_from_second
        placing = placing @ np.linalg.inv(later.map_from_camera[edge.second])
        shifts, turns, rescales = _disagreement(edges, earlier.map_from_camera, later.map_from_camera, placing)
        return Alignment(
            placing, list(compress(edges, (turns < AGREED_TURN) & (shifts < AGREED_SHIFT) & (rescales < 0.5)))
        )

    trials = map(placed_by, edges[:: 1 + len(edges) // MOST_TRIALS])
    return max(trials, key=lambda alignment: sum(edge.weight for edge in alignment.edges))


def join_by_poses(earlier: Map, later: Map, ends: Mapping[int, Geometry], edges: list[Edge]) -> tuple[Map, list[Edge]]:
    """Maps posed in one world need no proof. `ends` holds a posed keyframe of each. Also returns the edges that fit."""
    (first, before), (second, after) = ends.items()
    step = np.linalg.inv(before.world_from_camera) @ after.world_from_camera
    placing = earlier.map_from_camera[first] @ step @ np.linalg.inv(later.map_from_camera[second])
    tie = Edge(first, second, step, after.usual_depth(), 0.3, False, True)
    joined = join(earlier, later, [tie, *edges], placing)
    return joined, joined.edges[len(earlier.edges) + len(later.edges) + 1 :]


def facing_alike(earlier: Map, later: Map, earlier_from_later: np.ndarray) -> np.ndarray:
    """Which of the later keyframes stand and face so like an earlier one that they must see much the same."""
    old = np.array(list(earlier.map_from_camera.values()))
    new = earlier_from_later @ np.array(list(later.map_from_camera.values()))
    reach = 0.4 * scales(new) * list(later.depths.values())
    ahead_old, ahead_new = (poses[:, :3, 2] / scales(poses)[:, None] for poses in (old, new))
    alike = [
        ((np.linalg.norm(old[:, :3, 3] - position, axis=1) < limit) & (ahead_old @ ahead > 0.92)).any()
        for position, limit, ahead in zip(new[:, :3, 3], reach, ahead_new)
    ]
    return np.array(list(later.map_from_camera))[alike]


def join(earlier: Map, later: Map, edges: list[Edge], placing: np.ndarray) -> Map:
    """One map of both. Edges that agree only roughly are kept too, since they may correct a drift."""
    shifts, turns, rescales = _disagreement(edges, earlier.map_from_camera, later.map_from_camera, placing)
    rough = (turns < 1.5 * AGREED_TURN) & (shifts < AGREED_SHIFT + 2 * rescales + 2 * turns)
    edges = [*earlier.edges, *later.edges, *compress(edges, rough)]
    poses = earlier.map_from_camera | {key: placing @ pose for key, pose in later.map_from_camera.items()}
    depths, worlds = earlier.depths | later.depths, earlier.worlds | later.worlds
    return Map(optimise(poses, edges), depths, edges, worlds, earlier.metric | later.metric)


def _disagreement(
    edges: list[Edge], first: Mapping[int, np.ndarray], second: Mapping[int, np.ndarray], placing: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How far each edge puts its second camera from where the maps do: shift over depth, turn, and log scale."""
    claimed = np.array([first[edge.first] @ edge.first_from_second for edge in edges])
    errors = to_vectors(np.linalg.inv(claimed) @ placing @ np.array([second[edge.second] for edge in edges]))
    shifts = np.linalg.norm(errors[:, :3], axis=1) / [edge.depth for edge in edges]
    return shifts, np.linalg.norm(errors[:, 3:6], axis=1), np.abs(errors[:, 6])
