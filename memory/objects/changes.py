"""When a thing was not in its place, and which things in different places are one that moved."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...sensors.data.boxes import iou, near_iou, share_inside
from ...sensors.tracking.change import SHRINK, differs_within
from ..mapping.cameras import LATTICE
from .groups import Group, explained
from .observations import Footage

# The weight of misses that shows a thing to be away. A plain miss from a moving camera weighs up to 1.
CONVINCING = 7.0
PROVEN = 3.5
# Within one pass of a moving camera, a miss says more of the detector than of the room.
PASS_S = 45.0
SOLID = 5.0
KIN, SAME_LOOK = 0.7, 0.8
# A camera that moves less than this share of the distance to a thing stands still.
STANDING = 0.02
# The mean IoU at which a 3D box explains its detections. That of a thing at rest is about 0.8.
EXPLAINED = 0.42


@dataclass(frozen=True)
class Absence:
    """A time between two detections, or before the first or after the last, when a thing was seen not to be there."""

    after: int
    before: float
    frames: np.ndarray
    is_proven: bool
    """Whether depth saw through the place where it had stood."""


@dataclass(frozen=True, eq=False)
class Placement:
    """One thing in one position."""

    group: Group

    @property
    def footage(self) -> Footage:
        return self.group.observations.footage

    @cached_property
    def is_person(self) -> bool:
        return bool(self.group.observations.is_person[self.group.rows].mean() >= 0.5)

    @cached_property
    def absences(self) -> list[Absence]:
        seen, (frames, boxes, weights) = self.group.frames, self.group.misses
        gaps, ends, absences = np.searchsorted(seen, frames), [-1, *seen.tolist(), np.inf], []
        for gap in np.unique(gaps).tolist():
            own, total, is_proven = np.flatnonzero(gaps == gap), 0.0, False
            if len(own) * PROVEN < CONVINCING:
                continue
            beside = seen[max(gap - 1, 0) : gap + 1]
            for index in own[np.argsort(-weights[own], kind="stable")[:16]].tolist():
                weight, by_depth = self._weight(int(frames[index]), boxes[index], float(weights[index]), beside)
                total, is_proven = total + weight, is_proven or (by_depth and weight > 0)
            if total >= CONVINCING:
                absences.append(Absence(ends[gap], ends[gap + 1], frames[own], is_proven))
        return absences

    @cached_property
    def chances(self) -> float:
        """The number of frames that could have seen it, each counted by how much of it and how large."""
        frames, _, weights = self.group.misses
        away = np.isin(frames, [frame for absence in self.absences for frame in absence.frames])
        return len(self.group.rows) + float(weights[~away].sum())

    def distance_to(self, other: "Placement") -> float:
        return float(np.linalg.norm(self.group.box3d.centre - other.group.box3d.centre))

    def takes_turns_with(self, other: "Placement") -> bool:
        """Whether each is seen only while the other is known to be away."""
        return all(
            sum(((gap.after < seen.group.frames) & (seen.group.frames < gap.before)).mean() for gap in away.absences)
            >= 0.8
            for seen, away in ((self, other), (other, self))
        )

    def _weight(self, frame: int, box: np.ndarray, plainness: float, beside: np.ndarray) -> tuple[float, bool]:
        """What one miss says for its being away, and whether depth says so. `beside` are the frames that saw it."""
        keyframes = self.footage.keyframes
        if alike := [seen for seen in beside.tolist() if self._is_same_view(frame, seen)]:
            # The box of someone striding off is mostly background, so for people either side may show the change.
            if not any(self._looks_changed(seen, frame) for seen in (alike if self.is_person else alike[:1])):
                return -PROVEN, False
            return PROVEN * (not self._is_hidden(frame, box)), False
        now = keyframes[frame]
        others = (keyframes[seen] for seen in beside.tolist())
        if all(one.shot_id == now.shot_id and abs(one.time_s - now.time_s) < PASS_S for one in others):
            return 0.0, False
        if self.footage.geometry[frame].measurements.depth_m is not None and len(self._surface) >= 12:
            return self._seen_through(frame), True
        return plainness * (self.group.strength >= SOLID and not self._is_hidden(frame, box)), False

    def _looks_changed(self, seen: int, frame: int) -> bool:
        """Whether the pixels where one frame saw it differ in another frame of the same view."""
        observations = self.group.observations
        box = observations.boxes[self.group.rows[np.searchsorted(self.group.frames, seen)]]
        then, later = (self.footage.thumbnail(at) for at in (seen, frame))
        return differs_within(then, later, (box + np.tile(observations.cameras.half_sizes_px[seen], 2)) / SHRINK)

    def _is_same_view(self, first: int, second: int) -> bool:
        one, other = self.footage.geometry[first], self.footage.geometry[second]
        if self.footage.keyframes[first].shot_id != self.footage.keyframes[second].shot_id:
            return False
        _, here, there = np.intersect1d(one.track_ids, other.track_ids, return_indices=True)
        return len(here) >= 10 and bool(np.quantile(np.abs(one.points[here] - other.points[there]).max(1), 0.3) < 2)

    def _is_hidden(self, frame: int, box: np.ndarray) -> bool:
        """Whether the frame has something in front of it, or has it after all under another name."""
        observations = self.group.observations
        rows = observations.rows_in(frame)
        if self.is_person:
            # Anything else in their place is what they stood in front of.
            rows = rows[observations.is_person[rows]]
        depth = observations.cameras.to_camera(np.array([frame]), self.group.box3d.centre[None])[0, 0, 2]
        in_front = (share_inside(box, observations.boxes[rows]) > 0.6) & (observations.depths[rows] < 0.8 * depth)
        return bool((in_front | (iou(box, observations.boxes[rows]) > 0.55)).any())

    def _seen_through(self, frame: int) -> float:
        geometry, cameras = self.footage.geometry[frame], self.group.observations.cameras
        points = cameras.to_camera(np.array([frame]), self._surface)[0] / cameras.scales[frame]
        pixels = geometry.focal_px * points[:, :2] / np.maximum(points[:, 2:], 0.05)
        in_view = (np.abs(pixels) < cameras.half_sizes_px[frame]).all(1) & (points[:, 2] > 0.3)
        # An edge may be a little out of place, so the nearest reading around each point is the one that counts.
        around = pixels[in_view, None] + 6 * np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]])
        beyond = geometry.depth_at(around).min(1) - points[in_view, 2]
        margin = 0.05 + 0.02 * points[in_view, 2]
        through, still = (beyond > margin).sum(), (np.abs(beyond) < margin).sum()
        if through + still < 0.3 * len(points):
            return 0.0
        # The wall behind a plant lies within its 3D box too, and stays.
        return PROVEN if through > 0.4 * still else -PROVEN

    @cached_property
    def _surface(self) -> np.ndarray:
        """Points on it, from the depth images of a few detections. The floor or shelf under it is left out."""
        observations, box3d, found = self.group.observations, self.group.box3d, [np.empty((0, 3))]
        for row in self.group.mapped_rows[:: 1 + len(self.group.mapped_rows) // 5].tolist():
            frame, box = observations.frames[row], observations.boxes[row]
            pixels = (box[:2] + box[2:] + LATTICE * (box[2:] - box[:2])) / 2
            depths = self.footage.geometry[frame].depth_at(pixels) * observations.cameras.scales[frame]
            points = observations.cameras.to_map(np.full(len(pixels), frame), pixels, depths)
            within = (points - box3d.centre) @ box3d.axes.T / box3d.half_size
            found.append(points[(np.abs(within) < 1).all(1) & (within[:, 2] > -0.6)])
        return np.vstack(found)


def has_moved(first: Group, second: Group) -> bool:
    """Whether two groups stand apart, and each is seen only while the other is known to be away."""
    is_in_turn = first.frames[-1] < second.frames[0] or second.frames[-1] < first.frames[0]
    if first.map_id != second.map_id or min(len(first.rows), len(second.rows)) < 2 or not is_in_turn:
        return False
    one, other = Placement(first), Placement(second)
    return one.distance_to(other) > first.box3d.half_size[:2].max() and one.takes_turns_with(other)


def lives(groups: Iterable[Group]) -> list[list[Placement]]:
    """Each object's placements, the one where it was last seen last. Two alike that take turns are one that moved."""
    found: list[list[Placement]] = []
    mobile: list[list[Placement]] = []
    for group in sorted(groups, key=lambda one: -one.strength):
        own = list(map(Placement, _at_rest(group)))
        is_mobile = len(own) == 1 and bool(own[0].absences)
        if is_mobile and (fitting := [life for life in mobile if _belongs(own[0], life)]):
            distances = [min(own[0].distance_to(one) for one in life) for life in fitting]
            fitting[int(np.argmin(distances))].extend(own)
        else:
            found.append(own)
            mobile += [own] * is_mobile
    return [sorted(life, key=lambda one: one.group.frames[-1]) for life in found]


def _at_rest(group: Group) -> list[Group]:
    """What moves while the camera stands fits no one 3D box, so it is cut wherever it moves most."""
    own, rows = group.observations, group.rows
    has_parallax = np.ptp(own.cameras.positions[group.frames], axis=0).max() > STANDING * own.depths[rows].mean()
    if len(rows) == 1 or has_parallax or len(group.mapped_rows) < len(rows):
        return [group]
    if explained(own, group.box3d, rows)[0].mean() > EXPLAINED:
        return [group]
    steps = near_iou(own.boxes[rows[:-1]], own.boxes[rows[1:]]) + 0.1 * np.abs(np.linspace(-1, 1, len(rows) - 1))
    is_later = own.frames[group.members] > group.frames[steps.argmin()]
    return [
        part
        for members in (group.members[~is_later], group.members[is_later])
        for part in _at_rest(Group(own, members))
    ]


def _belongs(placement: Placement, life: list[Placement]) -> bool:
    first, group = life[0].group, placement.group
    if first.map_id != group.map_id or first.profile @ group.profile < KIN or first.look @ group.look < SAME_LOOK:
        return False
    return all(placement.takes_turns_with(other) and not group.seen_apart_from(other.group) for other in life)
