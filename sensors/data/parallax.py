"""What two views of the same spots say of a camera's step, and of the depth of the scene."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

USUAL_FOCAL_PX = 560.0
# An unknown lens is looked for among these multiples of it: fields of view from 32 to 98 degrees.
ZOOMS = np.geomspace(0.5, 2, 13)
# A step of more than this share of a spot's depth would change its look beyond matching.
LONGEST_STEP = 0.7
# Misses count up to this share of how far the spots moved, so that one wild step doesn't decide.
WORST_MISFIT = 0.5
# True poses of real and rendered walks leave a misfit of up to 0.06, and those in another convention 0.36 to 0.5.
FITS, BELIED = 0.1, 0.25
# Parallax is told from the errors of matching, and of a pose's turn, above these pixels and this share of the motion.
PARALLAX_PX, PARALLAX_SHARE = 3.0, 0.1
# A Kinect whose colour isn't registered gives depths 1.08 times what its poses do.
SAME_SCALE = 1.25
# Its poses may also be off by a factor of 2.3 for three steps in a row: about this much log scale in all.
BAD_STRETCH = 2.5
# Real poses miss by 2 or 3 pixels however little the camera moves, so only a step well beyond that can judge them.
MOVED_PX = 20.0
FEWEST_SPOTS, FEWEST_STEPS = 12, 3


@dataclass(frozen=True)
class Matches:
    """Spots in two views, as (count, 2) pixels from the lens's axis. Steps are the second camera from the first."""

    before: np.ndarray
    after: np.ndarray
    depths_m: np.ndarray
    """By the first view's depth image, or NaN."""

    @property
    def moved_px(self) -> float:
        return float(np.median(np.linalg.norm(self.after - self.before, axis=1)))

    @property
    def has_moved(self) -> bool:
        """Whether nearly all of them have, as they do when it is the camera that moves."""
        return bool(np.quantile(np.linalg.norm(self.after - self.before, axis=1), 0.25) >= MOVED_PX)

    def triangulated(
        self, steps: np.ndarray, focal_px: float, within: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For (..., 4, 4) steps, each spot's best inverse depth, and the pixels by which it then misses.

        `within` has the nearest and the farthest that each spot may be. Without it, the unit of length doesn't matter.
        """
        rays = np.column_stack([self.before / focal_px, np.ones(len(self.before))]) @ steps[..., :3, :3].mT
        shift, seen = steps[..., None, :3, 3], self.after / focal_px
        along, left = shift[..., :2] - seen * shift[..., 2:], seen * rays[..., 2:] - rays[..., :2]
        inverse = (along * left).sum(-1) / ((along**2).sum(-1) + 1e-18)
        if within is None:
            inverse = inverse.clip(0, LONGEST_STEP / (np.linalg.norm(shift, axis=-1) + 1e-9))
        else:
            inverse = inverse.clip(1 / within[:, 1], 1 / within[:, 0])
        moved = rays + inverse[..., None] * shift
        return inverse, focal_px * np.linalg.norm(moved[..., :2] / np.maximum(moved[..., 2:], 0.01) - seen, axis=-1)

    def misfit(self, steps: np.ndarray, focal_px: float) -> np.ndarray:
        """The share of the spots' motion that each step leaves unexplained, whatever their depths."""
        misses_px = np.median(self.triangulated(steps, focal_px)[1], axis=-1)
        return np.minimum(misses_px / max(self.moved_px, 1e-9), WORST_MISFIT)

    def inverse_depths(self, step: np.ndarray, focal_px: float) -> np.ndarray | None:
        """In the step's unit of length. None unless it fits, and has parallax enough."""
        inverse, misses_px = self.triangulated(step, focal_px)
        along = step[:2, 3] * focal_px - self.after * step[2, 3]
        parallax_px = np.median(inverse * np.linalg.norm(along, axis=1))
        miss_px, moved_px = float(np.median(misses_px)), self.moved_px
        is_clear = parallax_px > max(PARALLAX_PX * max(miss_px, 1), PARALLAX_SHARE * moved_px)
        return inverse if is_clear and miss_px < FITS * moved_px else None

    def depth_ratio(self, step: np.ndarray, focal_px: float) -> float | None:
        """The depth image's metres for each unit of the step's length, where both can be told."""
        inverse, known = self.inverse_depths(step, focal_px), np.isfinite(self.depths_m)
        if inverse is None or known.sum() < FEWEST_SPOTS:
            return None
        return float(np.median(inverse[known] * self.depths_m[known])) or None


def scales_differ(ratios: Sequence[float]) -> bool:
    """Whether three quarters of the steps put the depth on one side of the poses' scale. Noise falls on both."""
    if len(ratios) < FEWEST_STEPS:
        return False
    low, usual, high = np.quantile(np.log(ratios), [0.25, 0.5, 0.75])
    allowed = np.log(SAME_SCALE)
    return bool(max(low, -high) > allowed and abs(usual) > allowed + BAD_STRETCH / len(ratios))
