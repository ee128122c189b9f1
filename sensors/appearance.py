"""What a frame looks like, from DINOv2."""

import numpy as np

from .images import resized
from .runtime import Runner, unit_vectors

PATCHES_ON_LONG_SIDE = 16


def describe_view(dino: Runner, rgb: np.ndarray) -> np.ndarray:
    """A unit vector that other views of the same spot lie close to."""
    rows, columns = (max(round(PATCHES_ON_LONG_SIDE * side / max(rgb.shape[:2])), 1) for side in rgb.shape[:2])
    patch_px = dino.facts["patch_px"]
    (vectors,) = dino.run(resized(rgb, columns * patch_px, rows * patch_px)[None])
    return unit_vectors(vectors[0])
