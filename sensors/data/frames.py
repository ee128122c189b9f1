"""Frames, and what every source of them offers."""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from ..cache import digest
from ..errors import HippocamError
from .captions import Caption
from .images import working_image
from .lenses import Distortion
from .measurements import Measurements
from .mounting import Mounting


@dataclass
class Frame:
    """One frame. Its pixels are converted on first use, so a frame that is skipped costs only its decoding."""

    time_s: float
    read: Callable[[], np.ndarray]
    measurements: Measurements = field(default_factory=Measurements)
    read_small: Callable[[], tuple[np.ndarray, float]] | None = None
    """A quicker way to what `working` gives."""

    @cached_property
    def rgb(self) -> np.ndarray:
        """(height, width, 3) uint8, upright."""
        return self.read()

    def working(self) -> tuple[np.ndarray, float]:
        """At the working size, with the number of its own pixels for each of those."""
        if self.read_small:
            return self.read_small()
        small = working_image(self.rgb)
        return small, self.rgb.shape[1] / small.shape[1]


class Source(ABC):
    """Frames in time order, the first at 0 s. After they are read, `damage` says what could not be."""

    name: str
    duration_s: float | None = None
    damage: str | None = None
    started_at: datetime | None = None
    world: str | None = None
    captions: Sequence[Caption] = ()
    dropped = 0
    """The frames that were passed over to keep up."""
    fingerprint: str | None = None
    """The same for as long as a recording is. A live source has none."""
    path: Path | None = None
    """A recording's file or folder."""
    mounting: Mounting = Mounting()
    distortion: Distortion | None = None
    """Of the lens whose intrinsics its frames carry."""

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def mount(self, mounting: Mounting) -> None:
        """A recording is checked against it now, and resumes only under the same one."""
        self.mounting = mounting
        if self.fingerprint and mounting.digest:
            self.fingerprint = digest(self.fingerprint, mounting.digest)
            height, width = next(iter(self)).rgb.shape[:2]
            try:
                mounting.framing((width, height))
            except HippocamError as error:
                raise HippocamError(f"{self.name}: {error}") from None


def checked_time(time_s: object, last_s: float | None = None) -> float:
    if not isinstance(time_s, numbers.Real) or not math.isfinite(time_s):
        raise HippocamError(f"time_s must be a number of seconds, not {time_s!r}")
    if last_s is not None and time_s <= last_s:
        raise HippocamError(
            f"time must rise within a source, but {time_s} s came after {last_s} s; call begin() to start a new source"
        )
    return float(time_s)
