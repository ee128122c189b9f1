"""DETR's queries: the chance of each label, and a box."""

from itertools import pairwise
from pathlib import Path

import torch
from torch.nn.utils.fusion import fuse_conv_bn_weights
from transformers import AutoModelForObjectDetection
from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

from ..torch_runtime import load_transformer
from .base import Network, Normaliser


class Detr(Network):
    int8_layers = r"backbone.*(layer|stages\.)\d"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.model, self.normalised = load_transformer(AutoModelForObjectDetection, folder), Normaliser()
        self.facts = {"labels": [label for _, label in sorted(self.model.config.id2label.items())]}
        _fold_norms(self.model)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.model(self.normalised(images))
        return output.logits, output.pred_boxes


@torch.no_grad()
def _fold_norms(model: torch.nn.Module) -> None:
    """A frozen batch norm is a scale and a shift, which the convolution before it can do for nothing."""
    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, torch.nn.Conv2d) and isinstance(norm, DetrFrozenBatchNorm2d):
                mean, variance, scale, shift = map(norm.get_buffer, ("running_mean", "running_var", "weight", "bias"))
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, mean, variance, 1e-5, scale, shift
                )
                setattr(parent, name, torch.nn.Identity())
