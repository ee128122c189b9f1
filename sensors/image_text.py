"""Images and words in one vector space, from any open_clip checkpoint. The default is SigLIP2."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from safetensors.torch import load_file

from .errors import HippocamError
from .images import resized
from .runtime import Runtime, unit_vectors

BATCH = 16


class OpenClipEncoder:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self._runtime = runtime
        self._folder = folder
        # Built without storage and then pointed at the file, which skips seconds of random initialisation.
        with torch.device("meta"), _without_warnings():
            model: Any = open_clip.create_model(f"local-dir:{folder}", load_weights=False, device="meta")
        model.load_state_dict(load_file(folder / "open_clip_model.safetensors"), assign=True, strict=False)
        if any(tensor.is_meta for tensor in itertools.chain(model.parameters(), model.buffers())):
            # This architecture computes tensors that its file doesn't hold, such as a causal mask.
            model = open_clip.create_model(f"local-dir:{folder}")
        self._model = model.eval()
        self._model.visual.to(runtime.device, runtime.dtype)

    @torch.inference_mode()
    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """(count, width) unit vectors."""
        batches = (self._pixels(images[start : start + BATCH]) for start in range(0, len(images), BATCH))
        return unit_vectors(torch.cat([self._model.encode_image(batch) for batch in batches]))

    @torch.inference_mode()
    def embed_frame(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The frame's unit vector, and a (rows, columns, width) grid from which `embed_regions` describes any part."""
        trunk, pool = self._siglip_parts()
        tokens = trunk.forward_features(self._pixels([rgb]))
        values = pool.kv(tokens[0]).chunk(2, -1)[1].unflatten(0, trunk.patch_embed.grid_size)
        return unit_vectors(self._model.visual.head(trunk.forward_head(tokens)))[0], values.half().cpu().numpy()

    @torch.inference_mode()
    def embed_regions(self, grid: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Unit vectors for (count, rows, columns) masks: SigLIP's pooling head, made to attend to one region evenly.

        A region is named about as well as its crop would be, at a thousandth of the cost.
        """
        _, pool = self._siglip_parts()
        weights = torch.from_numpy(masks / masks.sum((1, 2), keepdims=True)).float().flatten(1)
        means = weights @ torch.from_numpy(grid).float().flatten(0, 1)
        pooled = pool.proj(means.to(self._runtime.device, self._runtime.dtype))
        return unit_vectors(self._model.visual.head(pooled + pool.mlp(pool.norm(pooled))))

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(count, width) unit vectors. Text stays on the CPU in full precision, where its large table stays on disk."""
        batches = self._tokenizer(list(texts)).split(BATCH)
        return unit_vectors(torch.cat([self._model.encode_text(batch) for batch in batches]))

    @cached_property
    def _tokenizer(self) -> Any:
        return open_clip.get_tokenizer(f"local-dir:{self._folder}")

    def _pixels(self, images: Sequence[np.ndarray]) -> torch.Tensor:
        config = self._model.visual.preprocess_cfg
        height, width = np.broadcast_to(config["size"], 2).tolist()
        return self._runtime.pixels([resized(image, width, height) for image in images], config["mean"], config["std"])

    def _siglip_parts(self) -> tuple[Any, Any]:
        trunk = getattr(self._model.visual, "trunk", None)
        if (pool := getattr(trunk, "attn_pool", None)) is None:
            raise HippocamError(f"watching needs a SigLIP or SigLIP2 checkpoint, and {self._folder} holds another kind")
        return trunk, pool


@contextmanager
def _without_warnings() -> Iterator[None]:
    """open_clip warns that a model built without its weights is random."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)
