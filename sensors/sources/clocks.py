"""The ways in which the rows of a file of poses may go with a recording's frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..data.pose_files import PoseFile
from ..data.trajectory import Trajectory
from .view_pairs import ViewPair

UNITS_S = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9}
# Units are a thousand apart. A log is taken to be from a tenth of its recording's length to a hundred times it.
USUAL_OVERHANG = 3.0
# Two clocks that start and stop with one recording differ by less than this.
SAME_LENGTH_S = 1.0
# A recorder may stop its video a frame or two before its other files.
SPARE_FRAMES = 2
# Starts are tried less than a frame apart, unless that makes too many. The likeliest get the full test.
START_STEP_S, MOST_STARTS, LIKELIEST = 0.02, 20_000, 24


@dataclass
class Timeline:
    """When a recording's frames are."""

    duration_s: float | None
    list_frames: Callable[[], list[tuple[float | None, float]]]
    """The number and the time of each. It may have to decode a whole video."""
    origin_s: float = 0.0
    """The time of the first frame on the clock of the recording's own files."""

    @cached_property
    def frames(self) -> list[tuple[float | None, float]]:
        return self.list_frames()

    @property
    def times_s(self) -> np.ndarray:
        return np.array([time_s for _, time_s in self.frames])

    def times_of(self, numbers: Sequence[float | None]) -> np.ndarray:
        """NaN for a number that no frame bears."""
        time_of = dict(self.frames)
        return np.array([time_of.get(number, np.nan) for number in numbers])


@dataclass(frozen=True)
class Clock:
    times_s: np.ndarray
    """Each row's time in the recording."""
    words: str = ""
    """How it differs from what the file says."""
    needs_proof: bool = False
    """Whether it is only a guess, until the pictures bear it out."""


def clocks(file: PoseFile, timeline: Timeline) -> Iterator[Clock]:
    """Those that the file itself suggests, the likeliest first. Each is worked out only when it is asked for."""
    duration_s = timeline.duration_s or np.inf
    if file.times is not None and _unit(file.times, timeline) == "seconds":
        times_s = file.times - timeline.origin_s
        if np.nanmin(times_s) <= duration_s and np.nanmax(times_s) >= 0:
            yield Clock(times_s)
    if file.frames is not None and _are_of_frames(times_s := timeline.times_of(file.frames.tolist())):
        yield Clock(times_s)
    if file.times is not None:
        unit, times_s = _from_first(file.times, timeline)
        words = f"with their times in {unit}, counted from the first line's"
        yield Clock(times_s, words, needs_proof=abs(np.nanmax(times_s) - duration_s) > SAME_LENGTH_S)
    elif len(file.poses) == len(timeline.frames):
        yield Clock(timeline.times_s)


def numbered_clocks(file: PoseFile, timeline: Timeline) -> Iterator[Clock]:
    """Those that take its times for no times at all. They come last, since every frame must be counted."""
    if file.times is not None and len(file.poses) == len(timeline.frames):
        yield Clock(timeline.times_s, "as one for each frame")
    if file.times is not None and _are_of_frames(times_s := timeline.times_of(file.times.tolist())):
        yield Clock(times_s, "with the frames' numbers for times", needs_proof=True)


def shifted_clocks(file: PoseFile, timeline: Timeline, pairs: list[ViewPair]) -> list[Clock]:
    """Those by which the poses turn most when the picture does. The angle of a turn is the same in any convention."""
    if file.times is None:
        return []
    unit, times_s = _from_first(file.times, timeline)
    ends_s, trajectory = np.array([pair.times_s for pair in pairs]), Trajectory(times_s, file.poses)
    if len(trajectory.times_s) < 2:
        return []
    # The poses must cover at least the middle of the pairs.
    first_s, last_s = trajectory.times_s[[0, -1]] - np.median(ends_s)
    starts_s = np.arange(first_s, last_s, max(START_STEP_S, (last_s - first_s) / MOST_STARTS))
    quaternions = Rotation.from_matrix(trajectory.poses[:, :3, :3]).as_quat()
    signs = np.cumprod(np.where((quaternions[1:] * quaternions[:-1]).sum(1) < 0, -1, 1))
    quaternions[1:] *= signs[:, None]
    at = starts_s[:, None, None] + ends_s
    turned = np.stack([np.interp(at, trajectory.times_s, part) for part in quaternions.T], axis=-1)
    # For the small turns within a pair, this is half the angle.
    angles = np.linalg.norm(turned[:, :, 1] - turned[:, :, 0], axis=-1)
    seen = np.array([_turn(pair) for pair in pairs])
    likeness = angles @ seen / (np.linalg.norm(angles, axis=1) + 1e-9)
    return [
        Clock(times_s - start_s, f"with their times in {unit}, and the first frame {_offset(start_s)}", True)
        for start_s in starts_s[np.argsort(-likeness, kind="stable")[:LIKELIEST]]
    ]


def _offset(start_s: float) -> str:
    return f"{abs(start_s):.2f} s {'before' if start_s < 0 else 'after'} the first pose"


def _turn(pair: ViewPair) -> float:
    """The angle that best explains the pair without any parallax."""
    rays = [
        np.column_stack([points, np.full(len(points), pair.focal_px)])
        for points in (pair.matches.before, pair.matches.after)
    ]
    before, after = (one / np.linalg.norm(one, axis=1, keepdims=True) for one in rays)
    return float(Rotation.align_vectors(after, before)[0].magnitude())


def _from_first(times: np.ndarray, timeline: Timeline) -> tuple[str, np.ndarray]:
    """Their unit, and the seconds since the first."""
    unit = _unit(times, timeline)
    return unit, (times - np.nanmin(times)) * UNITS_S[unit]


def _unit(times: np.ndarray, timeline: Timeline) -> str:
    span = np.nanmax(times) - np.nanmin(times)
    # No tracker gives more than a pose a millisecond.
    if not span or span < np.isfinite(times).sum() - 1 or not timeline.duration_s:
        return "seconds"
    usual_s = USUAL_OVERHANG * timeline.duration_s
    return min(UNITS_S, key=lambda unit: abs(np.log(span * UNITS_S[unit] / usual_s)))


def _are_of_frames(times_s: np.ndarray) -> bool:
    return bool(np.isnan(times_s).sum() <= min(SPARE_FRAMES, len(times_s) - 1))
