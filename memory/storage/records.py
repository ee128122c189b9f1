"""The rows of a memory. Everything else is derived from them."""

from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from ...sensors.data.framing import Framing
from ...sensors.data.measurements import Measurements
from ...sensors.perception.proposals import Proposal


@dataclass(frozen=True)
class SourceRecord:
    id: int
    name: str
    started_at: str | None
    """Wall-clock start in ISO 8601, where it is known."""
    start_s: float
    """The time of the first frame on the source's own clock."""
    duration_s: float
    world: str | None
    """Names the frame of its poses. None stands for a frame of its own."""
    unfinished: str | None
    """The fingerprint of a recording, until it has been watched to its end."""
    offset_s: float
    """The length of all the sources before it."""
    path: str | None = None
    """A recording's full path. It is None for a live source, and for any that was watched before format 3."""
    content: str | None = None
    """A digest of what was at that path."""

    @property
    def short_name(self) -> str:
        return PurePath(self.name).name or self.name

    @property
    def world_name(self) -> str:
        return self.world or f"source {self.id}"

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
    framing: Framing | None = None
    """None if the picture is the whole frame as it came."""

    def source_box(self, box: np.ndarray) -> np.ndarray:
        """A box of the stored picture, in the pixels of the source's upright frame."""
        return self.framing.upright_box(box) if self.framing else box * self.source_scale

    def picture_box(self, box: np.ndarray) -> np.ndarray:
        return self.framing.picture_box(box) if self.framing else box / self.source_scale


@dataclass
class Geometry:
    """A keyframe's points and pose, in the coordinates of its shot. The scale is arbitrary without readings."""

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
    """(count,) whether parallax or a depth image bears out that guess."""
    measurements: Measurements = field(default_factory=Measurements)
    depth_gain: float = 1.0
    """Brings the depth image to the scale of those before it, from which an estimated one wanders."""
    is_posed: bool = False
    """Whether the caller gave a pose, and the picture doesn't belie it."""

    @property
    def is_metric(self) -> bool:
        return self.is_posed or self.measurements.depth_m is not None

    @property
    def world_from_camera(self) -> np.ndarray:
        """Only where it is posed."""
        pose = self.measurements.world_from_centre()
        assert pose is not None
        return pose

    def depth_at(self, points: np.ndarray) -> np.ndarray:
        """From the depth image, and NaN where it has none."""
        return self.depth_gain * self.measurements.depth_at(points)

    def surface(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels whose depths are known, with those depths: among the samples if there is a depth image."""
        if self.measurements.depth_m is None:
            return self.points[self.measured], self.depths[self.measured]
        known = np.isfinite(depths := self.depth_at(samples))
        return samples[known], depths[known]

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
class Detection(Proposal):
    """A stored region."""

    id: int
    keyframe_id: int


@dataclass(frozen=True)
class Correction:
    """Something that the user has put right."""

    id: int
    kind: str
    subject: list[list[int]]
    """A keyframe of each piece of a place or visit, or the detections of each object, since these never change."""
    words: str | None
