"""Frames at the size that hippocam works at, and as it stores them."""

import io

import cv2
import numpy as np
from PIL import Image

from ..errors import HippocamError

# Every threshold in pixels assumes this long side.
WORKING_SIDE = 640
SHORTEST_SIDE, LONGEST_SIDE, WIDEST_SHAPE = 32, 16384, 4


def checked_rgb(rgb: object) -> np.ndarray:
    """The caller's frame as an array, or an error that says what is wrong with it."""
    array = np.asarray(rgb)
    if array.ndim != 3 or array.shape[2] != 3 or array.dtype != np.uint8:
        raise HippocamError(f"a frame must be (height, width, 3) uint8 RGB, not {array.shape} {array.dtype}")
    check_size(*array.shape[1::-1])
    return array


def has_watchable_size(width: int, height: int) -> bool:
    short, long = sorted((width, height))
    return short >= SHORTEST_SIDE and long <= min(LONGEST_SIDE, WIDEST_SHAPE * short)


def check_size(width: int, height: int) -> None:
    if not has_watchable_size(width, height):
        raise HippocamError(
            f"can't watch frames of {width}x{height}: the sides must be {SHORTEST_SIDE} to {LONGEST_SIDE} pixels, "
            f"and one at most {WIDEST_SHAPE} times the other"
        )


def working_image(rgb: np.ndarray) -> np.ndarray:
    """A copy of the frame, scaled so that its long side is WORKING_SIDE."""
    height, width = rgb.shape[:2]
    check_size(width, height)
    scale = WORKING_SIDE / max(height, width)
    size = round(width * scale), round(height * scale)
    # So slight a shrinking aliases nothing, and averaging over areas would take five times as long.
    return cv2.resize(rgb, size, interpolation=cv2.INTER_LINEAR) if 0.75 < scale < 1 else resized(rgb, *size)


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width * height < image.shape[0] * image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def equalised_grey(rgb: np.ndarray) -> np.ndarray:
    """Grey with local contrast raised, so that faint walls and dark corners have points to follow."""
    return cv2.createCLAHE(3.0, (6, 6)).apply(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def crop(rgb: np.ndarray, box: np.ndarray, margin: float = 0.1) -> np.ndarray:
    """The box (x0, y0, x1, y1), widened on each side by a share of its size."""
    pad = margin * (box[2:] - box[:2])
    x0, y0 = np.maximum(box[:2] - pad, 0).astype(int)
    x1, y1 = np.ceil(box[2:] + pad).astype(int)
    return rgb[y0:y1, x0:x1]


def to_jpeg(rgb: np.ndarray, quality: int = 90) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def from_jpeg(data: bytes) -> np.ndarray:
    return np.array(Image.open(io.BytesIO(data), formats=["JPEG"]))
