"""What differs between two views of a scene once the camera's motion and exposure are taken out."""

import cv2
import numpy as np

from ..data.images import resized

SHRINK = 4
CHANGED_LEVELS = 28


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    """OpenCV halves a picture twice in a third of the time that it takes to quarter it."""
    width, height = rgb.shape[1] // SHRINK, rgb.shape[0] // SHRINK
    return resized(resized(rgb, 2 * width, 2 * height), width, height)


def unexplained(old: np.ndarray, new: np.ndarray, new_from_old: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compare two thumbnails, given a homography between their full-size frames.

    Returns two masks over `new`: the pixels that `old` doesn't explain, and the pixels that it covers.
    """
    size = new.shape[1::-1]
    small = np.diag([1 / SHRINK, 1 / SHRINK, 1])
    warp = small @ new_from_old @ np.linalg.inv(small)
    expected = cv2.warpPerspective(old, warp, size, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpPerspective(np.ones(old.shape[:2], np.uint8), warp, size, flags=cv2.INTER_NEAREST)
    if not covered.any():
        return covered > 0, covered > 0
    gain = (np.array(cv2.mean(new, covered)) + 1) / (np.array(cv2.mean(expected, covered)) + 1)
    expected = cv2.multiply(expected, gain.clip(0.7, 1.4))
    # Near things move further than the homography says. Dense flow takes up that parallax.
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (new, expected)]
    xs, ys = cv2.split(dense_flow(greys[0], greys[1], most_px=10))
    expected = cv2.remap(expected, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # A pixel is explained by any colour within the range of its neighbours, which forgives blur.
    near = np.ones((3, 3), np.uint8)
    excess = cv2.max(cv2.subtract(new, cv2.dilate(expected, near)), cv2.subtract(cv2.erode(expected, near), new))
    differs = np.maximum.reduce(cv2.split(excess)) > CHANGED_LEVELS
    return differs & (covered > 0), covered > 0


def dense_flow(first: np.ndarray, second: np.ndarray, most_px: float = np.inf) -> np.ndarray:
    """(height, width, 2): where each pixel of one grey thumbnail is in another."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    grid = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in first.shape[::-1])))
    return grid + flow.calc(first, second, np.empty(0, np.float32)).clip(-most_px, most_px)


def solid_share(mask: np.ndarray) -> float:
    """The share of the image in solid patches of the mask. Slivers along edges don't count."""
    return float(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)).mean())


def differs_within(old: np.ndarray, new: np.ndarray, box: np.ndarray) -> bool:
    """Whether two thumbnails from a camera that stood still show something else in a box, whatever the light."""
    x0, y0, x1, y1 = (box.clip(0) + np.array([0, 0, 1, 1])).astype(int)
    first, second = (image[y0:y1, x0:x1].astype(np.float32) for image in (old, new))
    return bool(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] < 0.6)
