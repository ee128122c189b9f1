"""Boxes for one noun, from any of transformers' zero-shot detectors, such as OWLv2 or Grounding DINO."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from ..models.protocols import LEAST_CHANCE
from ..runtime.torch_modules import load_transformer
from ..runtime.torch_runtime import TorchRuntime


class ZeroShotFinder:
    def __init__(self, folder: Path, runtime: TorchRuntime) -> None:
        self._runtime = runtime
        self._processor = AutoProcessor.from_pretrained(folder, local_files_only=True)
        model = load_transformer(AutoModelForZeroShotObjectDetection, folder)
        with runtime.turn():
            self._model = model.to(runtime.device)

    @torch.inference_mode()
    def find(self, rgb: np.ndarray, noun: str) -> tuple[np.ndarray, np.ndarray]:
        """(count, 4) boxes in pixels, and the chance that each holds the noun."""
        is_owl = self._model.config.model_type.startswith("owl")
        text = f"a photo of a {noun}." if is_owl else f"{noun}."
        inputs = self._processor(images=rgb, text=[text], truncation=True, return_tensors="pt")
        with self._runtime.turn():
            (found,) = self._processor.post_process_grounded_object_detection(
                self._model(**inputs.to(self._runtime.device)), threshold=LEAST_CHANCE, target_sizes=[rgb.shape[:2]]
            )
            boxes, chances = found["boxes"].cpu().numpy(), found["scores"].cpu().numpy()
        return boxes.clip(0, np.tile(rgb.shape[1::-1], 2)), chances
