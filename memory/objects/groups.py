"""Sets of detections that are taken for one object, with what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...sensors.data.boxes import area, near_iou
from ...sensors.runtime.base import unit_vectors
from .observations import Observations
from .oriented_boxes import AXES, CUT_GIVE, HIDDEN_GIVE, OrientedBoxes, fit_oriented_boxes

# Boxes are fitted in batches of like size, to at most the last of these many views.
VIEWS = (1, 2, 4, 8, 24)
# The share of a hidden foot's shortfall that isn't held against a box.
FORGIVEN = 0.7


@dataclass(frozen=True, eq=False)
class Group:
    observations: Observations
    members: np.ndarray
    """Its rows in order, with any further boxes that a frame has on it or on its parts."""

    @cached_property
    def rows(self) -> np.ndarray:
        """The best member in each frame."""
        frames = self.observations.frames[self.members]
        order = np.lexsort((-self.observations.weights[self.members], frames))
        return self.members[order[np.diff(frames[order], prepend=-1) > 0]]

    @cached_property
    def frames(self) -> np.ndarray:
        return self.observations.frames[self.rows]

    @cached_property
    def strength(self) -> float:
        """The number of frames that saw it, each counted by its score."""
        return float(self.observations.scores[self.rows].sum())

    @cached_property
    def map_id(self) -> int:
        """The map that saw most of it, which is the one that its 3D box is on."""
        ids, back = np.unique(self.observations.map_ids[self.rows], return_inverse=True)
        return int(ids[np.bincount(back, self.observations.weights[self.rows]).argmax()])

    @cached_property
    def mapped_rows(self) -> np.ndarray:
        return self.rows[self.observations.map_ids[self.rows] == self.map_id]

    @cached_property
    def box3d(self) -> OrientedBoxes:
        return fit_boxes(self.observations, [self.mapped_rows])[0]

    @cached_property
    def look(self) -> np.ndarray:
        return unit_vectors(self.mean(self.observations.appearances))

    @cached_property
    def profile(self) -> np.ndarray:
        return unit_vectors(self.mean(self.observations.profiles))

    @cached_property
    def misses(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The frames that had it in view and didn't see it, its box in each, and how much of it and how large."""
        own, footage = self.observations, self.observations.footage
        is_open = footage.is_detected & (footage.map_ids == self.map_id)
        is_open[self.frames] = False
        frames = self.box3d.frames_in_sight(own.cameras, np.flatnonzero(is_open))
        boxes, in_view = self.box3d.project(own.cameras, frames)
        weights = in_view * (area(boxes) / np.exp(2 * own.log_sides[self.rows].mean())).clip(0, 1)
        return frames[in_view > 0.4], boxes[in_view > 0.4], weights[in_view > 0.4]

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Of values given for each row of the observations."""
        weights = self.observations.weights[self.rows]
        return (weights / weights.sum()).astype(np.float32) @ values[self.rows]

    def seen_apart_from(self, other: "Group") -> bool:
        """Whether most of the frames that show both show them apart."""
        _, mine, theirs = np.intersect1d(self.frames, other.frames, return_indices=True)
        return (
            bool(len(mine)) and self.observations.overlaps["nested"][self.rows[mine], other.rows[theirs]].mean() < 0.5
        )

    def with_(self, other: "Group") -> "Group":
        return Group(self.observations, np.union1d(self.members, other.members))


def with_boxes(groups: Sequence[Group]) -> OrientedBoxes:
    """Their 3D boxes. Those that aren't known yet are fitted together, which is much quicker."""
    if new := [group for group in groups if "box3d" not in vars(group)]:
        fitted = fit_boxes(new[0].observations, [group.mapped_rows for group in new])
        for number, group in enumerate(new):
            vars(group)["box3d"] = fitted[number]
    return OrientedBoxes(*(np.array([getattr(one.box3d, name) for one in groups]) for name in vars(groups[0].box3d)))


def fit_boxes(
    observations: Observations, row_sets: Sequence[np.ndarray], axes: np.ndarray | None = None
) -> OrientedBoxes:
    """The rows of each set must be of one map. Given each box's `axes`, no others are tried."""
    own, count = observations, len(row_sets)
    found = OrientedBoxes(np.empty((count, 3)), np.empty((count, 3, 3)), np.empty((count, 3)))
    sizes = np.searchsorted(VIEWS[:-1], list(map(len, row_sets)))
    for size in np.unique(sizes).tolist():
        chosen = np.flatnonzero(sizes == size)
        rows = sampled([row_sets[number] for number in chosen.tolist()], VIEWS[size])
        give = np.where(own.is_cut[rows], CUT_GIVE, np.where(own.foot_hidden[rows, None], [1, 1, 1, HIDDEN_GIVE], 1))
        # One or two views can't tell how a box is turned.
        tried = (
            np.tile(AXES[: 1 if VIEWS[size] <= 2 else None], (len(chosen), 1, 1, 1))
            if axes is None
            else axes[chosen, None]
        )
        boxes = fit_oriented_boxes(
            own.cameras, own.frames[rows], own.boxes[rows], give, own.depths[rows], own.trust[rows], tried
        )
        found.centre[chosen], found.axes[chosen], found.half_size[chosen] = boxes.centre, boxes.axes, boxes.half_size
    return found


def sampled(row_sets: Sequence[np.ndarray], count: int) -> np.ndarray:
    """(sets, count): evenly spaced rows of each, repeated where it has fewer."""
    lengths = np.array(list(map(len, row_sets)))[:, None]
    steps = (lengths * (np.arange(count) + 0.5) / count).astype(int)
    return np.concatenate(row_sets)[np.cumsum(lengths, 0) - lengths + steps]


def explained(observations: Observations, boxes: OrientedBoxes, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each box against the detection of one row: their IoU, where the box shows, and how much of it is in view."""
    (expected, in_view), seen = boxes.project(observations.cameras, observations.frames[rows]), observations.boxes[rows]
    expected[:, 3] -= FORGIVEN * observations.foot_hidden[rows] * (expected[:, 3] - seen[:, 3]).clip(0)
    return near_iou(expected, seen), expected, in_view


def membership(row_sets: Sequence[np.ndarray], detections: int) -> sparse.csr_array:
    """(sets, detections), with a 1 for each row of each set."""
    rows, ends = np.concatenate(row_sets), np.cumsum([0, *map(len, row_sets)])
    return sparse.csr_array((np.ones(len(rows), np.float32), rows, ends), (len(row_sets), detections))
