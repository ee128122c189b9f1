"""DINOv2 as a place descriptor."""

from pathlib import Path

import numpy as np

from ..data.images import resized
from ..runtime.base import Network, unit_vectors
from .protocols import Model

PATCHES_ON_LONG_SIDE = 16


def dino_network(folder: Path) -> Network:
    from transformers import AutoModel

    from ..runtime.torch_modules import Normaliser, load_transformer

    model, normalised = load_transformer(AutoModel, folder), Normaliser()
    return Network(
        {"model": model, "normalised": normalised},
        lambda images: (model(normalised(images)).last_hidden_state[:, 0],),
        example=np.zeros((1, 448, 672, 3), np.uint8),
        facts={"patch_px": model.config.patch_size},
        free_axes=(1, 2),
        int8_layers=r"encoder\.layer",
    )


class Dinov2(Model):
    model_types = ("dinov2", "dinov2_with_registers")
    networks = (dino_network,)

    def describe(self, rgb: np.ndarray) -> np.ndarray:
        dino = self.runner(dino_network)
        rows, columns = (max(round(PATCHES_ON_LONG_SIDE * side / max(rgb.shape[:2])), 1) for side in rgb.shape[:2])
        patch_px = dino.facts["patch_px"]
        (vectors,) = dino.run(resized(rgb, columns * patch_px, rows * patch_px)[None])
        return unit_vectors(vectors[0])
