"""How a keyframe's picture is made from a source's frame, and so where each of its pixels came from."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from .images import WORKING_SIDE
from .lenses import Distortion, Lens, outline
from .masks import Box, Mask, filled, pixels_of
from .measurements import DEPTH_SIDE, Measurements

Size = tuple[int, int]


@dataclass(frozen=True)
class Framing:
    """The frame is cropped and scaled to a plate, on which points are tracked. A keyframe is then flattened and turned.

    In these mappings a pixel's corner has whole coordinates, as it has for boxes.
    """

    frame: Size
    crop: Box
    plate: Size
    lens: Lens | None = None
    rotate: int = 0
    """Degrees clockwise."""
    mask: Mask = ()
    """On the plate."""
    tracked_mask: Mask = ()
    """The mask as it was when the frames up to this keyframe were tracked, which resuming has to repeat."""

    @classmethod
    def of(cls, frame: Size, crop: Box | None = None, stretch: tuple[int, int] = (1, 1)) -> "Framing":
        x0, y0, x1, y1 = crop = crop or (0, 0, *frame)
        width, height = (x1 - x0) * stretch[0], (y1 - y0) * stretch[1]
        scale = WORKING_SIDE / max(width, height)
        return cls(frame, crop, (round(width * scale), round(height * scale)))

    @property
    def is_plain(self) -> bool:
        return self == Framing.of(self.frame)

    @property
    def is_cropped(self) -> bool:
        return self.crop != (0, 0, *self.frame)

    @property
    def size(self) -> Size:
        """Of the keyframe's picture."""
        return _turned_size(self.plate, self.rotate)

    @property
    def camera(self) -> "Framing":
        """Without its masks, which move no pixel."""
        return replace(self, mask=(), tracked_mask=())

    @property
    def as_plate(self) -> "Framing":
        return Framing(self.frame, self.crop, self.plate)

    @cached_property
    def masked(self) -> np.ndarray:
        """Over the keyframe's picture."""
        return self.warped(pixels_of(self.mask, self.plate).astype(np.uint8), self.as_plate, cv2.INTER_NEAREST) > 0

    def hides(self, box: np.ndarray) -> bool:
        """Whether most of a box of the picture is masked."""
        x0, y0, x1, y1 = box.clip(0).round().astype(int)
        inside = self.masked[y0:y1, x0:x1]
        return bool(inside.sum() > inside.size / 2)

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        points = _turned(points, self.size, -self.rotate) - np.array(self.plate) / 2
        shares = (self.lens.distorted(points) if self.lens else points) / self.plate + 0.5
        return self.crop[:2] + shares * np.subtract(self.crop[2:], self.crop[:2])

    def from_frame(self, points: np.ndarray) -> np.ndarray:
        points = ((points - self.crop[:2]) / np.subtract(self.crop[2:], self.crop[:2]) - 0.5) * self.plate
        points = (self.lens.flat(points) if self.lens else points) + np.array(self.plate) / 2
        return _turned(points, self.plate, self.rotate)

    def points(self, points: np.ndarray, old: "Framing") -> np.ndarray:
        """From a picture of the old framing to one of this. So are `box`, `picture` and `measurements`."""
        return self.from_frame(old.to_frame(points))

    def box(self, box: np.ndarray, old: "Framing") -> np.ndarray:
        return _around(self.points(outline(box[:2], box[2:]), old))

    def picture(self, rgb: np.ndarray, old: "Framing") -> np.ndarray:
        rgb = self.warped(rgb, old, cv2.INTER_CUBIC)
        return filled(rgb, self.masked) if self.mask and self.masked.any() else rgb

    def measurements(self, given: Measurements, old: "Framing") -> Measurements:
        depth_m, pose, intrinsics = given.depth_m, given.world_from_camera, given.intrinsics
        if depth_m is not None:
            cells = np.round(np.array(self.size) * DEPTH_SIDE / WORKING_SIDE).astype(int)
            centres, own = _centres(cells) * self.size / cells, np.array(depth_m.shape[::-1])
            there = (old.points(centres, self) * own / old.size).clip(0, own - 1).astype(int)
            depth_m = depth_m[there[..., 1], there[..., 0]]
            depth_m[self.masked[centres[..., 1].astype(int), centres[..., 0].astype(int)]] = np.nan
        if pose is not None:
            turn = np.eye(4)
            turn[:2, :2] = _turned(np.eye(2), (0, 0), self.rotate - old.rotate)
            pose = pose @ turn
        if intrinsics is not None:
            principal, *steps = self.points(intrinsics[2:] + np.array(old.size) / 2 + np.eye(3, 2, -1), old)
            intrinsics = np.append(intrinsics[:2] @ np.abs(steps - principal), principal - np.array(self.size) / 2)
        return Measurements(depth_m, pose, intrinsics)

    def warped(self, image: np.ndarray, old: "Framing", interpolation: int) -> np.ndarray:
        if (self.as_plate, self.lens) == (old.as_plate, old.lens):
            return np.ascontiguousarray(np.rot90(image, (old.rotate - self.rotate) // 90))
        xs, ys = _lookup(self.camera, old.camera)
        return cv2.remap(image, xs, ys, interpolation, borderMode=cv2.BORDER_REPLICATE)

    def upright_box(self, box: np.ndarray) -> np.ndarray:
        """A box of the picture, in the pixels of the whole frame once that is turned upright."""
        return _around(_turned(self.to_frame(outline(box[:2], box[2:])), self.frame, self.rotate))

    def picture_box(self, box: np.ndarray) -> np.ndarray:
        """The inverse of `upright_box`, though a lens leaves it a little larger."""
        sides = _turned(outline(box[:2], box[2:]), _turned_size(self.frame, self.rotate), -self.rotate)
        return _around(self.from_frame(sides))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    @lru_cache(64)
    def from_json(text: str) -> "Framing":
        fields = json.loads(text, object_hook=lambda one: {key: _frozen(value) for key, value in one.items()})
        if lens := fields["lens"]:
            fields["lens"] = Lens(**lens | {"distortion": Distortion(**lens["distortion"])})
        return Framing(**fields)


@lru_cache(4)
def _lookup(new: Framing, old: Framing) -> tuple[np.ndarray, ...]:
    return tuple(cv2.split((old.points(_centres(np.array(new.size)), new) - 0.5).astype(np.float32)))


def _centres(size: np.ndarray) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1]))) + 0.5


def _turned(points: np.ndarray, size: Size, degrees: int) -> np.ndarray:
    for _ in range(degrees // 90 % 4):
        points, size = np.stack([size[1] - points[..., 1], points[..., 0]], -1), (size[1], size[0])
    return points


def _turned_size(size: Size, degrees: int) -> Size:
    return (size[1], size[0]) if degrees % 180 else size


def _around(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points.min(0), points.max(0)])


def _frozen(value: object) -> object:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
