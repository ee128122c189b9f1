"""Splits one map into rooms: sets of keyframes that look across the same floor, and little of any other's."""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from ..mapping.cameras import LATTICE, Cameras
from ..storage.records import Geometry

# The side of a cell of the floor plan, as a share of the usual distance to what the camera sees.
CELL = 0.15
ALONG = np.linspace(0, 1, 12)[:, None, None]
# Each cut is found among this many of the views that it divides, so that its cost has a bound.
MOST_VIEWS = 400
FEWEST_VIEWS = 20
# Of all the overlap that a room's views have, at most this share is with other rooms.
LEAK = 0.065
# A room's cameras are usually this far from the nearest in another, as a share of that usual distance.
APART = 0.5


def split_rooms(cameras: Cameras, geometry: list[Geometry]) -> np.ndarray:
    """A room number for each keyframe."""
    usual = float(np.median(cameras.scales * [frame.usual_depth() for frame in geometry]))
    plan, spots = _floor_plan(cameras, geometry, CELL * usual), cameras.positions[:, :2] / usual
    rooms, waiting = np.zeros(len(geometry), int), [np.arange(len(geometry))]
    while waiting:
        views = waiting.pop()
        if (is_beyond := _beyond_doorway(plan[views], spots[views])) is not None:
            rooms[views[is_beyond]] = rooms.max() + 1
            waiting += [views[is_beyond], views[~is_beyond]]
    return rooms


def _floor_plan(cameras: Cameras, geometry: list[Geometry], side: float) -> sparse.csr_array:
    """A unit row for each keyframe, over the cells that its lines of sight cross."""
    crossed = []
    for number, frame in enumerate(geometry):
        pixels, depths = frame.surface(LATTICE * cameras.half_sizes_px[number])
        pixels, depths = np.vstack([[0, 0], pixels[::5]]), np.append(frame.usual_depth(), depths[::5])
        ends = cameras.to_map(np.full(len(depths), number), pixels, depths * cameras.scales[number])
        points = cameras.positions[number] + 0.9 * ALONG * (ends - cameras.positions[number])
        crossed.append((points[..., :2] // side).astype(np.int64).reshape(-1, 2) @ [1, 2**20])
    cells = np.unique(np.concatenate(crossed), return_inverse=True)[1]
    frames = np.repeat(np.arange(len(crossed)), list(map(len, crossed)))
    plan = sparse.csr_array((np.ones(len(cells)), (frames, cells))).power(0.5)
    return sparse.csr_array(plan / np.sqrt(plan.power(2).sum(1))[:, None])


def _beyond_doorway(plan: sparse.csr_array, spots: np.ndarray) -> np.ndarray | None:
    """Cuts where the views hold together least, if that is a mere doorway, and gives the mask of one side."""
    if len(spots) < 2 * FEWEST_VIEWS:
        return None
    sample = np.unique(np.linspace(0, len(spots) - 1, MOST_VIEWS).astype(int))
    # Two views from one spot are in one room, even if they face opposite walls.
    overlap = (plan @ plan[sample].T).toarray() ** 2 + 0.1 * np.exp(-cdist(spots, spots[sample], "sqeuclidean") / 0.25)
    own = overlap[sample]
    degrees = own.sum(1)
    order = np.argsort(eigh(np.diag(degrees) - own, np.diag(degrees), subset_by_index=[1, 1])[1][:, 0])
    before = np.cumsum(degrees[order])
    across = before - own[np.ix_(order, order)].cumsum(0).cumsum(1).diagonal()
    allowed = slice(FEWEST_VIEWS - 1, len(sample) - FEWEST_VIEWS)
    leaks = across[allowed] / np.minimum(before, before[-1] - before)[allowed]
    near, far = np.split(order, [FEWEST_VIEWS + int(leaks.argmin())])
    distances = cdist(spots[sample[near]], spots[sample[far]])
    if leaks.min() > LEAK or min(np.median(distances.min(axis)) for axis in (0, 1)) < APART:
        return None
    is_beyond = overlap[:, far].sum(1) > overlap[:, near].sum(1)
    return is_beyond if 0 < is_beyond.sum() < len(spots) else None
