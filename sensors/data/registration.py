"""Depth from a camera with a lens and a place of its own, as the colour camera would have measured it."""

import cv2
import numpy as np

from .measurements import DEPTH_SIDE

# Readings are spread this many to a cell's side, so that a stretched or turned image leaves no gaps.
READINGS_A_CELL = 2


def registered(
    depth_m: np.ndarray, lens: np.ndarray, colour_from_depth: np.ndarray, colour_lens: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """Metres over a colour frame of this width and height, and NaN for none. A lens is its 3x3 camera matrix."""
    cells = np.round(np.array(size) * min(DEPTH_SIDE / max(size), 1)).astype(int)
    cell_lens = resized_lens(colour_lens, size, cells)
    own_size = np.array(depth_m.shape[::-1])
    dense = np.ceil(own_size * READINGS_A_CELL * cell_lens[0, 0] / lens[0, 0]).clip(1, 8 * DEPTH_SIDE).astype(int)
    readings = cv2.resize(depth_m.astype(np.float32), dense.tolist(), interpolation=cv2.INTER_NEAREST_EXACT)
    rows, columns = np.nonzero(np.isfinite(readings) & (readings > 0))
    rays = np.linalg.inv(resized_lens(lens, own_size, dense)) @ [columns, rows, np.ones(len(rows))]
    points = cell_lens @ (colour_from_depth[:3, :3] @ (rays * readings[rows, columns]) + colour_from_depth[:3, 3:])
    points = points[:, points[2] > 0]
    x, y = np.round(points[:2] / points[2])
    inside = (x >= 0) & (x < cells[0]) & (y >= 0) & (y < cells[1])
    nearest = np.full(cells.prod(), np.inf)
    # Where two surfaces fall on one cell, the nearer hides the other.
    np.minimum.at(nearest, (y * cells[0] + x)[inside].astype(int), points[2, inside])
    return np.where(np.isfinite(nearest), nearest, np.nan).reshape(cells[::-1])


def resized_lens(
    lens: np.ndarray, size: tuple[int, int] | np.ndarray, new_size: tuple[int, int] | np.ndarray
) -> np.ndarray:
    """The camera matrix of the same picture at another width and height."""
    x, y = np.divide(new_size, size)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ lens
