"""Which detections are one object: those that one 3D 3D box explains. Two apart in one frame are two."""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...sensors.data.boxes import area, near_iou, share_inside
from .oriented_boxes import OrientedBox
from .tracklets import Observations

PROPOSED_IOU = 0.2
JOINED_IOU = 0.42
FORGIVEN = 0.7
ALIKE = 0.45
CLASHES = 0.15
ACCOUNTED = 0.6
LARGER, MUCH_LARGER = 3.5, 10
CLOSE_KIN, SAME_KIND = 0.7, 0.93
CLAIMED_IOU = 0.3
LOYALTY = 0.1
NESTED = 0.75
COVERED = 0.7
# A camera that moves less than this share of the distance to a thing stands still.
STANDING = 0.02


@dataclass(frozen=True, eq=False)
class Group:
    """Detections taken for one object."""

    observations: Observations
    rows: np.ndarray

    @cached_property
    def box3d(self) -> OrientedBox:
        return self.observations.fit(self.rows)

    @cached_property
    def frames(self) -> np.ndarray:
        return self.observations.frames[self.rows]

    @cached_property
    def frame_set(self) -> frozenset[int]:
        return frozenset(self.frames.tolist())

    @cached_property
    def in_sight(self) -> np.ndarray:
        return self.box3d.frames_in_sight(self.observations.cameras)

    @cached_property
    def strength(self) -> float:
        """The number of frames that saw it, each counted by its best score."""
        starts = np.flatnonzero(np.diff(self.frames, prepend=-1))
        return float(np.maximum.reduceat(self.observations.scores[self.rows], starts).sum())

    @cached_property
    def usual_area(self) -> float:
        return float(np.median(area(self.observations.boxes[self.rows])))

    @cached_property
    def profile(self) -> np.ndarray:
        total = self.observations.scores[self.rows] @ self.observations.profiles[self.rows] ** 2
        return np.sqrt(total / total.sum())

    def expected(self, rows: np.ndarray) -> np.ndarray:
        """Where this object should be in the frame of each detection."""
        frames, back = np.unique(self.observations.frames[rows], return_inverse=True)
        return self.box3d.project(self.observations.cameras, frames)[0][back]

    def explains(self, rows: np.ndarray) -> np.ndarray:
        expected, boxes = self.expected(rows), self.observations.boxes[rows]
        hidden = self.observations.foot_hidden[rows] * (expected[:, 3] - boxes[:, 3]).clip(0)
        expected[:, 3] -= FORGIVEN * hidden
        return near_iou(expected, boxes)

    def seen_apart_from(self, other: "Group") -> bool:
        _, mine, theirs = np.intersect1d(self.frames, other.frames, return_indices=True)
        first, second = self.observations.boxes[self.rows[mine]], self.observations.boxes[other.rows[theirs]]
        apart = np.maximum(share_inside(first, second), share_inside(second, first)) < 0.7
        return apart.sum() > CLASHES * min(len(self.rows), len(other.rows))

    def with_(self, other: "Group") -> "Group":
        return Group(self.observations, np.union1d(self.rows, other.rows))

    @cached_property
    def misses(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The frames that had it in view and didn't see it, its box in each, and how much of it and how large."""
        frames = np.setdiff1d(self.in_sight, self.frames)
        boxes, in_view = self.box3d.project(self.observations.cameras, frames)
        weights = in_view * (area(boxes) / self.usual_area).clip(0, 1)
        return frames[in_view > 0.4], boxes[in_view > 0.4], weights[in_view > 0.4]


def associate(observations: Observations, tracklets: list[np.ndarray]) -> list[Group]:
    groups = _joined(observations, [part for rows in tracklets for part in _at_rest(Group(observations, rows))])
    return _without_duplicates(_reassigned(observations, _without_duplicates(groups)))


def _at_rest(group: Group) -> list[Group]:
    """A track that moves while the camera stands is no one 3D box, so it is cut wherever it moves most."""
    observations, rows = group.observations, group.rows
    has_parallax = (
        np.ptp(observations.cameras.positions[group.frames], axis=0).max() > STANDING * observations.depths[rows].mean()
    )
    if len(rows) == 1 or has_parallax or group.explains(rows).mean() > JOINED_IOU:
        return [group]
    boxes = observations.boxes[rows]
    cut = 1 + int((near_iou(boxes[:-1], boxes[1:]) + 0.1 * np.abs(np.linspace(-1, 1, len(rows) - 1))).argmin())
    return [part for own in np.split(rows, [cut]) for part in _at_rest(Group(observations, own))]


def _reassigned(observations: Observations, groups: list[Group]) -> list[Group]:
    """Hand each detection to the object that explains it best, one to a frame. This mends tracks that slid."""
    offers = []
    for number, group in enumerate(groups):
        rows = np.union1d(observations.rows_in(group.in_sight), group.rows)
        is_own = np.isin(rows, group.rows)
        rows, is_own = (
            values[is_own | (observations.profiles[rows] @ group.profile > ALIKE)] for values in (rows, is_own)
        )
        fit = group.explains(rows) + LOYALTY * is_own
        worth = fit * observations.scores[rows] * group.strength / (group.strength + 2)
        good = fit > JOINED_IOU
        offers += zip((-worth[good]).tolist(), rows[good].tolist(), [number] * int(good.sum()))
    taken, filled, own = set[int](), set[tuple[int, int]](), [list[int]() for _ in groups]
    for _, row, number in sorted(offers):
        if row not in taken and (slot := (number, int(observations.frames[row]))) not in filled:
            taken.add(row)
            filled.add(slot)
            own[number].append(row)
    return [Group(observations, np.sort(rows)) for rows in own if rows]


def _joined(observations: Observations, start: list[Group]) -> list[Group]:
    """Join the likeliest pair, again and again, each time checking that one 3D box explains both."""
    groups = dict(enumerate(start))
    owner = np.zeros(len(observations.frames), int)
    for number, group in groups.items():
        owner[group.rows] = number
    successor: dict[int, int] = {}
    queue: list[tuple[float, int, int]] = []

    def propose(number: int) -> None:
        group = groups[number]
        rows = observations.rows_in(group.in_sight)
        rows = rows[(observations.profiles[rows] @ group.profile > 0.2) & (owner[rows] != number)]
        others, back = np.unique(owner[rows], return_inverse=True)
        for other, total in zip(others.tolist(), np.bincount(back, group.explains(rows)).tolist()):
            fit, kinship = total / len(groups[other].rows), float(group.profile @ groups[other].profile)
            if fit > PROPOSED_IOU and kinship > ALIKE:
                # A few detections fit by luck, so well-seen pairs go first.
                sure = [len(one.rows) / (len(one.rows) + 1.5) for one in (group, groups[other])]
                heapq.heappush(queue, (-fit * kinship**0.5 * sure[0] * sure[1] ** 0.5, number, other))

    for number in list(groups):
        propose(number)
    tried = set[frozenset[int]]()
    while queue:
        _, first, second = heapq.heappop(queue)
        if first not in groups:
            continue
        while second in successor:
            second = successor[second]
        if first == second or (pair := frozenset((first, second))) in tried:
            continue
        tried.add(pair)
        parts = groups[first], groups[second]
        if parts[0].seen_apart_from(parts[1]) or parts[0].profile @ parts[1].profile < ALIKE:
            continue
        whole = parts[0].with_(parts[1])
        if all(whole.explains(part.rows).mean() > JOINED_IOU for part in parts):
            number = successor[first] = successor[second] = len(start) + len(successor)
            del groups[first], groups[second]
            groups[number], owner[whole.rows] = whole, number
            propose(number)
    return list(groups.values())


def _without_duplicates(groups: list[Group]) -> list[Group]:
    """Dissolve each group whose detections better-seen things of its kind mostly account for.

    Such a group is a piece of an object, a second box on it, or a track that slid from one object to the next.
    """
    kept: list[Group] = []
    for group in sorted(groups, key=lambda one: -one.strength):
        rivals = [index for index, other in enumerate(kept) if _may_compete(group, other)]
        if not rivals:
            kept.append(group)
            continue
        claims, accounted = np.array([_claims(kept[index], group) for index in rivals]).transpose(1, 0, 2)
        if np.average(accounted.any(0), weights=group.observations.scores[group.rows]) < ACCOUNTED:
            kept.append(group)
            continue
        for rival, index in enumerate(rivals):
            if (taken := (claims.argmax(0) == rival) & (claims[rival] > CLAIMED_IOU)).any():
                kept[index] = kept[index].with_(Group(group.observations, group.rows[taken]))
    return kept


def _may_compete(group: Group, other: Group) -> bool:
    return float(other.profile @ group.profile) > ALIKE and not group.frame_set.isdisjoint(other.in_sight.tolist())


def _claims(rival: Group, group: Group) -> tuple[np.ndarray, np.ndarray]:
    """For each of the group's detections: how well it fits the rival, and whether the rival accounts for it."""
    boxes, expected = group.observations.boxes[group.rows], rival.expected(group.rows)
    nearest = np.searchsorted(rival.frames, group.frames).clip(max=len(rival.rows) - 1)
    is_free, own = rival.frames[nearest] != group.frames, rival.observations.boxes[rival.rows[nearest]]
    in_sight = np.isin(group.frames, rival.in_sight)
    claims = near_iou(boxes, expected) * is_free * in_sight
    nested = ~is_free & (np.maximum(share_inside(boxes, own), share_inside(own, boxes)) > NESTED)
    covered = (share_inside(boxes, expected) > COVERED) & in_sight
    same_space = group.box3d.crowds(rival.box3d)
    # A row of books passes for a bookshelf, but must not swallow the bookshelf around it.
    kinship = float(rival.profile @ group.profile)
    is_larger = area(boxes) > (MUCH_LARGER if kinship > SAME_KIND else LARGER) * np.where(
        is_free, area(expected), area(own)
    )
    is_piece = (nested | (covered & is_free) | (same_space & (is_free | covered))) & ~is_larger
    # A chair in front of a desk rubs off on it, so only close kin can be pieces of one another.
    return claims, (claims > CLAIMED_IOU) | (is_piece & (kinship > CLOSE_KIN))
