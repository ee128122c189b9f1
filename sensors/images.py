"""Frames at the size that hippocam works at, and as it stores them."""

import io

import cv2
import numpy as np
from PIL import Image

# Every threshold in pixels assumes this long side.
WORKING_SIDE = 640


def working_image(rgb: np.ndarray) -> np.ndarray:
    """Scale a frame so that its long side is WORKING_SIDE."""
    height, width = rgb.shape[:2]
    scale = WORKING_SIDE / max(height, width)
    return resized(rgb, round(width * scale), round(height * scale))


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


def to_jpeg(rgb: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def from_jpeg(data: bytes) -> np.ndarray:
    return np.array(Image.open(io.BytesIO(data), formats=["JPEG"]))
