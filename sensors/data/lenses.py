"""Lens distortion, in the models of OpenCV and ROS."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import HippocamError

# The names that ROS, Kalibr, COLMAP and RealSense give the two models.
FISHEYE = ("equidistant", "fisheye", "opencv_fisheye", "kannala_brandt", "kannala_brandt4")
POLYNOMIAL = ("plumb_bob", "rational_polynomial", "radtan", "opencv", "full_opencv", "brown_conrady")
# Beyond this angle from the axis, a flat picture stretches things to over three times their width.
WIDEST_ANGLE = np.radians(55)


@dataclass(frozen=True)
class Distortion:
    """k1 to k4 of a fisheye, or else OpenCV's k1, k2, p1, p2 and k3 to k6."""

    is_fisheye: bool
    coefficients: tuple[float, ...]

    @classmethod
    def checked(cls, coefficients: Any, model: str = "plumb_bob") -> "Distortion":
        if (name := str(model).casefold()) not in FISHEYE + POLYNOMIAL:
            raise HippocamError(f"can't undo distortion of the model {model!r}; use plumb_bob or equidistant")
        most = 4 if name in FISHEYE else 8
        try:
            values = np.array(coefficients, float).ravel()
        except (TypeError, ValueError):
            values = np.array([np.nan])
        if not np.isfinite(values).all() or values[most:].any():
            raise HippocamError(f"distortion of the model {model} is at most {most} numbers, not {coefficients!r}")
        return cls(name in FISHEYE, tuple(np.pad(values[:most], (0, most - len(values[:most]))).tolist()))

    def bent(self, rays: np.ndarray) -> np.ndarray:
        """Where rays, given as (..., 2) at depth 1, fall in the picture, in focal lengths from the principal point."""
        lengths = np.linalg.norm(rays, axis=-1, keepdims=True).clip(1e-9)
        return rays * self._radius(lengths) / lengths + self._decentring(rays)

    def rays(self, bent: np.ndarray) -> np.ndarray:
        """The inverse of `bent`. What lies beyond the model's reach gets the outermost ray."""
        rays = np.zeros_like(bent)
        for _ in range(1 if self.is_fisheye else 4):
            radial = bent - self._decentring(rays)
            radii = np.linalg.norm(radial, axis=-1, keepdims=True).clip(1e-9)
            rays = radial * np.tan(np.interp(radii, *self._angles)) / radii
        return rays

    @cached_property
    def _angles(self) -> tuple[np.ndarray, np.ndarray]:
        """Radii with their angles, as far out as they rise. A fitted polynomial folds back beyond its picture."""
        angles = np.radians(np.linspace(0, 85, 1000))
        radii = self._radius(np.tan(angles))
        count = 1 + int(np.append(np.diff(radii) <= 0, True).argmax())
        return radii[:count], angles[:count]

    def _radius(self, lengths: np.ndarray) -> np.ndarray:
        series = np.polynomial.polynomial.polyval
        if self.is_fisheye:
            angles = np.arctan(lengths)
            return angles * series(angles**2, (1, *self.coefficients))
        k1, k2, _, _, k3, *below = self.coefficients
        return lengths * series(lengths**2, (1, k1, k2, k3)) / series(lengths**2, (1, *below))

    def _decentring(self, rays: np.ndarray) -> np.ndarray:
        if self.is_fisheye:
            return np.zeros(2)
        tangential = np.array(self.coefficients[3:1:-1])
        return 2 * rays * (rays @ tangential)[..., None] + (rays**2).sum(-1, keepdims=True) * tangential


EQUIDISTANT = Distortion(True, (0.0, 0.0, 0.0, 0.0))


@dataclass(frozen=True)
class Lens:
    """Takes a distorted picture to a flat one of the same size, as wide as has no blank margin.

    Pixels count from the centre, at the working size.
    """

    distortion: Distortion
    intrinsics: tuple[float, float, float, float]
    """fx, fy and the principal point."""
    size: tuple[int, int]

    def flat(self, points: np.ndarray) -> np.ndarray:
        return self._rays(points) * self.flat_focal_px

    def distorted(self, points: np.ndarray) -> np.ndarray:
        return self.distortion.bent(points / self.flat_focal_px) * self.intrinsics[:2] + self.intrinsics[2:]

    @property
    def bend_px(self) -> float:
        """How far the distortion moves any point of the flat picture."""
        rays = outline(np.array(self.size) / -2, np.array(self.size) / 2) / self.flat_focal_px
        return float(np.abs((self.distortion.bent(rays) - rays) * self.intrinsics[:2]).max())

    @cached_property
    def flat_focal_px(self) -> float:
        half = np.array(self.size) / 2
        reach = (np.abs(self._rays(outline(-half, half))) / half).max(1).min()
        return float(max(1 / reach, half.max() / np.tan(WIDEST_ANGLE)))

    def _rays(self, points: np.ndarray) -> np.ndarray:
        return self.distortion.rays((points - self.intrinsics[2:]) / self.intrinsics[:2])


def outline(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Points along the sides of a box, which a lens bends."""
    shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 17)] * 2), -1).reshape(-1, 2)
    return low + (high - low) * shares[((shares == 0) | (shares == 1)).any(1)]
