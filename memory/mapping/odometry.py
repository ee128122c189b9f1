"""Camera poses and point depths along one unbroken shot, from its tracks and whatever the caller has measured."""

from copy import deepcopy
from typing import Protocol

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ...sensors.data.measurements import Measurements
from ...sensors.data.parallax import USUAL_FOCAL_PX
from ..storage.records import Geometry
from .bundle import Bundle
from .priors import PosePriors, level_depth
from .zoom import possible_zoom

FREE_FRAMES = 9
WINDOW = 14
# A shot starts with nothing to lean on, so its first frames are all solved together.
OPENING = 20
# Until this many, a second solution is followed, with near and far exchanged.
RIVALRY = 12
STILL_PX = 0.7
OUTLIER_PX = 3.0
FEWEST_POINTS = 8
# A zoom goes on trial once it has come to this in log focal length, and explains a point this much better than walking.
TRIED_ZOOM, TRIED_GAIN = 0.2, 0.2
# It is judged this many keyframes after it ends, by when the camera has mostly turned enough to show its focal length.
TRIAL = 5
# The share by which it must lower the cost.
PROVEN = 0.05
# A focal length that was badly guessed can pass for a first zoom of up to this much.
FIRST_ZOOM = np.log(1.25)

Seen = tuple[float, np.ndarray, np.ndarray, np.ndarray, Measurements]


class Odometry(Protocol):
    """Locates the keyframes of one shot. It is made with no arguments."""

    def add(
        self, time_s: float, points: np.ndarray, track_ids: np.ndarray, weights: np.ndarray, measurements: Measurements
    ) -> list[Geometry]:
        """Returns the latest keyframes, this one last. Later calls may go on refining them."""
        ...


class SlidingWindow:
    """Bundle adjustment that never loses the camera: without evidence it coasts."""

    def __init__(self) -> None:
        self._rivals = _Rivals()
        self._trial = _ZoomTrial()

    def add(
        self, time_s: float, points: np.ndarray, track_ids: np.ndarray, weights: np.ndarray, measurements: Measurements
    ) -> list[Geometry]:
        seen = time_s, points, track_ids, weights, measurements
        self._trial.follow(seen, self._rivals)
        self._rivals.add(seen)
        if (trial := self._trial).is_over(self._rivals.best):
            self._trial = _ZoomTrial()
            if trial.has_beaten(self._rivals.best, 0 if self._rivals.best.has_zoomed else PROVEN):
                self._rivals = trial.zoomed
                return list(trial.frames.values())
        return self._rivals.best.window


class _Rivals:
    """The best solution, and early in a shot the one with near and far exchanged."""

    def __init__(self) -> None:
        self._solutions = [_Solution()]

    @property
    def best(self) -> "_Solution":
        return self._solutions[0]

    def add(self, seen: Seen, zoom: float = 0.0) -> None:
        for solution in self._solutions:
            solution.add(seen, zoom)
        best, *rivals = sorted(self._solutions, key=lambda solution: solution.cost)
        if best.is_metric or best.count >= RIVALRY:
            rivals = []
        elif best.count > 1 and (not rivals or best.resembles(rivals[0])):
            rivals = [deepcopy(best)]
            rivals[0].refine(inside_out=True)
        self._solutions = sorted([best, *rivals], key=lambda solution: solution.cost)


class _ZoomTrial:
    """Follows the keyframes a second time, with the picture's growth put down to the lens."""

    def __init__(self) -> None:
        self.zoomed = _Rivals()
        self.frames: dict[float, Geometry] = {}
        """All that it has located, by their times."""
        self._hints: list[tuple[Seen, float, float]] = []
        """The keyframes with their zooms and gains, until those add up to enough to be worth solving."""
        self._count = self._since = 0

    def follow(self, seen: Seen, plain: _Rivals) -> None:
        """`plain` has no such zoom, and has yet to take this keyframe."""
        if self._count:
            self._add(seen, self.zoomed.best.possible_zoom(seen)[0])
            return
        # A camera that has zoomed once needs less of a hint.
        (zoom, gain), is_known = plain.best.possible_zoom(seen), plain.best.has_zoomed
        if not zoom or (gain < -TRIED_GAIN / 6 and not is_known):
            self._hints = []
            return
        if not self._hints or zoom * self._hints[-1][1] < 0 or len(self._hints) >= FREE_FRAMES:
            self._hints, self.zoomed = [], deepcopy(plain)
        self._hints.append((seen, zoom, gain))
        _, zooms, gains = zip(*self._hints)
        if abs(sum(zooms)) >= TRIED_ZOOM / (1 + is_known) and (is_known or sum(gains) >= TRIED_GAIN):
            for earlier, own, _ in self._hints:
                self._add(earlier, own)

    def is_over(self, plain: "_Solution") -> bool:
        """The costs can be compared only while its first frame is in the window."""
        if not self._count:
            return False
        is_due = plain.count >= OPENING and (self._since >= TRIAL or self._count >= WINDOW - 2)
        has_vanished = self._zoom(plain) < TRIED_ZOOM / 4
        return is_due or has_vanished or (self._since > 1 and self.has_beaten(plain, 3 * PROVEN))

    def has_beaten(self, plain: "_Solution", by_share: float) -> bool:
        is_plain = self._zoom(plain) <= (TRIED_ZOOM / 2 if plain.has_zoomed else FIRST_ZOOM)
        return not is_plain and self.zoomed.best.cost < (1 - by_share) * plain.cost

    def _zoom(self, plain: "_Solution") -> float:
        """What it has come to, in the direction that the picture went."""
        return float(np.log(self.zoomed.best.zoom / plain.zoom) * np.sign(self._hints[0][1]))

    def _add(self, seen: Seen, zoom: float) -> None:
        self.zoomed.add(seen, zoom)
        self.frames |= {frame.time_s: frame for frame in self.zoomed.best.window}
        self._count, self._since = self._count + 1, 0 if zoom else self._since + 1


class _Solution:
    def __init__(self) -> None:
        self.window: list[Geometry] = []
        self.count = 0
        self.cost = 0.0
        self.is_metric = False
        self._focal_px = USUAL_FOCAL_PX
        self._knows_lens = False
        self._priors = PosePriors()
        self._zooms = np.empty(0)
        """The focal length of each frame of the window, as a multiple of `_focal_px`."""
        self._zoomed_s = set[float]()

    @property
    def zoom(self) -> float:
        return float(self._zooms[-1]) if self.window else 1.0

    @property
    def has_zoomed(self) -> bool:
        return bool(self._zoomed_s)

    def possible_zoom(self, seen: Seen) -> tuple[float, float]:
        is_unknown = self.window and not self._knows_lens and seen[4].intrinsics is None
        return possible_zoom(self.window[-1], *seen[1:4]) if is_unknown else (0.0, 0.0)

    def add(self, seen: Seen, zoom: float = 0.0) -> None:
        """`zoom` is a first guess at the change of log focal length, which is then free."""
        time_s, points, track_ids, weights, measurements = seen
        own = self.zoom * np.exp(zoom)
        if measurements.intrinsics is not None:
            given_px = float(measurements.intrinsics[:2].mean())
            self._focal_px, self._knows_lens = self._focal_px if self._knows_lens else given_px / own, True
            own = given_px / self._focal_px
        self._zoomed_s |= {time_s} if zoom else set()
        depths, measured = np.ones(len(points), np.float32), np.zeros(len(points), bool)
        focal_px = float(self._focal_px * own)
        new = Geometry(time_s, points, track_ids, weights.copy(), np.eye(4), focal_px, depths, measured, measurements)
        if self.window:
            self._predict(self.window[-1], new)
        self._priors.place(new, self.window, self._knows_lens)
        level_depth(new, self.window)
        _take_depth(new)
        self.count += 1
        self.is_metric |= new.is_metric
        self.window = [*self.window, new][-(OPENING if self.count <= OPENING else WINDOW) :]
        self._zooms = np.append(self._zooms, own)[-len(self.window) :]
        self.refine()

    def resembles(self, other: "_Solution") -> bool:
        """Whether both have the camera going the same way."""
        ours, theirs = (one.window[-1].camera_from_shot[:3, 3] for one in (self, other))
        return bool(ours @ theirs > 0.8 * np.linalg.norm(ours) * np.linalg.norm(theirs))

    def _predict(self, last: Geometry, new: Geometry) -> None:
        _, here, there = np.intersect1d(new.track_ids, last.track_ids, return_indices=True)
        moved_px = np.linalg.norm(new.points[here] - last.points[there], axis=1)
        if len(here) >= FEWEST_POINTS and np.quantile(moved_px, 0.25) < STILL_PX:
            # The camera stood still, so what moved is moving by itself and says nothing of depth.
            new.weights[here[moved_px > 2 * STILL_PX]] = 0
            here, there = here[moved_px < STILL_PX], there[moved_px < STILL_PX]
        if (firm := last.measured[there]).sum() >= 12:
            here, there = here[firm], there[firm]
        new.depths[:] = last.usual_depth()
        new_from_last = np.eye(4)
        if len(here) >= FEWEST_POINTS:
            solid, rays = last.rays(last.points[there]) * last.depths[there, None], new.rays(new.points[here])
            new_from_last, inliers = locate(solid, rays, 8 / new.focal_px)
            if inliers.mean() < 1 / 3 or np.linalg.norm(new_from_last[:3, 3]) > 0.6 * last.usual_depth():
                new_from_last = _pose(_turn(solid, rays), np.zeros(3))
        elif len(self.window) > 1:
            new_from_last = last.camera_from_shot @ np.linalg.inv(self.window[-2].camera_from_shot)
        new.camera_from_shot = new_from_last @ last.camera_from_shot

    def refine(self, inside_out: bool = False) -> None:
        window, opening, priors = self.window, self.count <= OPENING, self._priors.of(self.window)
        bundle, anchors, seen = _bundle_of(window, self._focal_px, self._zooms, priors)
        if len(anchors) < FEWEST_POINTS:
            return
        bundle.triangulate((bundle.anchor_frame == len(window) - 2) & np.isnan(bundle.given_inverse_depth))
        if inside_out:
            _turn_inside_out(bundle)
        # Pose priors hold the window in place, so that none of its own errors is handed on.
        fixed = 0 if len(priors) > len(window) / 2 else 1 if opening else len(window) - FREE_FRAMES
        bundle.zoomed = [
            at for at, frame in enumerate(window) if at >= max(fixed, 1) and frame.time_s in self._zoomed_s
        ]
        if self._knows_lens:
            focal_prior = self._focal_px, 1e12
        else:
            focal_prior = (USUAL_FOCAL_PX, 300.0) if opening else (self._focal_px, 3000.0 * min(self.count, 100))
        information = bundle.adjust(fixed, focal_prior, (8, 4, 2, 1, 1) if opening else (4, 2, 1, 1))
        if opening and not self.is_metric:
            scale = np.median(bundle.inverse_depth)
            bundle.inverse_depth /= scale
            bundle.camera_from_map[:, :3, 3] *= scale
            information *= scale**2
        self.cost, self._zooms = bundle.cost(), bundle.zooms
        if not self._knows_lens:
            self._focal_px = float(np.clip(bundle.focal_px, 200, 2000))

        wrong = bundle.errors_px() > OUTLIER_PX
        mostly_right = np.bincount(bundle.seen_point, wrong) <= 0.25 * np.bincount(bundle.seen_point)
        # The second test asks for a depth good to a tenth.
        certain = mostly_right & (np.sqrt(information) * bundle.inverse_depth > 10)
        depths = np.concatenate([frame.depths for frame in window])
        measured = np.zeros(len(depths), bool)
        depths[anchors], measured[anchors] = 1 / bundle.inverse_depth, certain
        depths[seen] = bundle.points_in_view()[:, 2] / bundle.inverse_depth[bundle.seen_point]
        measured[seen] = certain[bundle.seen_point] & ~wrong
        ends = np.cumsum([len(frame.points) for frame in window])
        for index, (frame, end) in enumerate(zip(window, ends)):
            own = slice(end - len(frame.points), end)
            # What a frame learned from frames that have left the window is better than what is left in it.
            update = measured[own] | ~frame.measured | opening
            frame.depths[update], frame.measured[update] = depths[own][update], measured[own][update]
            _take_depth(frame)
            if opening or index >= fixed:
                frame.camera_from_shot = bundle.camera_from_map[index]
                frame.focal_px = float(self._focal_px * self._zooms[index])


def _take_depth(frame: Geometry) -> None:
    known = np.isfinite(measured := frame.depth_at(frame.points))
    frame.depths[known], frame.measured[known] = measured[known], True


def _bundle_of(
    window: list[Geometry], focal_px: float, zooms: np.ndarray, pose_priors: dict[int, np.ndarray]
) -> tuple[Bundle, np.ndarray, np.ndarray]:
    """Also returns which of the window's points, counted end to end, are the anchors and the observations."""
    frames = np.repeat(np.arange(len(window)), [len(frame.points) for frame in window])
    pixels, depths, weights, ids = (
        np.concatenate([getattr(frame, field) for frame in window])
        for field in ("points", "depths", "weights", "track_ids")
    )
    _, first, track, views = np.unique(ids, return_index=True, return_inverse=True, return_counts=True)
    anchors = first[views > 1]
    by_track = np.argsort(track, kind="stable")
    seen = by_track[first[track[by_track]] != by_track]
    bundle = Bundle(
        camera_from_map=np.array([frame.camera_from_shot for frame in window]),
        times_s=np.array([frame.time_s for frame in window]),
        focal_px=focal_px,
        zooms=zooms,
        zoomed=[],
        anchor_frame=frames[anchors],
        anchor_pixel=pixels[anchors].astype(float),
        inverse_depth=1 / depths[anchors].astype(float),
        seen_point=(np.cumsum(views > 1) - 1)[track[seen]],
        seen_frame=frames[seen],
        seen_pixel=pixels[seen].astype(float),
        seen_weight=weights[seen].astype(float),
        tracked_on=(np.diff(track[seen], prepend=-1) == 0) & (ids[seen] >= 0),
        given_inverse_depth=1 / np.concatenate([frame.depth_at(frame.points) for frame in window])[anchors],
        pose_priors=pose_priors,
    )
    return bundle, anchors, seen


def _turn_inside_out(bundle: Bundle) -> None:
    """A small sideways step looks the same as the opposite step in a scene with near and far exchanged."""
    turns = Rotation.from_rotvec(2 * np.cross([0, 0, 1], bundle.camera_from_map[:, :3, 3])).as_matrix()
    bundle.inverse_depth = (2 - bundle.inverse_depth).clip(0.2, 5)
    bundle.camera_from_map[:, :3, :3] = turns @ bundle.camera_from_map[:, :3, :3]
    bundle.camera_from_map[:, :2, 3] *= -1


def locate(solid: np.ndarray, rays: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The motion that brings most (count, 3) points onto their rays, and the mask of those that it does."""
    found, rotation, shift, _ = cv2.solvePnPRansac(
        solid, rays[:, :2].copy(), np.eye(3), np.zeros(4), _turn(solid, rays).as_rotvec().reshape(3, 1),
        np.zeros((3, 1)), useExtrinsicGuess=True, iterationsCount=80, reprojectionError=tolerance,
    )  # fmt: skip
    if not (found and np.isfinite([rotation, shift]).all()):
        return np.eye(4), np.zeros(len(rays), bool)
    pose = _pose(Rotation.from_rotvec(rotation.ravel()), shift.ravel())
    moved = solid @ pose[:3, :3].T + pose[:3, 3]
    return pose, np.linalg.norm(moved - rays * moved[:, 2:], axis=1) < tolerance * moved[:, 2]


def _turn(solid: np.ndarray, rays: np.ndarray) -> Rotation:
    target, start = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (rays, solid))
    return Rotation.align_vectors(target, start)[0]


def _pose(rotation: Rotation, shift: np.ndarray) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation.as_matrix(), shift
    return pose
