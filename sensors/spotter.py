"""Boxes for anything that has a name, from OWL-ViT or OWLv2. The picture is read without knowing the words."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForZeroShotObjectDetection, AutoTokenizer
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from .boxes import from_centres
from .errors import HippocamError
from .images import resized
from .regions import Spots
from .runtime import Runtime, load_transformer, unit_vectors


class OwlSpotter:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self._runtime = runtime
        self._folder = folder
        self._model = load_transformer(
            AutoModelForZeroShotObjectDetection, folder, attn_implementation=runtime.attention
        )
        if self._model.config.model_type not in ("owlvit", "owlv2"):
            raise HippocamError(f"the spotter must be an OWL-ViT or OWLv2 checkpoint, and {folder} holds another kind")
        self._towers = getattr(self._model, self._model.config.model_type)
        self._towers.vision_model.to(runtime.device, runtime.dtype)

    @torch.inference_mode()
    def spot(self, rgb: np.ndarray) -> Spots:
        """These models learned from pictures padded to a square. Leaving the padding out halves the work."""
        model, config = self._model, self._model.config.vision_config
        side, patch_px = config.image_size // config.patch_size, config.patch_size
        rows, columns = (min(max(round(length / patch_px), 1), side) for length in rgb.shape[:2])
        cells = torch.arange(side * side).view(side, side)[:rows, :columns].flatten()
        tokens = self._tokens(resized(rgb, columns * patch_px, rows * patch_px), cells)
        features = model.layer_norm(tokens[1:] * tokens[:1])

        boxes = from_centres(torch.sigmoid(model.box_head(features) + model.box_bias[cells]).numpy())
        boxes = (boxes * side / np.tile([columns, rows], 2)).clip(0, 1) * np.tile(rgb.shape[1::-1], 2)
        head = model.class_head
        traits = torch.hstack([torch.nn.functional.normalize(head.dense0(features)), head.logit_shift(features)])
        return Spots(boxes.astype(np.float32), (traits * (head.elu(head.logit_scale(features)) + 1)).half().numpy())

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Vectors whose product with a spot's traits is the log odds that the text describes it."""
        longest = self._model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(list(texts), padding=True, truncation=True, max_length=longest, return_tensors="pt")
        vectors = unit_vectors(self._towers.text_projection(self._towers.text_model(**tokens).pooler_output))
        return np.column_stack([vectors, np.ones(len(vectors), np.float32)])

    def _tokens(self, rgb: np.ndarray, cells: torch.Tensor) -> torch.Tensor:
        tower = self._towers.vision_model
        patches = tower.embeddings.patch_embedding(self._runtime.pixels([rgb], OPENAI_CLIP_MEAN, OPENAI_CLIP_STD))
        tokens = torch.vstack([tower.embeddings.class_embedding, patches[0].flatten(1).T])
        tokens += tower.embeddings.position_embedding.weight[[0, *(cells + 1).tolist()]]
        encoded = tower.encoder(inputs_embeds=tower.pre_layernorm(tokens[None]))[0]
        return tower.post_layernorm(encoded)[0].float().cpu()

    @cached_property
    def _tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(self._folder, local_files_only=True)
