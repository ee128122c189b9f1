"""Bends chains of camera poses until the loops among them close.

Poses are 4x4 similarities, since a map made from one camera drifts in scale as well as in position.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

# Loose at first, so that a loop can pull in a long drift; tight at last, so that a false one lets go.
TOLERANCES = (40, 20, 10, 6, 4, 3, 3, 3)
# The error of a well-measured edge: shift as a share of the depth, turn in radians, log scale.
USUAL_ERROR = np.array([0.01, 0.01, 0.01, 0.005, 0.005, 0.005, 0.015])
METRIC_STIFFNESS = 2000.0


@dataclass(frozen=True)
class Edge:
    """A measurement between two keyframes, each in the scale of its own depths."""

    first: int
    second: int
    first_from_second: np.ndarray
    depth: float
    """How far away the scene is from the second."""
    weight: float
    is_loop: bool
    is_metric: bool = False
    """Whether both ends are in metres, so that the scale can't differ."""


def optimise(map_from_camera: dict[int, np.ndarray], edges: list[Edge]) -> dict[int, np.ndarray]:
    """Hold the first pose still and move the others to agree with the edges."""
    if not any(edge.is_loop for edge in edges):
        return map_from_camera
    node = {keyframe_id: index for index, keyframe_id in enumerate(map_from_camera)}
    poses = np.array(list(map_from_camera.values()))
    ends = np.array([(node[edge.first], node[edge.second]) for edge in edges])
    undo = np.linalg.inv([edge.first_from_second for edge in edges])
    stiffness = np.array([[edge.weight / edge.depth] * 3 + [edge.weight] * 4 for edge in edges]) / USUAL_ERROR
    stiffness[[edge.is_metric for edge in edges], 6] = METRIC_STIFFNESS
    is_loop = np.array([edge.is_loop for edge in edges])
    for tolerance in TOLERANCES:
        between = np.linalg.inv(poses[ends[:, 0]]) @ poses[ends[:, 1]]
        errors = to_vectors(undo @ between)
        surprise = ((stiffness * errors) ** 2).sum(1) / tolerance**2
        # A step along the chain may be wrong too, where the camera faced a blank wall, but it is given up less readily.
        weights = stiffness * ((1 + surprise) ** np.where(is_loop, -0.5, -0.25))[:, None]
        blocks = np.stack([-_adjoint(np.linalg.inv(between)), np.broadcast_to(np.eye(7), (len(edges), 7, 7))], 1)
        blocks *= weights[:, None, :, None]
        jacobian = sparse.bsr_array(
            (blocks.reshape(-1, 7, 7), ends.ravel(), 2 * np.arange(len(edges) + 1)), (7 * len(edges), 7 * len(poses))
        ).tocsc()[:, 7:]
        normal = jacobian.T @ jacobian + 1e-3 * sparse.eye_array(7 * len(poses) - 7)
        step = spsolve(normal.tocsc(), -jacobian.T @ (weights * errors).ravel(), permc_spec="MMD_AT_PLUS_A")
        poses[1:] = poses[1:] @ _from_vectors(np.asarray(step).reshape(-1, 7))
    return dict(zip(map_from_camera, poses))


def scales(poses: np.ndarray) -> np.ndarray:
    return np.linalg.norm(poses[..., :3, 0], axis=-1)


def to_vectors(poses: np.ndarray) -> np.ndarray:
    """(count, 7): shift, rotation vector and log scale."""
    scale = scales(poses)
    turns = Rotation.from_matrix(poses[:, :3, :3] / scale[:, None, None]).as_rotvec()
    return np.column_stack([poses[:, :3, 3], turns, np.log(scale)])


def _from_vectors(vectors: np.ndarray) -> np.ndarray:
    poses = np.tile(np.eye(4), (len(vectors), 1, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(vectors[:, 3:6]).as_matrix() * np.exp(vectors[:, 6, None, None].clip(-1, 1))
    poses[:, :3, 3] = vectors[:, :3]
    return poses


def _adjoint(poses: np.ndarray) -> np.ndarray:
    shift, turn = poses[:, :3, 3], poses[:, :3, :3] / scales(poses)[:, None, None]
    adjoint = np.zeros((len(poses), 7, 7))
    adjoint[:, :3, :3], adjoint[:, 3:6, 3:6] = poses[:, :3, :3], turn
    adjoint[:, :3, 3:6] = np.cross(shift[:, :, None], turn, axis=1)
    adjoint[:, :3, 6], adjoint[:, 6, 6] = -shift, 1
    return adjoint
