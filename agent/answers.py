"""What the agent hands back: answers, their evidence, and the objects it lists."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..memory.storage.records import Keyframe
from ..sensors.data.images import crop, from_jpeg

Value = int | float | str | bool | list[Any] | None


@dataclass(frozen=True)
class Evidence:
    """A moment of a source, and where they apply the object and place that it shows."""

    source: str
    time_s: float
    place_id: int = 0
    """It is 0 in an alert, which can't wait for the place to be worked out."""
    box: tuple[int, int, int, int] | None = None
    """x0, y0, x1, y1 in the pixels of the source's whole, upright frame."""
    object_id: int | None = None
    position: tuple[float, float, float] | None = None
    """Where the object was last seen."""
    camera_pose: list[list[float]] | None = field(default=None, hash=False)
    """The 4x4 world_from_camera of this view of it."""
    world: str | None = None
    """The frame of those two: the caller's, or else "map N", which has z up."""
    in_metres: bool | None = None
    """Whether depth or poses put that frame in metres."""
    last_seen_s: float | None = None
    """Counted over all sources."""
    keyframe_id: int | None = None
    scale: str | None = None
    """How its metres are known: "measured", "stated" by the user, or "estimated" from the pictures."""
    metres_per_unit: float | None = None
    goal_pose: list[list[float]] | None = field(default=None, hash=False)
    """A 4x4 world_from_camera at a spot near the object where the camera has stood, turned to face it."""
    route: list[list[float]] | None = field(default=None, hash=False)
    """Positions along the walked path, from the camera's last one to the goal."""
    rotate: int | None = None
    """The degrees clockwise by which the source's frame had to be turned to stand upright, if any."""
    _jpeg: bytes = field(default=b"", repr=False, compare=False)
    _keyframe: Keyframe | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, keyframe: Keyframe, source: str, jpeg: bytes, box: np.ndarray | None, **more: Any) -> "Evidence":
        """`box` is in the keyframe's own pixels."""
        more["box"] = None if box is None else tuple(keyframe.source_box(box).round().astype(int).tolist())
        more["rotate"] = (keyframe.framing.rotate or None) if keyframe.framing else None
        return cls(source, round(keyframe.time_s, 3), **more, keyframe_id=keyframe.id, _jpeg=jpeg, _keyframe=keyframe)

    @property
    def frame(self) -> np.ndarray:
        """The whole keyframe as RGB, 640 pixels on its long side."""
        return from_jpeg(self._jpeg)

    @property
    def image(self) -> np.ndarray:
        """The object's crop as RGB, or the whole keyframe where there is no box."""
        if self.box and self._keyframe:
            return crop(self.frame, self._keyframe.picture_box(np.array(self.box)))
        return self.frame

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None and not key.startswith("_")}


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    value: Value
    """A count, a measure in the unit asked for, an option's letter, yes or no, [start_s, end_s], words, or None for
    "I don't know". Several questions in one give a list of these."""
    range: tuple[float, float] | None = None
    """Of a count or a measure: the least and the most that it is likely to be."""
    steps: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    """The strongest first. A count has one for each thing counted."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"evidence": [item.to_json() for item in self.evidence]}


@dataclass(frozen=True)
class Object:
    id: int
    name: str
    """Its family, such as "chair"."""
    detail: str
    """The narrowest word that fits, such as "office chair"."""
    place_id: int
    confidence: float
    sightings: int
    first_seen_s: float
    """Counted over all sources."""
    map_id: int
    """Positions can be compared only within one map."""
    evidence: Evidence
    status: str
    """One of "present", "not seen on the last visit", or where depth proves it, "removed"."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"evidence": self.evidence.to_json()}


@dataclass(frozen=True)
class Change:
    kind: str
    """One of "new", "moved", "came and went", or the status of an object that is no longer present."""
    object: Object
    noticed_s: float
    """Counted over all sources."""
    evidence: list[Evidence]
    """The object at its clearest, and then its first position or its empty place."""
    distance_m: float | None = None
