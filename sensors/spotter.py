"""Boxes for anything that has a name, from OWL-ViT or OWLv2. The picture is read without knowing the words."""

import numpy as np

from .boxes import from_centres
from .images import resized
from .regions import Spots
from .runtime import Runner


def spot(owl: Runner, rgb: np.ndarray) -> Spots:
    side, patch_px = owl.facts["side"], owl.facts["patch_px"]
    rows, columns = (min(max(round(length / patch_px), 1), side) for length in rgb.shape[:2])
    centred, traits = owl.run(resized(rgb, columns * patch_px, rows * patch_px)[None])
    boxes = (from_centres(centred[0]) * side / np.tile([columns, rows], 2)).clip(0, 1) * np.tile(rgb.shape[1::-1], 2)
    return Spots(boxes.astype(np.float32), traits[0].astype(np.float16))
