"""Arithmetic on boxes given as x0, y0, x1, y1 along the last axis. The other axes broadcast."""

import numpy as np

SLACK_PX = 8 * np.array([-1, -1, 1, 1], np.float32)


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]).clip(0) * (boxes[..., 3] - boxes[..., 1]).clip(0)


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return width.clip(0) * height.clip(0)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = intersection(first, second)
    return shared / (area(first) + area(second) - shared + 1e-6)


def near_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """IoU that allows for a few pixels of error in where the camera is, which would leave a small box no overlap."""
    return iou(first + SLACK_PX, second + SLACK_PX)


def share_inside(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    return intersection(inner, outer) / (area(inner) + 1e-6)


def contains(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(boxes, points) mask."""
    inside = (points >= boxes[:, None, :2]) & (points <= boxes[:, None, 2:])
    return inside[..., 0] & inside[..., 1]


def from_centres(boxes: np.ndarray) -> np.ndarray:
    """From centre x, centre y, width and height."""
    return np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], axis=-1)


def distinct(boxes: np.ndarray, scores: np.ndarray, least: float, overlap: float) -> list[int]:
    """The boxes that score over `least`, best first, without those whose IoU with a better one is over `overlap`."""
    kept: list[int] = []
    for index in np.argsort(-scores, kind="stable")[: (scores > least).sum()].tolist():
        if not (iou(boxes[index], boxes[kept]) > overlap).any():
            kept.append(index)
    return kept


def grid_masks(boxes: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(count, rows, columns): how much of each cell the boxes cover. They are given as shares of the frame."""

    def cover(spans: np.ndarray, cells: int) -> np.ndarray:
        edges = np.linspace(0, 1, cells + 1)
        return (np.minimum(edges[1:], spans[:, 1:]) - np.maximum(edges[:-1], spans[:, :1])).clip(0)

    return cover(boxes[:, 1::2], rows)[:, :, None] * cover(boxes[:, ::2], columns)[:, None]
