"""The detections of one site as arrays, with the keyframes that they come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np
from scipy import sparse

from ...sensors.data.boxes import area, contains, iou, share_inside
from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.proposals import odds_of
from ...sensors.runtime.base import unit_vectors
from ...sensors.tracking.change import SHRINK, thumbnail
from ..mapping.cameras import LATTICE, Cameras
from ..storage.records import Detection, Geometry, Keyframe, Link
from ..storage.store import Store

# Undistorted footage often has a black rim of about this width, at which a box is as good as cut off.
CUT_OFF_PX = 10
# A box that lies this far within another is on the same thing or on a part of it. Any less, and they are apart.
NESTED = 0.7
# Two boxes on one thing, however loose, share more than this.
APART = 0.4


@dataclass(frozen=True, eq=False)
class Footage:
    """The keyframes of a site whose detections count, in order. Those of different maps share no coordinates."""

    store: Store
    keyframes: list[Keyframe]
    geometry: list[Geometry]
    cameras: Cameras
    map_ids: np.ndarray
    is_detected: np.ndarray
    """Whether the detectors saw each."""

    def __post_init__(self) -> None:
        vars(self)["thumbnail"] = lru_cache(256)(self.thumbnail)

    def thumbnail(self, frame: int) -> np.ndarray:
        return thumbnail(self.store.image(self.keyframes[frame].id))

    @cached_property
    def links(self) -> list[Link]:
        """Those with both ends here."""
        keys = {keyframe.id for keyframe in self.keyframes}
        return [link for link in self.store.links(keys) if link.earlier_id in keys]

    def vectors(self, kind: str) -> np.ndarray:
        return np.array([self.store.vector(kind, keyframe.id) for keyframe in self.keyframes])


class Observations:
    """One row for each detection, in frame order. Boxes count from the image centre."""

    def __init__(self, footage: Footage, detections: list[Detection], lexicon: Lexicon) -> None:
        self.footage, self.cameras, self.detections = footage, footage.cameras, detections
        keys = [keyframe.id for keyframe in footage.keyframes]
        self.frames = np.searchsorted(keys, [one.keyframe_id for one in detections])
        self.map_ids = footage.map_ids[self.frames]
        half_sizes = np.tile(self.cameras.half_sizes_px[self.frames], 2)
        self.boxes = np.array([one.box for one in detections]) - half_sizes
        self.is_cut = self.boxes * [-1, -1, 1, 1] > half_sizes - CUT_OFF_PX
        """(count, 4): whether each edge is at the picture's border."""
        self.scores = np.array([one.score for one in detections])
        self.is_person = np.array([one.label == "person" for one in detections])
        self.log_sides = np.log(area(self.boxes).clip(1)) / 2
        self.weights = self.scores * np.exp(self.log_sides) * 0.6 ** self.is_cut.sum(1)
        """Each one's share in what an object looks like. Large, whole views name it best."""
        self.appearances = np.array([one.appearance for one in detections], np.float32)
        self.class_embeddings = np.array([one.class_embeddings for one in detections], np.float32)
        self.class_directions = unit_vectors(self.class_embeddings[:, :-1])
        self.profiles = lexicon.profiles(odds_of(detections, lexicon)).astype(np.float32)
        by_frame = [self._measured(frame, self.boxes[rows]) for frame, rows in self.by_frame()]
        self.foot_hidden, self.depths, self.trust, self.colours = map(np.concatenate, zip(*by_frame))

    def __len__(self) -> int:
        return len(self.frames)

    def by_frame(self) -> Iterator[tuple[int, np.ndarray]]:
        frames, starts = np.unique(self.frames, return_index=True)
        return zip(frames.tolist(), np.split(np.arange(len(self)), starts[1:]))

    def rows_in(self, frame: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.frames, [frame, frame + 1]))

    @cached_property
    def overlaps(self) -> dict[str, sparse.csr_array]:
        """For each two detections of one frame: their IoU, how far the first is inside the second, and if nested."""
        found = []
        for _, rows in self.by_frame():
            boxes = self.boxes[rows]
            inside = share_inside(boxes[:, None], boxes[None]) * ~np.eye(len(rows), dtype=bool)
            first, second = np.nonzero(inside)
            is_nested = np.maximum(inside, inside.T)[first, second] > NESTED
            found.append(
                (rows[first], rows[second], iou(boxes[first], boxes[second]), inside[first, second], is_nested)
            )
        first, second, *values = map(np.concatenate, zip(*found))
        return {
            name: sparse.csr_array((own.astype(np.float32), (first, second)), (len(self), len(self)))
            for name, own in zip(("iou", "inside", "nested"), values)
        }

    @cached_property
    def clashes(self) -> sparse.csr_array:
        """For each two detections that one frame shows well apart, the product of their scores."""
        together = sparse.block_diag([1 - np.eye(len(rows)) for _, rows in self.by_frame()], "csr")
        first, second = (together - (self.overlaps["inside"].maximum(self.overlaps["inside"].T) > APART)).nonzero()
        return sparse.csr_array((self.scores[first] * self.scores[second], (first, second)), (len(self), len(self)))

    @cached_property
    def peers(self) -> np.ndarray:
        """How many others of its kind each detection's frame shows, apart from it."""
        counts = []
        for _, rows in self.by_frame():
            inside = share_inside(self.boxes[rows, None], self.boxes[rows][None])
            kinship = self.profiles[rows] @ self.profiles[rows].T
            counts.append((kinship**4 * (np.maximum(inside, inside.T) < NESTED)) @ self.scores[rows] ** 2)
        return np.concatenate(counts)

    def _measured(self, frame: int, boxes: np.ndarray) -> tuple[np.ndarray, ...]:
        depths, trust = _depths(boxes, self.footage.geometry[frame])
        pixels = (boxes + np.tile(self.cameras.half_sizes_px[frame], 2)) / SHRINK
        colours = _colours(self.footage.thumbnail(frame), pixels)
        return _foot_hidden(boxes), depths * self.cameras.scales[frame], trust, colours


def _foot_hidden(boxes: np.ndarray) -> np.ndarray:
    """Which of one frame's boxes end inside a box that reaches lower, as a chair does behind a table."""
    feet = np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3] + 0.15 * (boxes[:, 3] - boxes[:, 1])])
    return contains(boxes, feet).max(0)


def _depths(boxes: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """With the trust in each. Points on what is behind an object also fall in its box, so the nearer are believed."""
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    if geometry.measurements.depth_m is None:
        cores = np.hstack([centres - 0.4 * sizes, centres + 0.4 * sizes])
        depths = np.where(contains(cores, geometry.points) & geometry.measured, geometry.depths, np.nan)
    else:
        depths = geometry.depth_at(centres[:, None] + 0.35 * LATTICE[::5] * sizes[:, None])
    depths = np.sort(np.pad(depths, ((0, 0), (0, 1)), constant_values=np.nan))
    counts = np.isfinite(depths).sum(1)
    nearer = depths[np.arange(len(boxes)), (0.35 * counts).astype(int)]
    return np.where(counts >= 2, nearer, geometry.usual_depth()), np.where(counts >= 2, (counts / 8).clip(max=1), 0.1)


def _colours(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Unit vectors: the roots of a histogram of each box's middle, in Lab, with the exposure taken out."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).astype(np.float32)
    lightness = np.digitize(lab[..., 0] / (lab[..., 0].mean() + 1), [0.45, 0.85, 1.25])
    red, yellow = (np.digitize(lab[..., axis] - 128, [-12, -3, 6, 16]) for axis in (1, 2))
    bins, margins = (lightness * 5 + red) * 5 + yellow, 0.15 * np.tile(boxes[:, 2:] - boxes[:, :2], 2) * [1, 1, -1, -1]
    middles = (boxes + margins).clip(0, np.tile(rgb.shape[1::-1], 2) - 1).astype(int).tolist()
    counts = [np.bincount(bins[y0 : y1 + 1, x0 : x1 + 1].ravel(), minlength=100) for x0, y0, x1, y1 in middles]
    return unit_vectors(np.sqrt(counts, dtype=np.float32))
