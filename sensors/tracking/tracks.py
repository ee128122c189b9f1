"""Corners followed from frame to frame with Lucas-Kanade optical flow."""

import cv2
import numpy as np

MAX_POINTS = 350
SPACING_PX = 16
# Undistorted footage often has a black rim, whose corners stand still whatever the camera does.
RIM_PX = 12


class PointTracker:
    """Holds the points now in view. `start` is where each was at the last keyframe."""

    def __init__(self) -> None:
        self.points = np.empty((0, 2), np.float32)
        self.start = self.points
        self.ids = np.empty(0, np.int64)
        self.seeded = 0
        self._next_id = 0
        self._grey: np.ndarray | None = None

    def follow(self, grey: np.ndarray) -> np.ndarray:
        """Move the points into this frame. Returns where those that survived were in the frame before."""
        before = self.points
        if self._grey is not None and len(before):
            after, kept = _flow(self._grey, grey, before, np.zeros(2, np.float32))
            if kept.mean() < 0.5:
                # A fast turn outruns the image pyramid, but the shift of the whole image gives a head start.
                retried, kept_on_retry = _flow(self._grey, grey, before, _image_shift(self._grey, grey))
                after, kept = np.where(kept[:, None], after, retried), kept | kept_on_retry
            before, self.points, self.start, self.ids = before[kept], after[kept], self.start[kept], self.ids[kept]
        self._grey = grey
        return before

    def replenish(self) -> None:
        """Make the present frame the keyframe, and add corners where there are none."""
        assert self._grey is not None
        free = np.zeros_like(self._grey)
        free[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX] = 255
        for x, y in self.points.round().astype(int).tolist():
            cv2.circle(free, (x, y), SPACING_PX, (0,), -1)
        wanted = max(MAX_POINTS - len(self.points), 20)
        corners = cv2.goodFeaturesToTrack(self._grey, wanted, 0.002, SPACING_PX, mask=free, blockSize=7)
        if corners is not None:
            self.points = np.vstack([self.points, corners.reshape(-1, 2)]).astype(np.float32)
            self.ids = np.concatenate([self.ids, self._next_id + np.arange(len(corners))])
            self._next_id += len(corners)
        self.start, self.seeded = self.points, len(self.points)


def _flow(old: np.ndarray, new: np.ndarray, points: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points in the new image, and which of them flow back to where they came from."""

    def run(first: np.ndarray, second: np.ndarray, start: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, ...]:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 0.02)
        return cv2.calcOpticalFlowPyrLK(
            first, second, start, guess, winSize=(16, 16), maxLevel=4, criteria=stop, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )

    moved, found, _ = run(old, new, points, points + shift)
    back, found_back, _ = run(new, old, moved, moved - shift)
    inside = ((moved > RIM_PX / 2) & (moved < np.array(new.shape[::-1]) - RIM_PX / 2)).all(1)
    return moved, (found & found_back).ravel().astype(bool) & inside & (np.linalg.norm(back - points, axis=1) < 0.7)


def _image_shift(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    first, second = (cv2.pyrDown(cv2.pyrDown(image)).astype(np.float32) for image in (old, new))
    shift, _ = cv2.phaseCorrelate(first, second, cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F))
    return 4 * np.array(shift, np.float32)


def firmness(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How well the image pins each point down, from 0.16 on a bare wall or straight edge to 1.8 on a crisp corner."""
    weakest = cv2.cornerMinEigenVal(cv2.GaussianBlur(grey, (0, 0), 1), 15)
    columns, rows = points.round().astype(int).T
    return (255 / 6 * np.sqrt(weakest[rows, columns].clip(0))).clip(0.3, 1.5) ** 1.5
