"""What a network is."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Network(torch.nn.Module):
    """`forward` takes one batch, for most networks of (count, height, width, 3) uint8 images, and returns a tuple."""

    free_axes: tuple[int, ...] = (1, 2)
    """Those of the batch that vary on a CPU, where pictures come one at a time."""
    int8_layers: str | None = None
    """A pattern for the names of the layers that keep their accuracy in 8 bits."""
    bears_bf16 = True

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.facts: dict[str, Any] = {}
        """What the caller must know of the checkpoint, as JSON values."""

    def example(self) -> np.ndarray:
        return np.zeros((1, 448, 672, 3), np.uint8)


class Normaliser(torch.nn.Module):
    """From uint8 images to the (count, 3, height, width) batch that a model learned from."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return (images.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.std
