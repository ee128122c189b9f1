"""The rows of a memory. Everything else is derived from them."""

from dataclasses import dataclass

import numpy as np

from ..sensors.regions import Region


@dataclass(frozen=True)
class SourceRecord:
    id: int
    name: str
    started_at: str | None
    """Wall-clock start in ISO 8601, where it is known."""
    start_s: float
    """The time of the first frame on the source's own clock."""
    duration_s: float
    offset_s: float
    """The length of all the sources before it."""

    def overall_s(self, time_s: float) -> float:
        """A time on this source's clock, counted over all sources."""
        return self.offset_s + time_s - self.start_s


@dataclass(frozen=True)
class Keyframe:
    id: int
    source_id: int
    shot_id: int
    """The first keyframe of the unbroken run that this one belongs to."""
    time_s: float
    gap_s: float
    """The time since the frame before it."""
    surprise: float
    width: int
    height: int
    source_scale: float
    """Pixels of the source frame for each stored pixel."""
    retraces: int | None
    """An earlier keyframe that showed just the same, so that this one had nothing to teach."""


@dataclass
class Geometry:
    """A keyframe's points and pose, in the coordinates and the arbitrary scale of its shot."""

    time_s: float
    points: np.ndarray
    """(count, 2) pixels from the image centre: the matchable features first, then the tracked corners."""
    track_ids: np.ndarray
    """(count,) negative for features that were matched, not tracked."""
    weights: np.ndarray
    camera_from_shot: np.ndarray
    focal_px: float
    depths: np.ndarray
    """(count,) the best guess for each point."""
    measured: np.ndarray
    """(count,) whether parallax bears out that guess."""

    def usual_depth(self) -> float:
        known = self.depths[self.measured] if self.measured.sum() >= 10 else self.depths
        return float(np.median(known)) if len(known) else 1.0

    def rays(self, points: np.ndarray) -> np.ndarray:
        """Directions through pixels, at depth 1."""
        return np.column_stack([points / self.focal_px, np.ones(len(points))])


@dataclass(frozen=True)
class Link:
    """Features that a keyframe shares with an earlier one. One link proves little: look-alike rooms have some."""

    keyframe_id: int
    earlier_id: int
    pairs: np.ndarray
    """(count, 2) indices into the points of the keyframe and of the earlier one."""
    spread: float
    """The share of the image that the features reach."""
    camera_from_earlier: np.ndarray | None
    """At the earlier shot's scale. None where the earlier keyframe's depths can't explain the features."""


@dataclass(frozen=True)
class Sighting(Region):
    """A stored region."""

    id: int
    keyframe_id: int
