"""The parts of a picture that are left out, held as boxes."""

from functools import lru_cache
from itertools import groupby

import cv2
import numpy as np

from .images import resized

CELL_PX = 8

Box = tuple[int, int, int, int]
Mask = tuple[Box, ...]


def mask_of(pixels: np.ndarray) -> Mask:
    """Boxes that cover every cell in which any pixel is set."""
    height, width = pixels.shape
    padded = np.pad(pixels.astype(bool), ((0, -height % CELL_PX), (0, -width % CELL_PX)))
    cells = padded.reshape(len(padded) // CELL_PX, CELL_PX, -1, CELL_PX).any((1, 3))
    boxes, top = [], 0
    for row, alike in groupby(np.array(cells, int).tolist()):
        bottom = top + CELL_PX * len(list(alike))
        ends = CELL_PX * np.flatnonzero(np.diff([0, *row, 0])).reshape(-1, 2)
        boxes += [(left, top, min(right, width), min(bottom, height)) for left, right in ends.tolist()]
        top = bottom
    return tuple(boxes)


@lru_cache(8)
def pixels_of(mask: Mask, size: tuple[int, int]) -> np.ndarray:
    pixels = np.zeros(size[::-1], bool)
    for x0, y0, x1, y1 in mask:
        pixels[y0:y1, x0:x1] = True
    pixels.flags.writeable = False
    return pixels


def filled(rgb: np.ndarray, masked: np.ndarray) -> np.ndarray:
    """With a blur of its surroundings in place of what is masked. A flat colour would be a new thing, with edges."""
    height, width = masked.shape
    known = cv2.merge([*cv2.split(rgb), np.full_like(masked, 255, np.uint8)])
    known[masked] = 0
    levels: list[np.ndarray] = [resized(known, width // CELL_PX, height // CELL_PX).astype(np.float32)]
    while min(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    blur = levels.pop()
    for level in reversed(levels):
        blur = level + cv2.pyrUp(blur, dstsize=level.shape[1::-1]) * (1 - level[..., 3:] / 255)
    colours = (255 * blur[..., :3] / blur[..., 3:].clip(1e-3)).clip(0, 255).astype(np.uint8)
    return cv2.copyTo(cv2.resize(colours, (width, height)), masked.astype(np.uint8), rgb.copy())


def is_clear(masked: np.ndarray, points: np.ndarray, margin_px: int) -> np.ndarray:
    """Which points lie at least this far inside the picture, and from what is masked."""
    near = cv2.dilate(masked.astype(np.uint8), np.ones((2 * margin_px + 1,) * 2, np.uint8))
    size = np.array(masked.shape[::-1])
    columns, rows = points.clip(0, size - 1).astype(int).T
    return ((points >= margin_px) & (points < size - margin_px)).all(1) & (near[rows, columns] == 0)
