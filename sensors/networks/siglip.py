"""SigLIP's towers, from a checkpoint in open_clip's format."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from safetensors.torch import load_file

from ..errors import HippocamError
from .base import Network, Normaliser


class SiglipPictures(Network):
    free_axes = ()
    int8_layers = r"trunk\.blocks"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.visual = _visual(folder)
        config = self.visual.preprocess_cfg
        self.normalised = Normaliser(config["mean"], config["std"])
        self.facts = {"size": np.broadcast_to(config["size"], 2).tolist()}

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each picture's vector, and the grid of values that its pooling head attends to."""
        trunk = self.visual.trunk
        tokens = trunk.forward_features(self.normalised(images))
        values = trunk.attn_pool.kv(tokens).chunk(2, -1)[1].unflatten(1, trunk.patch_embed.grid_size)
        return self.visual.head(trunk.forward_head(tokens)), values

    def example(self) -> np.ndarray:
        return np.zeros((1, *self.facts["size"], 3), np.uint8)


class SiglipPooling(Network):
    """What the pooling head does after its attention."""

    free_axes = (0,)

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        visual = _visual(folder)
        self.pool, self.head = visual.trunk.attn_pool, visual.head

    def forward(self, means: torch.Tensor) -> tuple[torch.Tensor]:
        pooled = self.pool.proj(means.to(self.pool.proj.weight.dtype))
        return (self.head(pooled + self.pool.mlp(self.pool.norm(pooled))),)

    def example(self) -> np.ndarray:
        return np.zeros((2, self.pool.proj.in_features), np.float32)


def _visual(folder: Path) -> Any:
    visual = load_siglip(folder).visual
    if getattr(getattr(visual, "trunk", None), "attn_pool", None) is None:
        raise HippocamError(f"watching needs a SigLIP or SigLIP2 checkpoint, and {folder} holds another kind")
    return visual


def load_siglip(folder: Path) -> Any:
    # Built without storage and then pointed at the file, which skips seconds of random initialisation.
    with torch.device("meta"), _without_warnings():
        model: Any = open_clip.create_model(f"local-dir:{folder}", load_weights=False, device="meta")
    model.load_state_dict(load_file(folder / "open_clip_model.safetensors"), assign=True, strict=False)
    if any(tensor.is_meta for tensor in itertools.chain(model.parameters(), model.buffers())):
        # This architecture computes tensors that its file doesn't hold, such as a causal mask.
        model = open_clip.create_model(f"local-dir:{folder}")
    return model.eval()


@contextmanager
def _without_warnings() -> Iterator[None]:
    """open_clip warns that a model built without its weights is random."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)
