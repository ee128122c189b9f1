"""Arithmetic on boxes given as x0, y0, x1, y1 along the last axis. The other axes broadcast."""

import numpy as np


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]).clip(0) * (boxes[..., 3] - boxes[..., 1]).clip(0)


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return width.clip(0) * height.clip(0)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = intersection(first, second)
    return shared / (area(first) + area(second) - shared + 1e-6)


def share_inside(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    return intersection(inner, outer) / (area(inner) + 1e-6)


def contains(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(boxes, points) mask."""
    inside = (points >= boxes[:, None, :2]) & (points <= boxes[:, None, 2:])
    return inside[..., 0] & inside[..., 1]
