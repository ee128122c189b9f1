"""Bundle adjustment of a few keyframes, with priors that keep it solvable when the camera only turns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

# Each prior is in pixels of error: for a factor of e in depth, for a change of velocity as large as the speed within
# a second, and for one step's shift (as a share of the usual depth) and turn (in radians).
DEPTH_PRIOR = 0.4
SMOOTHNESS = 20.0
POSE_PRIOR = np.array([8.0, 8.0, 8.0, 3.0, 3.0, 3.0])
# A change of velocity beyond this share of the speed is taken to be real.
JOLT = 0.4
# One over the expected error of the caller's measurements: of log depth, and of a pose's shift in metres and turn.
GIVEN_DEPTH = 25.0
GIVEN_POSE = np.array([150.0, 150.0, 150.0, 400.0, 400.0, 400.0])
# A zoom between two keyframes is as little as will do: this is the weight of its log, as of an unknown focal length's.
ZOOM_PRIOR = 300.0


@dataclass
class Bundle:
    """Each point lies along the ray on which its anchor frame saw it. Pixels count from the image centre."""

    camera_from_map: np.ndarray
    """(frames, 4, 4)."""
    times_s: np.ndarray
    focal_px: float
    zooms: np.ndarray
    """Each frame's own focal length, as a multiple of that."""
    zoomed: list[int]
    """The frames whose zoom may differ from that of the frame before."""
    anchor_frame: np.ndarray
    anchor_pixel: np.ndarray
    inverse_depth: np.ndarray
    seen_point: np.ndarray
    seen_frame: np.ndarray
    seen_pixel: np.ndarray
    seen_weight: np.ndarray
    """One over each observation's expected error in pixels."""
    tracked_on: np.ndarray
    """Whether each observation was tracked on from the one listed before it, whose error it then inherits."""
    given_inverse_depth: np.ndarray
    """From a depth image, or NaN."""
    pose_priors: dict[int, np.ndarray]
    """What the caller says `camera_from_map` is, for some of the frames."""

    def adjust(self, fixed: int, focal_prior: tuple[float, float], tolerances_px: Sequence[float]) -> np.ndarray:
        """Take one Gauss-Newton step for each tolerance, holding the first `fixed` frames still.

        `focal_prior` is a focal length and its weight. Returns how much the views say of each point's inverse depth,
        as one over its variance.
        """
        count, free = len(self.inverse_depth), len(self.camera_from_map) - fixed
        rows = np.arange(len(self.seen_point))
        sum_by_point = sparse.csr_array((np.ones(len(rows)), (self.seen_point, rows)), (count, len(rows)))
        information = np.zeros(count)
        # For each number that is free in the lens, the frames whose log focal length it adds to.
        lens = np.arange(len(self.zooms))[:, None] >= [0, *self.zoomed]
        for tolerance_px in tolerances_px:
            # Around the geometric mean the depth prior has no wish to change the scale.
            usual = float(np.exp(np.log(self.inverse_depth).mean()))
            error, by_camera, by_depth = map(self._fresh, self._linearise(fixed, lens))
            weight = self.seen_weight[:, None]
            weight = weight / np.sqrt(1 + ((weight * error) ** 2).sum(1, keepdims=True) / tolerance_px**2)
            error, by_depth = error * weight, by_depth * weight
            by_camera *= weight[..., None]

            is_given = np.isfinite(self.given_inverse_depth)
            excess = np.log(self.inverse_depth / np.where(is_given, self.given_inverse_depth, usual))
            # A corner on an object's edge is as likely to read the depth of what lies behind it.
            pull = (np.where(is_given, GIVEN_DEPTH / (1 + (excess / 0.1) ** 2), DEPTH_PRIOR) / self.inverse_depth) ** 2
            information = sum_by_point @ (by_depth**2).sum(1)
            depth_gradient = sum_by_point @ (by_depth * error).sum(1)
            depth_gradient += pull * self.inverse_depth * excess
            coupling = sum_by_point @ np.einsum("ek,ekc->ec", by_depth, by_camera)
            reduced = coupling / (information + pull)[:, None]
            flat = by_camera.reshape(2 * len(rows), 6 * free + lens.shape[1])
            pulls = np.array([focal_prior[1], *[ZOOM_PRIOR] * len(self.zoomed)])
            stiffness = np.append(np.tile(POSE_PRIOR * [usual, usual, usual, 1, 1, 1], free) ** 2, pulls)
            jolts, by_shift = self._jolts(fixed, usual)
            flat = np.vstack([flat, np.pad(by_shift, ((0, 0), (0, len(self.zoomed))))])
            gradient = flat.T @ np.concatenate([error.ravel(), jolts]) - reduced.T @ depth_gradient
            zooms = (self.zooms[frame] / self.zooms[frame - 1] for frame in self.zoomed)
            gradient[6 * free :] += pulls * np.log([self.focal_px / focal_prior[0], *zooms])
            for frame, prior in self.pose_priors.items():
                if frame >= fixed:
                    own, off = slice(6 * (frame - fixed), 6 * (frame - fixed + 1)), self._offset(frame, prior)
                    gradient[own] += GIVEN_POSE**2 * off
                    stiffness[own] += GIVEN_POSE**2
            step = -np.linalg.solve(flat.T @ flat - reduced.T @ coupling + np.diag(stiffness), gradient)

            moved = self.inverse_depth - depth_gradient / (information + pull) - reduced @ step
            self.inverse_depth = moved.clip(self.inverse_depth / 3, self.inverse_depth * 3).clip(usual / 20, usual * 20)
            by_pose, by_lens = step[: 6 * free].reshape(free, 6), step[6 * free :].clip(-0.1, 0.1)
            self.focal_px *= float(np.exp(by_lens[0]))
            self.zooms = self.zooms * np.exp(lens[:, 1:] @ by_lens[1:])
            self.camera_from_map[fixed:] = _motions(by_pose) @ self.camera_from_map[fixed:]
        return information

    def triangulate(self, which: np.ndarray) -> None:
        """Give the masked points the depth that best fits the cameras as they stand."""
        usual = float(np.median(self.inverse_depth))
        for _ in range(2):
            from_anchor = self._from_anchor()
            points = self._carried(from_anchor)
            shift = from_anchor[:, :, 3]
            focals_px = self._focals_px(self.seen_frame)
            by_depth = focals_px * (shift[:, :2] - shift[:, 2:] * points[:, :2] / points[:, 2:]) / points[:, 2:]
            gradient, information = (
                np.bincount(self.seen_point, (by_depth * other).sum(1), len(which))
                for other in (self._error(points), by_depth)
            )
            moved = self.inverse_depth - gradient / (information + (2 / usual) ** 2)
            self.inverse_depth = np.where(which, moved.clip(usual / 5, usual * 5), self.inverse_depth)

    def errors_px(self) -> np.ndarray:
        return np.linalg.norm(self._fresh(self._error(self.points_in_view())), axis=1)

    def _offset(self, frame: int, prior: np.ndarray) -> np.ndarray:
        motion = self.camera_from_map[frame] @ np.linalg.inv(prior)
        return np.append(motion[:3, 3], Rotation.from_matrix(motion[:3, :3]).as_rotvec())

    def _fresh(self, values: np.ndarray) -> np.ndarray:
        """Take out of each observation's row what it inherits, since a track's drift adds up like a random walk."""
        heirs = np.flatnonzero(self.tracked_on)
        values[heirs] -= values[heirs - 1]
        return values

    def cost(self) -> float:
        return float(np.log1p((self.seen_weight * self.errors_px()) ** 2).sum())

    def points_in_view(self) -> np.ndarray:
        """Each observed point in the camera that saw it, multiplied by the point's inverse depth."""
        return self._carried(self._from_anchor())

    def _jolts(self, fixed: int, usual: float) -> tuple[np.ndarray, np.ndarray]:
        """Changes of velocity as a share of the speed, and their derivatives.

        A carried camera has few of them, which takes the map's scale safely past a blank wall.
        """
        frames, poses = len(self.times_s), np.linalg.inv(self.camera_from_map)
        gaps_s = np.diff(self.times_s)[:, None]
        to_velocity = np.diff(np.eye(frames), axis=0) / gaps_s
        velocity = to_velocity @ poses[:, :3, 3]
        by_shift = -np.einsum("jf,fab->jafb", to_velocity, poses[:, :3, :3])
        squares, by_shift_squares = (velocity**2).sum(1), np.einsum("ja,jafb->jfb", velocity, by_shift)
        speed = np.sqrt(squares[1:] + squares[:-1] + (0.02 / usual) ** 2)[:, None]
        jolts = np.diff(velocity, axis=0) / speed
        by_speed = (by_shift_squares[1:] + by_shift_squares[:-1]) / speed[..., None]
        by_pose = np.zeros((frames - 2, 3, frames + 1, 6))
        by_pose[:, :, :-1, :3] = np.diff(by_shift, axis=0) - np.einsum("ja,jfb->jafb", jolts, by_speed)
        weight = SMOOTHNESS / (gaps_s[1:] + gaps_s[:-1]) / np.sqrt(1 + (jolts**2).sum(1, keepdims=True) / JOLT**2)
        by_pose *= (weight / speed)[..., None, None]
        return (weight * jolts).ravel(), by_pose.reshape(-1, 6 * frames + 6)[:, 6 * fixed : -5]

    def _focals_px(self, frames: np.ndarray) -> np.ndarray:
        return self.focal_px * self.zooms[frames, None]

    def _from_anchor(self) -> np.ndarray:
        between = self.camera_from_map[:, None] @ np.linalg.inv(self.camera_from_map)[None]
        return between[self.seen_frame, self.anchor_frame[self.seen_point], :3]

    def _carried(self, from_anchor: np.ndarray) -> np.ndarray:
        rays = np.column_stack(
            [
                self.anchor_pixel / self._focals_px(self.anchor_frame),
                np.ones_like(self.inverse_depth),
                self.inverse_depth,
            ]
        )
        points = np.einsum("eij,ej->ei", from_anchor, rays[self.seen_point])
        points[:, 2] = np.maximum(points[:, 2], 0.05)
        return points

    def _error(self, points: np.ndarray) -> np.ndarray:
        return self._focals_px(self.seen_frame) * points[:, :2] / points[:, 2:] - self.seen_pixel

    def _linearise(self, fixed: int, lens: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Errors, and their derivatives by the free poses with the numbers of the lens, and by inverse depth."""
        from_anchor = self._from_anchor()
        points, count = self._carried(from_anchor), len(from_anchor)
        error, depth = self._error(points), self.inverse_depth[self.seen_point, None, None]
        by_point = np.zeros((count, 2, 3))
        by_point[:, 0, 0] = by_point[:, 1, 1] = 1
        by_point[:, :, 2] = -points[:, :2] / points[:, 2:]
        by_point *= (self._focals_px(self.seen_frame) / points[:, 2:])[..., None]
        by_ray, by_depth = np.split(by_point @ from_anchor, [3], axis=2)
        anchors = self.anchor_frame[self.seen_point]
        ray = np.column_stack([self.anchor_pixel[self.seen_point] / self._focals_px(anchors), np.ones(count)])

        frames = len(self.camera_from_map)
        by_pose, rows = np.zeros((count, 2, frames, 6)), np.arange(count)
        by_pose[rows, :, self.seen_frame] = np.dstack([depth * by_point, np.cross(points[:, None], by_point)])
        by_anchor = np.dstack([depth * by_ray, np.cross(ray[:, None], by_ray)])
        by_pose[rows, :, anchors] = -by_anchor
        by_lens = (error + self.seen_pixel)[..., None] * lens[self.seen_frame, None]
        by_lens -= np.einsum("ekj,ej->ek", by_ray[:, :, :2], ray[:, :2])[..., None] * lens[anchors, None]
        return error, np.dstack([by_pose.reshape(count, 2, -1)[:, :, 6 * fixed :], by_lens]), by_depth[:, :, 0]


def _motions(steps: np.ndarray) -> np.ndarray:
    motions = np.tile(np.eye(4), (len(steps), 1, 1))
    motions[:, :3, :3], motions[:, :3, 3] = Rotation.from_rotvec(steps[:, 3:]).as_matrix(), steps[:, :3]
    return motions
