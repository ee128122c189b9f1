"""Depth in metres from one picture, by any of transformers' metric depth models, such as Depth Anything V2's."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModelForDepthEstimation

from ..errors import HippocamError
from ..runtime.torch_modules import load_transformer
from ..runtime.torch_runtime import TorchRuntime


class DepthEstimator:
    def __init__(self, folder: Path, runtime: TorchRuntime) -> None:
        self._runtime = runtime
        try:
            self._processor: Any = AutoImageProcessor.from_pretrained(folder, local_files_only=True)
            model = load_transformer(AutoModelForDepthEstimation, folder)
        except (OSError, ValueError) as error:
            raise HippocamError(f"{folder} is not a depth model: {str(error).splitlines()[0]}") from error
        if getattr(model.config, "depth_estimation_type", "metric") != "metric":
            raise HippocamError(f"the depth model in {folder} gives relative depth; name a metric one")
        with runtime.turn():
            self._model = model.to(runtime.device)

    @torch.inference_mode()
    def depth_m(self, rgb: np.ndarray) -> np.ndarray:
        inputs = self._processor(images=rgb, return_tensors="pt")
        with self._runtime.turn():
            outputs = self._model(**inputs.to(self._runtime.device))
            (found,) = self._processor.post_process_depth_estimation(outputs, target_sizes=[rgb.shape[:2]])
            return found["predicted_depth"].float().cpu().numpy()
