"""Upright boxes in a level frame, and the distances between them."""

import math
from dataclasses import dataclass
from functools import cached_property

Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    """z is up. The first side runs at `yaw` radians from the x axis, and the last is the height."""

    centre: tuple[float, float, float]
    size: tuple[float, float, float] = (0.0, 0.0, 0.0)
    yaw: float = 0.0

    @property
    def bottom(self) -> float:
        return self.centre[2] - self.size[2] / 2

    @property
    def top(self) -> float:
        return self.centre[2] + self.size[2] / 2

    @property
    def length(self) -> float:
        """The longer of its level sides."""
        return max(self.size[:2])

    @cached_property
    def corners(self) -> list[Point]:
        """Of its footprint, anticlockwise."""
        (x, y, _), (along, across, _), cos, sin = self.centre, self.size, math.cos(self.yaw), math.sin(self.yaw)
        steps = ((a * along / 2, b * across / 2) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
        return [(x + a * cos - b * sin, y + a * sin + b * cos) for a, b in steps]

    def scaled(self, factor: float) -> "Box":
        (x, y, z), (along, across, height) = self.centre, self.size
        return Box((factor * x, factor * y, factor * z), (factor * along, factor * across, factor * height), self.yaw)

    def reach(self, point: Point) -> float:
        """The level distance from its footprint to a point."""
        along, across = self._own(point)
        return math.hypot(max(abs(along) - self.size[0] / 2, 0), max(abs(across) - self.size[1] / 2, 0))

    def level_gap(self, other: "Box") -> float:
        """Between the footprints. It is 0 where they overlap."""
        if not (self._has_beyond_a_side(other) or other._has_beyond_a_side(self)):
            return 0.0
        return min(*map(self.reach, other.corners), *map(other.reach, self.corners))

    def gap(self, other: "Box") -> float:
        """Between the closest points."""
        return math.hypot(self.level_gap(other), max(self.bottom - other.top, other.bottom - self.top, 0))

    def _own(self, point: Point) -> Point:
        x, y, cos, sin = point[0] - self.centre[0], point[1] - self.centre[1], math.cos(self.yaw), math.sin(self.yaw)
        return x * cos + y * sin, y * cos - x * sin

    def _has_beyond_a_side(self, other: "Box") -> bool:
        spans = zip(*map(self._own, other.corners))
        return any(min(span) > side / 2 or max(span) < -side / 2 for span, side in zip(spans, self.size))


def bearing(standing: Point, facing: Point, target: Point) -> float:
    """The turn in degrees, from -180 to 180, that brings a target straight ahead. Left is positive."""
    ahead, wanted = (math.atan2(y - standing[1], x - standing[0]) for x, y in (facing, target))
    return (math.degrees(wanted - ahead) + 180) % 360 - 180
