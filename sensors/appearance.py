"""What a frame looks like, from DINOv2."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel

from .images import resized
from .runtime import Runtime, load_transformer, unit_vectors

PATCHES_ON_LONG_SIDE = 24


class DinoEncoder:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self._runtime = runtime
        self._model = load_transformer(AutoModel, folder, attn_implementation=runtime.attention)
        self._model.to(runtime.device, runtime.dtype)

    @torch.inference_mode()
    def describe(self, rgb: np.ndarray) -> np.ndarray:
        """A unit vector that other views of the same spot lie close to."""
        rows, columns = (max(round(PATCHES_ON_LONG_SIDE * side / max(rgb.shape[:2])), 1) for side in rgb.shape[:2])
        patch_px = self._model.config.patch_size
        pixels = self._runtime.pixels([resized(rgb, columns * patch_px, rows * patch_px)])
        return unit_vectors(self._model(pixels).last_hidden_state[0, 0])
