"""Finds the part of a frame that holds one picture: one eye of a stereo pair, without any black bars."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..data.framing import Framing, Size
from ..data.images import equalised_grey, working_image
from .features import find_features, match_features, spread

# The levels of a bar after compression, and of a picture that plainly starts beside it.
BLACK, LIT = 20, 32
# A thinner bar is the rim that undistorting leaves, which the tracker keeps clear of.
THINNEST_BAR = 0.04
# Two eyes see the same rows, so their rows' mean levels rise and fall together. That is quick to rule out.
ROWS_ALIKE = 0.7
FEWEST_MATCHES, WIDELY = 25, 0.2
# As shares of an eye's width: the most that a point is seen apart, across and down.
DISPARITY, SKEW = 0.25, 0.025
# Where the eyes meet, the levels jump by this many times what they do nearby. A repeating pattern has no such seam.
SEAM = 2.5
# No single camera's picture is more than this many times as wide as it is high.
WIDEST = 2.5


@dataclass(frozen=True)
class Layout:
    """Where a frame holds its picture, in shares of its width and height."""

    eyes: tuple[int, int] = (1, 1)
    """How many there are across and down. The first is used."""
    bars: tuple[float, float] = (0.0, 0.0)
    """At each side of that eye, and above and below it."""

    @classmethod
    def of(cls, rgb: np.ndarray, last: "Layout", is_new_shot: bool) -> "Layout":
        """The last layout stands until a frame belies it."""
        grey, eyes = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), last.eyes
        if eyes == (1, 1):
            seams = {(2, 1): grey, (1, 2): grey.T}
            eyes = next((two for two, seam in seams.items() if _has_seam(seam) and _is_stereo(rgb, two)), eyes)
        elif is_new_shot and _is_stereo(rgb, eyes) is False:
            eyes = 1, 1
        eye, _ = _halves(grey, eyes)
        if eyes == last.eyes and any(last.bars) and last._has_bars(eye):
            return last
        return cls(eyes, (_bar(eye) / eye.shape[1], _bar(eye.T) / eye.shape[0]))

    def fits(self, rgb: np.ndarray) -> bool:
        """Whether nothing in a frame speaks against it."""
        eye, _ = _halves(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), self.eyes)
        return (self.eyes == (1, 1) or _is_stereo(rgb, self.eyes) is not False) and self._has_bars(eye)

    def framing(self, frame: Size) -> Framing:
        eye = np.array(frame) // self.eyes
        margin = np.ceil(eye * self.bars).astype(int)
        x0, y0, x1, y1 = np.append(margin, eye - margin).tolist()
        # For television, both eyes are squeezed into a frame of the usual shape.
        is_squeezed = abs(frame[0] / frame[1] * 9 / 16 - 1) < 0.02
        return Framing.of(frame, (x0, y0, x1, y1), self.eyes if is_squeezed else (1, 1))

    def _has_bars(self, eye: np.ndarray) -> bool:
        """A logo or a subtitle may lie on them."""
        (height, width), outside = eye.shape, np.ones(eye.shape, bool)
        across, down = round(self.bars[0] * width), round(self.bars[1] * height)
        outside[down : height - down, across : width - across] = False
        return bool((eye[outside] > BLACK).sum() <= 0.2 * outside.sum())


def _halves(image: np.ndarray, eyes: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    width, height = image.shape[1] // eyes[0], image.shape[0] // eyes[1]
    return image[:height, :width], image[-height:, -width:]


def _is_stereo(rgb: np.ndarray, eyes: tuple[int, int]) -> bool | None:
    """None if the halves are too plain to tell."""
    first, second = _halves(rgb, eyes)
    if max(first.shape[:2]) > WIDEST * min(first.shape[:2]):
        return False
    rows = [np.diff(cv2.resize(half, (1, 60), interpolation=cv2.INTER_AREA).mean((1, 2))) for half in (first, second)]
    if rows[0] @ rows[1] < ROWS_ALIKE * np.linalg.norm(rows[0]) * np.linalg.norm(rows[1]):
        return False
    greys = [equalised_grey(working_image(half)) for half in (first, second)]
    ours, theirs = map(find_features, greys)
    pairs, (height, width) = match_features(ours, theirs), greys[0].shape
    points = ours.points[pairs[:, 0]]
    points = points[(np.abs(points - theirs.points[pairs[:, 1]]) < np.array([DISPARITY, SKEW]) * width).all(1)]
    if len(points) >= FEWEST_MATCHES and spread(points, (width, height)) >= WIDELY:
        return True
    return False if min(len(ours.points), len(theirs.points)) > 8 * FEWEST_MATCHES else None


def _has_seam(grey: np.ndarray) -> bool:
    """Down its middle. A frame that is wider than any single camera's needs none."""
    middle = grey.shape[1] // 2
    strip = grey[:, middle - 13 : middle + 13].astype(np.float32)
    steps = np.abs(strip[:, 3:] - strip[:, :-3]).mean(0)
    return steps[10:13].max() > SEAM * (np.median(steps) + 0.2) or grey.shape[1] > WIDEST * grey.shape[0]


def _bar(grey: np.ndarray) -> int:
    width = grey.shape[1]
    thinnest = round(THINNEST_BAR * width)
    if max(np.median(grey[::8, thinnest]), np.median(grey[::8, -1 - thinnest])) > BLACK:
        return 0
    is_lit = (grey > BLACK).mean(0) > 0.3
    left, right = int(is_lit.argmax()), int(is_lit[::-1].argmax())
    if min(left, right) < thinnest or abs(left - right) > 3 or left > 0.4 * width:
        return 0
    # A bar ends in a straight line from side to side, as a doorway in the dark or a fisheye's circle doesn't.
    inside, outside = grey[:, [left + 2, -3 - right]], grey[:, [left - 2, 1 - right]]
    is_straight = (inside > LIT).mean(0).min() > 0.6 and (outside > BLACK).mean() < 0.02
    return max(left, right) + 1 if is_straight else 0
