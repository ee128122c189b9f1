"""The detections of one map as arrays, and the short runs of them that are plainly one thing."""

from dataclasses import dataclass

import numpy as np

from ...sensors.data.boxes import area, contains, near_iou
from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.proposals import odds_of
from ..mapping.cameras import LATTICE, Cameras
from ..storage.records import Detection, Geometry, Keyframe
from .oriented_boxes import OrientedBox, fit_oriented_box

LONGEST_GAP = 3
FOLLOWED_IOU = 0.45
ALIKE = 0.35


@dataclass(frozen=True)
class Observations:
    """One row for each detection, in frame order. Boxes count from the image centre."""

    cameras: Cameras
    frames: np.ndarray
    boxes: np.ndarray
    foot_hidden: np.ndarray
    depths: np.ndarray
    trust: np.ndarray
    scores: np.ndarray
    profiles: np.ndarray

    @classmethod
    def gather(
        cls,
        cameras: Cameras,
        keyframes: list[Keyframe],
        geometry: list[Geometry],
        detections: list[Detection],
        lexicon: Lexicon,
    ) -> "Observations":
        frames = np.searchsorted([keyframe.id for keyframe in keyframes], [one.keyframe_id for one in detections])
        boxes = np.array([one.box for one in detections]) - np.tile(cameras.half_sizes_px[frames], 2)
        depths, trust = np.array([_depth(box, geometry[frame]) for box, frame in zip(boxes, frames)]).T
        profiles = lexicon.profiles(odds_of(detections, lexicon))
        scores = np.array([one.score for one in detections])
        hidden = np.concatenate([_foot_hidden(own) for own in np.split(boxes, np.flatnonzero(np.diff(frames)) + 1)])
        return cls(cameras, frames, boxes, hidden, depths * cameras.scales[frames], trust, scores, profiles)

    def fit(self, rows: np.ndarray) -> OrientedBox:
        rows = rows[:: 1 + len(rows) // 80]
        return fit_oriented_box(
            self.cameras,
            self.frames[rows],
            self.boxes[rows],
            self.foot_hidden[rows],
            self.depths[rows],
            self.trust[rows],
        )

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """Each detection's share in what a thing looks like."""
        weights = self.scores[rows] * area(self.boxes[rows]) ** 0.25
        return weights / weights.sum()

    def rows_in(self, frames: np.ndarray) -> np.ndarray:
        """The detections of the frames, which must be in order."""
        starts, ends = np.searchsorted(self.frames, frames), np.searchsorted(self.frames, frames, "right")
        return np.repeat(ends - np.cumsum(ends - starts), ends - starts) + np.arange((ends - starts).sum())


def _foot_hidden(boxes: np.ndarray) -> np.ndarray:
    """Which of one frame's boxes end inside a box that reaches lower, as a chair does behind a table."""
    feet = np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3] + 0.15 * (boxes[:, 3] - boxes[:, 1])])
    return contains(boxes, feet).max(0)


def _depth(box: np.ndarray, geometry: Geometry) -> tuple[float, float]:
    """Points on what is behind an object also fall in its box, so the nearer ones are believed."""
    margin = 0.1 * (box[2:] - box[:2])
    points, depths = geometry.surface((box[:2] + box[2:]) / 2 + 0.35 * LATTICE[::5] * (box[2:] - box[:2]))
    if len(depths := np.sort(depths[contains(box[None] + np.concatenate([margin, -margin]), points)[0]])) >= 2:
        return float(depths[int(0.35 * len(depths))]), min(len(depths) / 8, 1)
    return geometry.usual_depth(), 0.1


def follow(observations: Observations, geometry: list[Geometry], shot_ids: list[int]) -> list[np.ndarray]:
    """Chain each detection to the one that its tracked points lead to. Returns the rows of each chain."""
    chain = np.arange(len(observations.frames))
    is_last = np.ones(len(chain), bool)
    for frame in range(1, len(geometry)):
        new = observations.rows_in(np.array([frame]))
        for earlier in range(frame - 1, max(frame - 1 - LONGEST_GAP, -1), -1):
            old = observations.rows_in(np.array([earlier]))
            old = old[is_last[old]]
            if not len(old) or not len(new) or shot_ids[earlier] != shot_ids[frame]:
                continue
            half = np.tile(observations.cameras.half_sizes_px[frame], 2) * [-1, -1, 1, 1]
            moved = _carried(observations.boxes[old], geometry[earlier], geometry[frame]).clip(
                half[[0, 1, 0, 1]], half[[2, 3, 2, 3]]
            )
            kinship = observations.profiles[old] @ observations.profiles[new].T
            overlap = near_iou(moved[:, None], observations.boxes[new][None])
            fit = np.where((overlap > FOLLOWED_IOU) & (kinship > ALIKE), overlap * (1 + kinship), 0)
            best = fit.argmax(0)
            found = (fit.max(0) > 0) & (fit.argmax(1)[best] == np.arange(len(new)))
            chain[new[found]], is_last[old[best[found]]] = chain[old[best[found]]], False
            new = new[~found]
    order = np.argsort(chain, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(chain[order])) + 1)


def _carried(boxes: np.ndarray, old: Geometry, new: Geometry) -> np.ndarray:
    """Move each box with the points inside it, or with the nearest. With no points in common it leads nowhere."""
    ids, there, here = np.intersect1d(old.track_ids, new.track_ids, return_indices=True)
    if len(ids) < 5:
        return np.zeros_like(boxes)
    points, flow = old.points[there], new.points[here] - old.points[there]
    away = np.linalg.norm(points - (boxes[:, None, :2] + boxes[:, None, 2:]) / 2, axis=2)
    used = contains(boxes, points) | (away <= np.partition(away, 2, axis=1)[:, 2:3])
    return boxes + np.tile([np.median(flow[own], axis=0) for own in used], 2)
