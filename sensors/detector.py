"""Candidate boxes from DETR."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForObjectDetection

from .regions import Detections
from .runtime import Runtime


class DetrDetector:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self._runtime = runtime
        self._model = runtime.load_transformer(AutoModelForObjectDetection, folder)
        self._model.to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def detect(self, rgb: np.ndarray) -> Detections:
        output = self._model(self._runtime.pixels([rgb]))
        chances = output.logits[0].float().softmax(-1).cpu().numpy()[:, :-1]
        centres, sizes = np.hsplit(output.pred_boxes[0].float().cpu().numpy(), 2)
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        labels = np.array([self._model.config.id2label[index] for index in chances.argmax(1).tolist()])
        return Detections(corners * np.tile(rgb.shape[1::-1], 2).astype(np.float32), chances.sum(1), labels)
