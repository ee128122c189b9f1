"""Rooms with the true box of each object, from rendered takes or from a file of annotations."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...sensors.data.text_files import read_text
from ...sensors.errors import HippocamError
from ..rooms.suites import first_seen, truth

PROJECTIONS = 200


@dataclass(frozen=True)
class TrueBox:
    """In metres, with z up."""

    centre: np.ndarray
    size: np.ndarray
    axes: np.ndarray
    """One in each row."""

    def nearest_to(self, point: np.ndarray) -> np.ndarray:
        return self.centre + (self.axes @ (point - self.centre)).clip(-self.size / 2, self.size / 2) @ self.axes

    def gap(self, other: "TrueBox") -> float:
        """Between the closest points, by projecting onto each in turn."""
        point = self.centre
        for _ in range(PROJECTIONS):
            point = self.nearest_to(other.nearest_to(point))
        return float(np.linalg.norm(point - other.nearest_to(point)))


@dataclass(frozen=True)
class TrueRoom:
    name: str
    video: Path
    area_m2: float
    objects: dict[str, list[TrueBox]]
    first_seen_s: dict[str, float] = field(default_factory=dict)


def rendered_rooms(takes: Path) -> Iterator[TrueRoom]:
    """The first take of each single room."""
    for video in sorted(takes.glob("room*/a.mp4")):
        facts, objects, times_s = truth(video), defaultdict(list), dict[str, float]()
        for one in facts["objects"]:
            cos, sin = np.cos(one["yaw"]), np.sin(one["yaw"])
            axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
            objects[one["category"]].append(TrueBox(np.array(one["center"]), np.array(one["size"]), axes))
        for (_, _, category), time_s in first_seen([video])[0].items():
            times_s[category] = min(time_s, times_s.get(category, time_s))
        x0, y0, x1, y1 = facts["rooms"][0]["box"]
        yield TrueRoom(video.parent.name, video, (x1 - x0) * (y1 - y0), dict(objects), times_s)


def annotated_rooms(boxes: Path, footage: Path) -> Iterator[TrueRoom]:
    """`boxes` maps each video's path within the footage to its `room_size_m2` and its `objects` by name."""
    try:
        for video, facts in json.loads(read_text(boxes)).items():
            objects = {
                name: [
                    TrueBox(
                        np.array(one["centroid"]),
                        np.array(one["axesLengths"]),
                        np.reshape(one["normalizedAxes"], (3, 3)),
                    )
                    for one in own
                ]
                for name, own in facts["objects"].items()
            }
            if not (footage / video).exists():
                raise HippocamError(f"{footage} has no {video}")
            yield TrueRoom(re.sub(r"\W+", "-", video), footage / video, float(facts["room_size_m2"]), objects)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise HippocamError(
            f"{boxes} must give each video's room_size_m2, and its objects' centroid, axesLengths and normalizedAxes"
        ) from error
