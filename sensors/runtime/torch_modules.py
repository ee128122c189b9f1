"""The torch code that networks share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from .base import Network

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class NetworkModule(torch.nn.Module):
    """A network as one module, which can be moved to a device or traced."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.parts, self._forward = torch.nn.ModuleDict(network.parts), network.forward
        self.eval()

    def forward(self, batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self._forward(batch)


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


def load_transformer(architecture: Any, folder: Path, dtype: torch.dtype = torch.float32, **options: Any) -> Any:
    """A transformers model on the CPU, loaded without its library's reports."""
    with _quiet_transformers():
        return architecture.from_pretrained(folder, dtype=dtype, local_files_only=True, **options).eval()


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
