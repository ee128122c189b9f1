"""Finds the clock and the convention in which a file's poses move as the pictures do."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..data.conventions import CONVENTIONS, Convention
from ..data.parallax import BELIED, FEWEST_STEPS, FITS, ZOOMS
from ..data.pose_files import PoseFile
from ..data.trajectory import Trajectory
from .clocks import Clock, Timeline, clocks, numbered_clocks, shifted_clocks
from .view_pairs import ViewPair

# A misfit within this factor of another, and this much more, is as good as it.
AS_WELL, NOISE = 1.5, 0.01
# Where the motion says nothing of the lens, as along a straight line, this much misfit keeps to the expected one.
ZOOM_COST = 0.005
# A Kinect's two lenses, which are often mixed up to little harm, differ by 1.11. A RealSense's differ by 1.57.
OTHER_LENS = 1.3


class SetAsideError(Exception):
    """Why measurements can't be used."""


@dataclass(frozen=True)
class Reading:
    """One way to take a file of poses."""

    clock: Clock
    convention: Convention = CONVENTIONS[0]
    misfit: float = np.nan
    """The share of the pictures' motion that it leaves unexplained, or NaN if it poses too few of the pairs."""
    zoom: float = 1.0
    """The focal length that fits best, over the expected one."""
    misfit_unzoomed: float = np.nan

    @property
    def differences(self) -> list[str]:
        return self.convention.differences + [self.clock.words] * bool(self.clock.words)

    @property
    def belies_lens(self) -> bool:
        is_better = self.misfit <= FITS and self.misfit_unzoomed > AS_WELL * self.misfit + NOISE
        return is_better and not 1 / OTHER_LENS < self.zoom < OTHER_LENS

    def trajectory(self, file: PoseFile, unit_m: float = 1.0) -> Trajectory:
        written = Trajectory(self.clock.times_s, file.poses)
        poses = self.convention.undone(written.poses)
        poses[:, :3, 3] *= unit_m
        return Trajectory(written.times_s, poses)


def read_as_pictured(file: PoseFile, timeline: Timeline, pairs: list[ViewPair]) -> Reading:
    """As it is written, unless the pictures plainly say otherwise."""
    if not np.isfinite(file.poses).any():
        raise SetAsideError("none of them has all its values, at a time that the frames cover")
    possible = clocks(file, timeline)
    if (first := next(possible, None)) is None:
        raise SetAsideError(
            f"the {len(file.poses)} poses have no times, and don't go one to each of the {len(timeline.frames)} frames"
        )
    written = _readings(file, [first], CONVENTIONS[:1], pairs)[0][0]
    if (written.misfit <= FITS and not first.words) or (len(pairs) < FEWEST_STEPS and not first.needs_proof):
        return written
    named = [first, *possible]
    if len(pairs) >= FEWEST_STEPS:
        by_clock = _readings(file, named + shifted_clocks(file, timeline, pairs), CONVENTIONS, pairs)
        shifted = [reading for readings in by_clock[len(named) :] for reading in readings]
        if best := _plainest([*by_clock[: len(named)], shifted]):
            return best
        numbered = list(numbered_clocks(file, timeline))
        if numbered and (best := _plainest(_readings(file, numbered, CONVENTIONS, pairs))):
            return best
        judged = (readings[0] for readings in by_clock if np.isfinite(readings[0].misfit))
        if (likeliest := next(judged, None)) and (likeliest.misfit > BELIED or likeliest.clock.needs_proof):
            raise SetAsideError(
                "they don't move as the picture does, on any clock and in any convention. "
                "They must be of this very camera and recording"
            )
    if sure := next((clock for clock in chain(named, numbered_clocks(file, timeline)) if not clock.needs_proof), None):
        return Reading(sure)
    raise SetAsideError("their times match no frame, and the pictures don't show when they start. Count from 0 s")


def steps_of(poses: np.ndarray) -> np.ndarray:
    """The second camera from the first, for (..., 2, 4, 4) poses."""
    return np.linalg.inv(poses[..., 1, :, :]) @ poses[..., 0, :, :]


def _plainest(by_clock: list[list[Reading]]) -> Reading | None:
    """Of the readings that fit as well as any, that with the likeliest clock and the plainest convention."""
    least = min((one.misfit for readings in by_clock for one in readings if one.misfit <= FITS), default=FITS)
    for readings in by_clock:
        if good := [one for one in readings if one.misfit <= min(AS_WELL * least + NOISE, FITS)]:
            fewest = min(len(one.convention.differences) for one in good)
            good = [one for one in good if len(one.convention.differences) == fewest]
            if len(rivals := sorted({" and ".join(one.convention.differences) for one in good})) > 1:
                raise SetAsideError(
                    f"they fit the pictures both {rivals[0]}, and {rivals[1]}. "
                    "Write them as camera to world, with y down and z forward"
                )
            return min(good, key=lambda one: one.misfit)
    return None


def _readings(
    file: PoseFile, tried: list[Clock], conventions: list[Convention], pairs: list[ViewPair]
) -> list[list[Reading]]:
    """Each convention on each clock."""
    ends_s = np.reshape([pair.times_s for pair in pairs], (-1, 2))
    poses = np.array([Trajectory(clock.times_s, file.poses).over(ends_s) for clock in tried])
    is_posed = np.isfinite(poses.sum((2, 3, 4)))
    poses[~is_posed] = np.eye(4)
    steps = steps_of(np.array([one.undone(poses.reshape(-1, 4, 4)).reshape(poses.shape) for one in conventions]))
    total = np.zeros((len(ZOOMS), len(conventions), len(tried)))
    for at, pair in enumerate(pairs):
        total += [is_posed[:, at] * pair.matches.misfit(steps[:, :, at], zoom * pair.focal_px) for zoom in ZOOMS]
    # Among so many guesses one would fit a few pairs by chance, so a guess must explain half of them.
    fewest = [max(len(pairs) // 2 * clock.needs_proof, FEWEST_STEPS) for clock in tried]
    misfits = (total / np.where(is_posed.sum(1) >= fewest, is_posed.sum(1), np.nan)).T
    best, unzoomed = (total.T / max(len(pairs), 1) + ZOOM_COST * np.abs(np.log(ZOOMS))).argmin(-1), len(ZOOMS) // 2
    return [
        [Reading(clock, one, own[at], ZOOMS.item(at), own[unzoomed]) for one, own, at in zip(conventions, by_zoom, ats)]
        for clock, by_zoom, ats in zip(tried, misfits, best)
    ]
