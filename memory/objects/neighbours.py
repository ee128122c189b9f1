"""How instances that share a frame, or may be one object, stand to each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .instances import RELATIONS, Instance


@dataclass(frozen=True)
class Neighbours:
    pairs: np.ndarray
    """(count, 2): rows of the instances, each pair both ways round."""
    relations: dict[str, np.ndarray]
    """From 0 to 1 for each pair: RELATIONS, how far they share a "footprint", and whether they are "stacked" on it."""

    @classmethod
    def of(cls, instances: Sequence[Instance]) -> "Neighbours":
        row_of = {one.id: row for row, one in enumerate(instances)}
        pairs = np.array(
            [(row, row_of.get(other, -1)) for row, one in enumerate(instances) for other in one.neighbour_ids], int
        ).reshape(-1, 2)
        relations = np.vstack([one.neighbours for one in instances]).astype(np.float32)[pairs[:, 1] >= 0]
        pairs = pairs[pairs[:, 1] >= 0]
        positions, reaches, map_ids = (
            np.array([one.position for one in instances])[pairs],
            np.array([(one.radius, one.half_height) for one in instances])[pairs].sum(1) + 1e-6,
            np.array([one.map_id for one in instances])[pairs],
        )
        # Each is 0 where their centres coincide, and 1 where their sides touch.
        across = np.linalg.norm(positions[:, 0, :2] - positions[:, 1, :2], axis=1) / reaches[:, 0]
        upward = np.abs(positions[:, 0, 2] - positions[:, 1, 2]) / reaches[:, 1]
        footprint = (1 - across).clip(0) * (map_ids[:, 0] == map_ids[:, 1])
        stacked = (2 * footprint - 1).clip(0) * (3 - 2 * upward).clip(0, 1)
        return cls(pairs, dict(zip(RELATIONS, relations.T)) | {"footprint": footprint, "stacked": stacked})
