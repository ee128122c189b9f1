"""Finds the edits that join two shots gradually: dissolves, and fades through black or white.

Their frames belong to neither shot. Each is known only once it is well under way, so it is reported with its start.
"""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .change import SHRINK, dense_flow

STEP_S = 0.09
# No edit is taken to last longer, so a camera in the dark is watched again after this long.
LONGEST_S = 3.0
# Frames this far apart show nothing gradual.
SPARSE_S = 0.3
# Half of each length that is tried for a dissolve, with the share of the picture that must show two layers, less the
# share that stays alike. In 28 unedited clips that came to 0.11 at most, and to below 0 in the first three windows.
LAYERED = {0.12: 0.1, 0.25: 0.1, 0.45: 0.1, 0.75: 0.14, 1.3: 0.2}
# Halfway through a dissolve, fine detail has half its usual power. That is only a hint, as blur does the same.
DIP = 0.75
# Grey levels: the range within a blank frame, and its distance from black or white.
BLANK_RANGE, BLANK_LEVEL = 10, 24
# A fade of LONGEST_S changes the contrast by at least this factor at each step.
FADING = 1.03


@dataclass(frozen=True)
class _Sample:
    time_s: float
    grey: np.ndarray
    from_first: np.ndarray
    """The picture's motion so far, in the pixels of `grey`."""

    @cached_property
    def detail(self) -> np.ndarray:
        grey = self.grey.astype(np.float32)
        return cv2.GaussianBlur(grey, (5, 5), 0.8) - cv2.GaussianBlur(grey, (15, 15), 3)

    @cached_property
    def power(self) -> float:
        return cv2.norm(self.detail, cv2.NORM_L2SQR)

    @cached_property
    def contrast(self) -> float:
        return float(cv2.meanStdDev(_middle(self.grey))[1][0, 0])

    @cached_property
    def is_blank(self) -> bool:
        return _is_blank(self.grey)


class EditFinder:
    def __init__(self) -> None:
        self.since_s: float | None = None
        """While an edit is under way, the time of the last frame before it."""
        self._samples = deque[_Sample](maxlen=round(LONGEST_S / STEP_S))
        self._from_first = np.eye(3)
        self._until_s = self._found_s = 0.0
        self._half_s: float | None = None
        """Of the shortest window that has shown the dissolve. It is None for a fade."""

    def follow(self, time_s: float, small: np.ndarray, motion: np.ndarray, gap_s: float, is_cut: bool) -> None:
        """Takes a frame's thumbnail, with the (3, 3) motion of the full-size picture since the frame before."""
        shrink = np.diag([1 / SHRINK, 1 / SHRINK, 1])
        self._from_first = shrink @ motion @ np.linalg.inv(shrink) @ self._from_first
        samples = self._samples
        if gap_s >= SPARSE_S or (samples and samples[-1].grey.shape != small.shape[:2]):
            self._end()
        now = _Sample(time_s, cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), self._from_first)
        before = samples[-1] if samples else None
        # A quick fade is blank for a single frame.
        if before and time_s - before.time_s < STEP_S and not is_cut and (before.is_blank or not now.is_blank):
            return
        samples.append(now)
        if before is None:
            return
        if self.since_s is not None and self._half_s is None:
            if not (now.is_blank or now.contrast > FADING * before.contrast) or time_s > self._until_s:
                self._end()
        elif now.is_blank != before.is_blank and (now.is_blank or not is_cut):
            self._start(self._fade_start_s())
            self._half_s, self._until_s = None, time_s + LONGEST_S
        elif found := self._dissolve():
            start_s, self._half_s = found
            self._start(start_s)
            # It has been followed to its end once the window has left it behind.
            self._until_s = min(time_s + max(self._half_s / 2, 2 * STEP_S), self._found_s + LONGEST_S)
        if self.since_s is not None and time_s > self._until_s:
            self._end()

    def needs(self, small: np.ndarray) -> bool:
        """Whether it must follow a frame that is much like the last one."""
        is_blank = _is_blank(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
        return self.since_s is not None or (bool(self._samples) and is_blank != self._samples[-1].is_blank)

    def _start(self, start_s: float) -> None:
        if self.since_s is None:
            self.since_s, self._found_s = start_s, self._samples[-1].time_s

    def _end(self) -> None:
        self.since_s = self._half_s = None
        self._samples.clear()
        self._from_first = np.eye(3)

    def _fade_start_s(self) -> float:
        *earlier, now = self._samples
        if not now.is_blank:
            # The blank that it fades in from goes with it.
            return next((one.time_s for one in reversed(earlier) if not one.is_blank), earlier[0].time_s - STEP_S)
        while earlier and earlier[-1].contrast > FADING * now.contrast:
            now = earlier.pop()
        return now.time_s

    def _dissolve(self) -> tuple[float, float] | None:
        """The start and half length of a window whose middle frame is a blend of its ends."""
        now, times_s = self._samples[-1], np.array([one.time_s for one in self._samples])
        for half_s, least in LAYERED.items():
            if self._half_s and half_s > self._half_s:
                break
            # A camera at rest gives no samples, and the one before stands for them.
            start, middle = np.searchsorted(times_s, now.time_s + STEP_S / 2 - np.array([2, 1]) * half_s).clip(1) - 1
            first, between = self._samples[start], self._samples[middle]
            is_dip = start < middle < len(times_s) - 1 and between.power < DIP * (first.power + now.power) / 2
            if is_dip and _layered_share(first, between, now) >= least:
                return now.time_s - 2 * half_s, half_s
        return None


def _middle(grey: np.ndarray) -> np.ndarray:
    """Without the margins, where logos and captions stay through a fade."""
    height, width = grey.shape
    return grey[height // 5 : -height // 5, width // 8 : -width // 8]


def _is_blank(grey: np.ndarray) -> bool:
    darkest, brightest, _, _ = cv2.minMaxLoc(_middle(grey))
    return brightest - darkest <= BLANK_RANGE and (darkest < BLANK_LEVEL or brightest > 255 - BLANK_LEVEL)


def _layered_share(first: _Sample, between: _Sample, last: _Sample) -> float:
    """Where something passes in front, each part of the middle frame shows one end. In a dissolve it shows both."""
    ends = [_aligned(one, between) for one in (first, last)]
    is_shared = np.isfinite(ends[0] + ends[1])
    old, new, own = (np.where(is_shared, one, 0) for one in (*ends, between.detail))

    def product(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return cv2.resize(one * other, (10, 8), interpolation=cv2.INTER_AREA)

    # Noise of one grey level keeps a blank cell from fitting anything.
    old_power, new_power, shared = product(old, old) + 1, product(new, new) + 1, product(old, new)
    with_old, with_new = product(old, own), product(new, own)
    weights = np.array([with_old * new_power - with_new * shared, with_new * old_power - with_old * shared])
    weights /= old_power * new_power - shared**2
    likeness, has_detail = shared / np.sqrt(old_power * new_power), old_power + new_power > 10
    is_layered = has_detail & (likeness < 0.5) & ((weights > 0.15) & (weights < 0.85)).all(0)
    return float(is_layered.mean() - (has_detail & (likeness > 0.6)).sum() / max(has_detail.sum(), 1))


def _aligned(sample: _Sample, target: _Sample) -> np.ndarray:
    """Its detail where the target has it, and NaN where it has none."""
    back = (sample.from_first @ np.linalg.inv(target.from_first))[:2]
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    moved = cv2.warpAffine(sample.grey, back, target.grey.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    xs, ys = cv2.split(cv2.transform(dense_flow(target.grey, moved), back))
    return cv2.remap(sample.detail, xs, ys, cv2.INTER_LINEAR, borderValue=(np.nan,))
