"""Lays level maps of one room side by side, by the points that they have in common. Points are complex numbers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

ROUNDS = 8
# A miss of this many metres halves a tie's weight, since two look-alikes may have been taken for one object.
OUTLIER_M = 0.8


@dataclass(frozen=True)
class Tie:
    """Where one map has a point that others may have too."""

    map_id: int
    point: Hashable
    position: complex
    weight: float


def aligned(ties: Sequence[Tie]) -> tuple[dict[int, tuple[complex, complex]], dict[Hashable, complex]]:
    """Each map's turn and shift, and each point's position, for the largest group of maps that hang together."""
    ties = _largest_group(ties)
    map_ids, points, maps, owners = _numbered(ties)
    positions, given = np.array([one.position for one in ties]), np.array([one.weight for one in ties])
    weights, turns, shifts, found = given, np.ones(len(map_ids), complex), np.zeros(len(map_ids), complex), positions
    for _ in range(ROUNDS):
        turns, shifts = _solved(maps, owners, positions, weights)
        placed = turns[maps] * positions + shifts[maps]
        found = _sums(owners, weights * placed) / np.bincount(owners, weights)
        weights = given / (1 + (np.abs(placed - found[owners]) / OUTLIER_M) ** 2)
    return dict(zip(map_ids, zip(turns.tolist(), shifts.tolist()))), dict(zip(points, found.tolist()))


def _solved(
    maps: np.ndarray, owners: np.ndarray, positions: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The misses are linear in the turns and shifts, so the best turns are near an eigenvector."""
    count, rows = maps.max() + 1, np.arange(len(maps))
    centres = _sums(maps, weights * positions) / np.bincount(maps, weights)
    design = sparse.hstack(
        [sparse.csr_array((own, (rows, maps))) for own in (positions - centres[maps], np.ones(len(maps)))]
    ).tocsr()
    by_point = sparse.csr_array(sparse.csr_array((weights, (owners, rows))) @ design).toarray()
    cost = sparse.csr_array(design.conj().T @ sparse.diags_array(weights) @ design).toarray()
    cost -= by_point.conj().T @ (by_point / np.bincount(owners, weights)[:, None])
    best_shifts = -np.linalg.solve(cost[count:, count:] + 1e-6 * np.eye(count), cost[count:, :count])
    of_turns = cost[:count, :count] + cost[:count, count:] @ best_shifts
    spread = np.sqrt(np.abs(of_turns.diagonal()) + 1e-9)
    turns = np.exp(1j * np.angle(np.linalg.eigh(of_turns / spread / spread[:, None])[1][:, 0]))
    # Each map in turn then takes its best turn of unit length.
    for own in np.tile(np.arange(count), 10).tolist():
        turns[own] = np.exp(1j * np.angle(of_turns[own, own] * turns[own] - of_turns[own] @ turns))
    return turns, best_shifts @ turns - turns * centres


def _largest_group(ties: Sequence[Tie]) -> list[Tie]:
    map_ids, _, maps, owners = _numbered(ties)
    shows = sparse.csr_array((np.ones(len(ties)), (maps, owners)))
    groups = connected_components(shows @ shows.T, directed=False)[1][maps]
    return [one for one, own in zip(ties, groups) if own == np.bincount(groups, minlength=len(map_ids)).argmax()]


def _numbered(ties: Sequence[Tie]) -> tuple[list[int], list[Hashable], np.ndarray, np.ndarray]:
    maps = {own: at for at, own in enumerate(dict.fromkeys(one.map_id for one in ties))}
    points = {own: at for at, own in enumerate(dict.fromkeys(one.point for one in ties))}
    return (
        list(maps),
        list(points),
        np.array([maps[one.map_id] for one in ties]),
        np.array([points[one.point] for one in ties]),
    )


def _sums(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(groups, np.real(values)) + 1j * np.bincount(groups, np.imag(values))
