"""The scale that was estimated from RGB, against the one that a true camera path gives."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...agent.agent import Agent
from ...agent.graph.scale import CAMERA_HEIGHT_M, USUAL_DEPTH_M
from ...memory.storage.database import is_memory
from ...sensors.errors import HippocamError

FEWEST_POSES = 3


def scale_table(memories: Sequence[Path], trajectories: Sequence[Path]) -> str:
    """Beside each is the baseline of a camera at the usual height above the lowest surface."""
    if len(memories) != len(trajectories):
        raise HippocamError(f"there are {len(memories)} memories and {len(trajectories)} trajectories")
    ratios = np.array([_ratios(*pair) for pair in zip(memories, trajectories)])
    lines = ["| Memory | Estimated / true | Stated error | Camera height alone |", "| --- | --- | --- | --- |"]
    lines += [
        f"| {one.name} | {own:.2f} | {error:.0%} | {plain:.2f} |" for one, (own, error, plain) in zip(memories, ratios)
    ]
    for share in (0.1, 0.2):
        own, _, plain = (np.abs(ratios - 1) <= share).sum(0)
        lines.append(f"| Within {share:.0%} | {own} of {len(ratios)} | | {plain} of {len(ratios)} |")
    return "\n".join(lines)


def similarity_scale(points: np.ndarray, truth: np.ndarray) -> float:
    """Of the similarity that best carries the points onto the truth."""
    points, truth = points - points.mean(0), truth - truth.mean(0)
    left, spreads, right = np.linalg.svd(truth.T @ points)
    return float(spreads @ [1, 1, np.linalg.det(left @ right)] / (points**2).sum())


def _ratios(memory: Path, trajectory: Path) -> tuple[float, float, float]:
    """On its largest map."""
    if not is_memory(memory):
        raise HippocamError(f"{memory} is not a memory")
    try:
        truth = np.loadtxt(trajectory, usecols=range(4), ndmin=2)
    except ValueError as error:
        raise HippocamError(f"{trajectory} must have lines of time x y z: {error}") from error
    with Agent(memory) as agent, agent.snapshot() as inventory:
        world_map = max(inventory.scene.world_maps, key=lambda one: len(one.keyframe_ids), default=None)
        if world_map is None or min(len(world_map.keyframe_ids), len(truth)) < FEWEST_POSES:
            raise HippocamError(f"{memory} and {trajectory} need {FEWEST_POSES} poses each")
        own, times_s = (
            agent.conversation.graph(inventory).geometry.on(world_map.id),
            list(map(inventory.overall_s, world_map.keyframe_ids)),
        )
        scale, floor = own.scale.metres, own.layout.floors[world_map.rooms[0]]
        drop = np.median(own.path[:, 2]) / scale.value - floor.outline.centre[2]
    plain = CAMERA_HEIGHT_M.value / drop if floor.is_surface else USUAL_DEPTH_M.value / own.layout.usual_depth
    positions = np.column_stack([np.interp(times_s, truth[:, 0], axis) for axis in truth[:, 1:].T])
    true = similarity_scale(world_map.poses[:, :3, 3], positions)
    return scale.value / true, scale.error, plain / true
