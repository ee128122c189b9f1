"""What every source with depth or poses shares: they are checked against the pictures before any frame is given."""

import logging
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile

import numpy as np

from ..data.frames import Frame, Source
from ..data.measurements import Measurements
from ..data.pose_files import PoseFile
from ..data.trajectory import Trajectory
from .clocks import Timeline, clocks
from .depth_check import POSE_UNITS_M, check_against_pictures, units_of
from .pose_check import Reading, SetAsideError, read_as_pictured, steps_of
from .view_pairs import ViewPair, view_pairs

log = logging.getLogger(__name__)


class MeasuredSource(Source):
    _trajectory: Trajectory | None = None
    _depth_gain: float | None = 1.0
    """None if the depth is set aside."""
    _depth_name: str | None = None
    _keeps_lens = True

    @abstractmethod
    def _unchecked(self) -> Iterator[Frame]:
        """The frames, with their depth and intrinsics as they were written."""

    def __iter__(self) -> Iterator[Frame]:
        count = posed = deep = 0
        for frame in self._unchecked():
            depth_m, gain = frame.measurements.depth_m, self._depth_gain
            depth_m = None if depth_m is None or gain is None else depth_m * gain
            pose = self._trajectory.at(frame.time_s) if self._trajectory else None
            lens = frame.measurements.intrinsics if self._keeps_lens else None
            count, posed, deep = count + 1, posed + (pose is not None), deep + (depth_m is not None)
            yield replace(frame, measurements=Measurements(depth_m, pose, lens))
        if self._trajectory and posed < count / 2:
            log.warning("%s: only %d of its %d frames are at times that have a pose.", self.name, posed, count)
        if self._depth_name and self._depth_gain and not deep:
            log.warning("%s: no frame has any depth from it.", self._depth_name)

    def _check(self, timeline: Timeline, poses: PoseFile | None, depth: str | None, depth_steps: int = 1000) -> None:
        """Settle how the measurements are to be taken. `depth` names it, and it was read at these steps a metre."""
        self._depth_name = depth
        if not poses and not depth:
            return
        # Poses may start late, as when a tracker takes a while to find itself.
        first = next(clocks(poses, timeline), None) if poses and np.isfinite(poses.poses).any() else None
        start_s = np.nanmin(first.times_s) if first else 0.0
        pairs = view_pairs(dropwhile(lambda frame: frame.time_s < start_s, self._unchecked()))
        try:
            check_against_pictures(pairs)
        except SetAsideError as why:
            self._depth_gain = None
            log.warning("%s: the depth is set aside: %s.", depth, why)
        if poses:
            try:
                reading = read_as_pictured(poses, timeline, pairs)
            except SetAsideError as why:
                log.warning("%s: the poses are set aside: %s.", poses.name, why)
            else:
                self._settle(poses, reading, pairs, depth_steps if depth and self._depth_gain else None)

    def _settle(self, poses: PoseFile, reading: Reading, pairs: list[ViewPair], depth_steps: int | None) -> None:
        """Find the units in which the poses, so read, agree with the depth."""
        steps = steps_of(reading.trajectory(poses).over(np.reshape([pair.times_s for pair in pairs], (-1, 2))))
        units = ["metres"] if poses.is_in_metres else list(POSE_UNITS_M)
        try:
            unit, own_steps = units_of(pairs, steps, reading.zoom, depth_steps, units)
        except SetAsideError as why:
            if not poses.is_in_metres:
                self._depth_gain = None
                what = "the poses and the depth are" if depth_steps else "the poses are"
                log.warning("%s: %s set aside: %s. Give only what is in metres.", poses.name, what, why)
                return
            unit, own_steps, self._depth_gain = "metres", None, None
            log.warning("%s: the depth is set aside: %s.", self._depth_name, why)
        self._trajectory = reading.trajectory(poses, POSE_UNITS_M[unit])
        if differences := reading.differences + [f"in {unit}"] * (unit != "metres"):
            log.warning("%s: the poses are read %s.", poses.name, ", and ".join(differences))
        if depth_steps and own_steps and own_steps != depth_steps:
            self._depth_gain = depth_steps / own_steps
            log.warning("%s: the depth is read at %d steps a metre, which fits the poses.", self._depth_name, own_steps)
        if reading.belies_lens and pairs[0].knows_lens:
            self._keeps_lens = False
            log.warning(
                "%s: the intrinsics are set aside: the poses and pictures show %.1f times their focal length.",
                self.name, reading.zoom,
            )  # fmt: skip
