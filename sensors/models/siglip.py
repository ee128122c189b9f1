"""SigLIP and SigLIP2, from a checkpoint in open_clip's format: pictures and their parts in the space of words."""

import itertools
import logging
import re
import string
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Regex, normalizers

from ..data.boxes import grid_masks
from ..data.images import resized
from ..errors import HippocamError
from ..runtime.base import Network, unit_vectors
from .protocols import Model
from .text_towers import encode_text, text_network

# SigLIP learned from text in lower case, without punctuation.
CANONICAL = [
    normalizers.Replace("_", " "),
    normalizers.Replace(Regex(f"[{re.escape(string.punctuation)}‘’“”]"), ""),  # noqa: RUF001
    normalizers.Lowercase(),
    normalizers.Replace(Regex(r"\s+"), " "),
    normalizers.Strip(),
]


def siglip_pictures(folder: Path) -> Network:
    from ..runtime.torch_modules import Normaliser

    visual = _visual(folder)
    trunk, config = visual.trunk, visual.preprocess_cfg
    normalised, size = Normaliser(config["mean"], config["std"]), np.broadcast_to(config["size"], 2).tolist()

    def forward(images: Any) -> tuple[Any, Any]:
        """Each picture's vector, and the grid of values that its pooling head attends to."""
        tokens = trunk.forward_features(normalised(images))
        values = trunk.attn_pool.kv(tokens).chunk(2, -1)[1].unflatten(1, trunk.patch_embed.grid_size)
        return visual.head(trunk.forward_head(tokens)), values

    parts, example = {"visual": visual, "normalised": normalised}, np.zeros((1, *size, 3), np.uint8)
    return Network(parts, forward, example, {"size": size}, int8_layers=r"trunk\.blocks")


def siglip_pooling(folder: Path) -> Network:
    """What the pooling head does after its attention."""
    visual = _visual(folder)
    pool, head = visual.trunk.attn_pool, visual.head

    def forward(means: Any) -> tuple[Any]:
        pooled = pool.proj(means.to(pool.proj.weight.dtype))
        return (head(pooled + pool.mlp(pool.norm(pooled))),)

    example = np.zeros((2, pool.proj.in_features), np.float32)
    return Network({"pool": pool, "head": head}, forward, example, free_axes=(0,))


def siglip_texts(folder: Path) -> Network:
    import open_clip

    tower = load_siglip(folder).text
    tokenizer: Any = open_clip.get_tokenizer(f"local-dir:{folder}")
    return text_network({"tower": tower}, tower, tokenizer.tokenizer, tokenizer.context_length, CANONICAL)


class Siglip(Model):
    model_types = ("open_clip",)
    networks, text_networks = (siglip_pictures, siglip_pooling), (siglip_texts,)

    def embed_picture(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        siglip = self.runner(siglip_pictures)
        height, width = siglip.facts["size"]
        vectors, grids = siglip.run(resized(rgb, width, height)[None])
        return unit_vectors(vectors[0]), grids[0].astype(np.float16)

    def embed_boxes(self, grid: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The pooling head, made to attend to one box evenly.

        A box is named about as well as its crop would be, at a thousandth of the cost.
        """
        masks = grid_masks(boxes, *grid.shape[:2])
        weights = (masks / masks.sum((1, 2), keepdims=True)).astype(np.float32).reshape(len(masks), -1)
        means = weights @ grid.astype(np.float32).reshape(-1, grid.shape[2])
        return unit_vectors(self.runner(siglip_pooling).run(means)[0])

    def embed_text(self, text: str) -> np.ndarray:
        return encode_text(self.runner(siglip_texts), text)


def _visual(folder: Path) -> Any:
    visual = load_siglip(folder).visual
    if getattr(getattr(visual, "trunk", None), "attn_pool", None) is None:
        raise HippocamError(f"watching needs a SigLIP or SigLIP2 checkpoint, and {folder} holds another kind")
    return visual


def load_siglip(folder: Path) -> Any:
    import open_clip
    import torch
    from safetensors.torch import load_file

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
