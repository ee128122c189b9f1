"""Holds a recording's depth against its pictures, and finds the units in which it agrees with the poses."""

from itertools import product

import cv2
import numpy as np

from ..data.measurements import DEEPEST_M
from ..data.parallax import FEWEST_SPOTS, FEWEST_STEPS, SAME_SCALE, Matches, scales_differ
from .pose_check import SetAsideError
from .view_pairs import ViewPair

POSE_UNITS_M = {"metres": 1.0, "centimetres": 0.01, "millimetres": 0.001}
# Millimetres, and the TUM benchmark's own.
DEPTH_STEPS_A_METRE = (1000, 5000)
# Another unit than the stated one is believed only if it puts the scene as far off as a room's walls and furniture.
ROOM_M = (0.5, 10.0)
# Where one plane explains a pair to within these pixels, it shows nothing of near and far.
FLAT_PX = 2.0
# In the order of near and far, true depth agrees with parallax by about 0.8, and unrelated depth by about 0.
LEAST_AGREEMENT = 0.25


def check_against_pictures(pairs: list[ViewPair]) -> None:
    """What is near by the depth must show more parallax than what is far."""
    agreements = [found for pair in pairs if (found := _agreement(pair.matches, pair.focal_px)) is not None]
    # A pair's own step is sometimes found inside out, so a third of them may disagree.
    if len(agreements) >= 2 * FEWEST_STEPS and (usual := np.quantile(agreements, 2 / 3)) < LEAST_AGREEMENT:
        raise SetAsideError(
            "it is largest where the pictures show things to be nearest, as disparity is. It must be distance"
            if usual < -LEAST_AGREEMENT
            else "its near and far are not those of the pictures. It must be of this recording, and registered to it"
        )


def units_of(
    pairs: list[ViewPair], steps: np.ndarray, zoom: float, depth_steps: int | None, pose_units: list[str]
) -> tuple[str, int | None]:
    """The poses' unit, and the depth's steps a metre. `depth_steps` is how it was read, or None if it is set aside."""
    posed = [(pair.matches, step, zoom * pair.focal_px) for pair, step in zip(pairs, steps) if np.isfinite(step).all()]
    found = (matches.inverse_depths(step, focal_px) for matches, step, focal_px in posed)
    inverses = [np.median(own) for own in found if own is not None]
    if len(inverses) < FEWEST_STEPS:
        return pose_units[0], depth_steps
    usual = 1 / float(np.median(inverses))
    roomy = [unit for unit in pose_units if ROOM_M[0] <= usual * POSE_UNITS_M[unit] <= ROOM_M[1]]
    ratios = [ratio for matches, step, focal_px in posed if (ratio := matches.depth_ratio(step, focal_px))]
    if depth_steps and len(ratios) >= FEWEST_STEPS:
        if not scales_differ(ratios):
            return pose_units[0], depth_steps
        ratio = float(np.median(ratios))
        for unit, own in product(roomy, DEPTH_STEPS_A_METRE):
            if 1 / SAME_SCALE < ratio * depth_steps / own / POSE_UNITS_M[unit] < SAME_SCALE:
                return unit, own
        raise SetAsideError(
            f"the scene is {usual * ratio:.3g} m away by the depth and {usual:.3g} m by the poses, "
            "and no usual unit explains that"
        )
    if usual <= DEEPEST_M or len(pose_units) == 1:
        return pose_units[0], depth_steps
    if len(roomy) != 1:
        raise SetAsideError(f"the poses put the scene {usual:.0f} units away, and their unit can't be told")
    return roomy[0], depth_steps


def _agreement(matches: Matches, focal_px: float) -> float | None:
    """The rank correlation of nearness by parallax and by the depth image. None where there is too little of either."""
    before, after, known = matches.before, matches.after, np.isfinite(matches.depths_m)
    if known.sum() < FEWEST_SPOTS or (plane := cv2.findHomography(before, after)[0]) is None:
        return None
    if np.median(np.linalg.norm(cv2.perspectiveTransform(before[None], plane)[0] - after, axis=1)) < FLAT_PX:
        return None
    lens = np.diag([focal_px, focal_px, 1])
    essential, inliers = cv2.findEssentialMat(before, after, lens, cv2.LMEDS)
    if essential is None:
        return None
    step = np.eye(4)
    _, step[:3, :3], step[:3, 3:], _ = cv2.recoverPose(essential[:3], before, after, lens, mask=inliers)
    if (inverse := matches.inverse_depths(step, focal_px)) is None:
        return None
    ranks = [np.searchsorted(np.sort(values), values) for values in (inverse[known], -matches.depths_m[known])]
    return float(np.corrcoef(ranks).min()) if np.ptp(ranks, axis=1).all() else 0.0
