"""DINOv2's summary of a picture."""

from pathlib import Path

import torch
from transformers import AutoModel

from ..torch_runtime import load_transformer
from .base import Network, Normaliser


class Dino(Network):
    int8_layers = r"encoder\.layer"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.model, self.normalised = load_transformer(AutoModel, folder), Normaliser()
        self.facts = {"patch_px": self.model.config.patch_size}

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.model(self.normalised(images)).last_hidden_state[:, 0],)
