"""OWL-ViT and OWLv2, taken apart so that a picture is read without knowing the words."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForZeroShotObjectDetection
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from ..errors import HippocamError
from ..torch_runtime import load_transformer
from .base import Network, Normaliser


class OwlPictures(Network):
    """These models learned from pictures padded to a square. Leaving the padding out halves the work."""

    int8_layers = r"encoder\.layers"
    # Together with int8, it takes a quarter off the log odds.
    bears_bf16 = False

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        model, towers = load_owl(folder)
        self.tower, self.normalised = towers.vision_model, Normaliser(OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)
        self.norm, self.box_head, self.class_head = model.layer_norm, model.box_head, model.class_head
        config = model.config.vision_config
        self.side = config.image_size // config.patch_size
        self.box_bias = torch.nn.Parameter(model.box_bias)
        self.facts = {"patch_px": config.patch_size, "side": self.side}

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For each patch, a box in shares of the square, and its traits."""
        tower, head = self.tower, self.class_head
        patches = tower.embeddings.patch_embedding(self.normalised(images))
        positions = tower.embeddings.position_embedding.weight
        first = (tower.embeddings.class_embedding + positions[0]).expand(patches.shape[0], 1, -1)
        tokens = torch.cat([first, patches.flatten(2).transpose(1, 2) + self._under(patches, positions[1:])], 1)
        tokens = tower.post_layernorm(tower.encoder(inputs_embeds=tower.pre_layernorm(tokens))[0])
        features = self.norm(tokens[:, 1:] * tokens[:, :1])
        traits = torch.cat([torch.nn.functional.normalize(head.dense0(features), dim=2), head.logit_shift(features)], 2)
        boxes = torch.sigmoid(self.box_head(features) + self._under(patches, self.box_bias))
        return boxes, traits * (head.elu(head.logit_scale(features)) + 1)

    def example(self) -> np.ndarray:
        return np.zeros((1, 3 * self.facts["patch_px"], 4 * self.facts["patch_px"], 3), np.uint8)

    def _under(self, patches: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
        """The rows of a table over the whole square that the patches cover."""
        return table.unflatten(0, (self.side, self.side))[: patches.shape[2], : patches.shape[3]].flatten(0, 1)


def load_owl(folder: Path) -> tuple[Any, Any]:
    model = load_transformer(AutoModelForZeroShotObjectDetection, folder)
    if model.config.model_type not in ("owlvit", "owlv2"):
        raise HippocamError(f"the spotter must be an OWL-ViT or OWLv2 checkpoint, and {folder} holds another kind")
    return model, getattr(model, model.config.model_type)
