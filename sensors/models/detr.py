"""DETR, which knows 80 kinds of thing. It parts a crowd of chairs better than the open-vocabulary detector does."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from ..data.boxes import area, distinct, from_centres
from ..runtime.base import Network
from .protocols import LabelledBoxes, Model, is_large_enough

CONFIDENT = 0.6
MOST_DETECTIONS = 24


def detr_network(folder: Path) -> Network:
    from transformers import AutoModelForObjectDetection

    from ..runtime.torch_modules import Normaliser, load_transformer

    model, normalised = load_transformer(AutoModelForObjectDetection, folder), Normaliser()
    _fold_norms(model.requires_grad_(False))

    def forward(images: Any) -> tuple[Any, Any]:
        """For each query, the logits of each label, and a box."""
        output = model(normalised(images))
        return output.logits, output.pred_boxes

    return Network(
        {"model": model, "normalised": normalised},
        forward,
        example=np.zeros((1, 448, 672, 3), np.uint8),
        facts={"labels": [label for _, label in sorted(model.config.id2label.items())]},
        free_axes=(1, 2),
        int8_layers=r"backbone.*(layer|stages\.)\d",
    )


def _fold_norms(model: Any) -> None:
    """A frozen batch norm is a scale and a shift, which the convolution before it can do for nothing."""
    from torch.nn import Conv2d, Identity
    from torch.nn.utils.fusion import fuse_conv_bn_weights
    from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, Conv2d) and isinstance(norm, DetrFrozenBatchNorm2d):
                mean, variance, scale, shift = map(norm.get_buffer, ("running_mean", "running_var", "weight", "bias"))
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, mean, variance, 1e-5, scale, shift
                )
                setattr(parent, name, Identity())


class Detr(Model):
    model_types = ("detr",)
    networks = (detr_network,)

    def detect(self, rgb: np.ndarray) -> LabelledBoxes:
        detr = self.runner(detr_network)
        logits, centred = detr.run(rgb[None])
        chances = softmax(logits[0], axis=1)[:, :-1]
        boxes = from_centres(centred[0]).clip(0, 1) * np.tile(rgb.shape[1::-1], 2).astype(np.float32)
        scores = chances.sum(1)
        kept = distinct(boxes, scores * is_large_enough(boxes), CONFIDENT, 0.6)
        # A shelf of books must not crowd out the furniture.
        kept = sorted(kept, key=lambda query: -scores[query] * area(boxes[query]) ** 0.2)[:MOST_DETECTIONS]
        labels = [detr.facts["labels"][index] for index in chances[kept].argmax(1).tolist()]
        return LabelledBoxes(boxes[kept], scores[kept], np.array(labels, str))
