"""Images and words in one vector space, from any open_clip checkpoint. The default is SigLIP2."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from safetensors.torch import load_file

from .images import resized
from .runtime import Runtime, unit_vectors

BATCH = 16


class OpenClipEncoder:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self._runtime = runtime
        self._folder = folder
        # Built without storage and then pointed at the file, which skips seconds of random initialisation.
        with torch.device("meta"):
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
        config = self._model.visual.preprocess_cfg
        height, width = np.broadcast_to(config["size"], 2).tolist()
        squares = [resized(image, width, height) for image in images]
        batches = (squares[start : start + BATCH] for start in range(0, len(squares), BATCH))
        pixels = (self._runtime.pixels(batch, config["mean"], config["std"]) for batch in batches)
        return unit_vectors(torch.cat([self._model.encode_image(batch) for batch in pixels]))

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(count, width) unit vectors. Text stays on the CPU in full precision, where its large table stays on disk."""
        batches = self._tokenizer(list(texts)).split(BATCH)
        return unit_vectors(torch.cat([self._model.encode_text(batch) for batch in batches]))

    @cached_property
    def _tokenizer(self) -> Any:
        return open_clip.get_tokenizer(f"local-dir:{self._folder}")
