"""Boxes for the 80 kinds of thing that DETR knows. It parts a crowd of chairs better than the spotter does."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.fusion import fuse_conv_bn_weights
from transformers import AutoModelForObjectDetection
from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

from .boxes import area, distinct, from_centres
from .regions import Detections, is_large_enough
from .runtime import Runtime, load_transformer

CONFIDENT = 0.6
MOST_DETECTIONS = 24


class DetrDetector:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self._runtime = runtime
        self._model = load_transformer(AutoModelForObjectDetection, folder)
        _fold_norms(self._model)
        self._model.to(runtime.device, runtime.dtype, memory_format=torch.channels_last)

    @torch.inference_mode()
    def detect(self, rgb: np.ndarray) -> Detections:
        output = self._model(self._runtime.pixels([rgb]))
        chances = output.logits[0].float().softmax(-1).cpu().numpy()[:, :-1]
        corners = from_centres(output.pred_boxes[0].float().cpu().numpy()).clip(0, 1)
        boxes, scores = corners * np.tile(rgb.shape[1::-1], 2).astype(np.float32), chances.sum(1)
        kept = distinct(boxes, scores * is_large_enough(boxes), CONFIDENT, 0.6)
        # A shelf of books must not crowd out the furniture.
        kept = sorted(kept, key=lambda query: -scores[query] * area(boxes[query]) ** 0.2)[:MOST_DETECTIONS]
        labels = [self._model.config.id2label[index] for index in chances[kept].argmax(1).tolist()]
        return Detections(boxes[kept], scores[kept], np.array(labels, str))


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
