"""torch's device and precision: for the networks on a GPU, and for the reasoner anywhere."""

from dataclasses import dataclass

import numpy as np
import torch

from ..errors import HippocamError
from .base import Blueprint, Runner, Runtime
from .batching import Batcher
from .torch_modules import NetworkModule


@dataclass
class TorchRuntime(Runtime):
    device: torch.device
    dtype: torch.dtype

    def __post_init__(self) -> None:
        self.name = f"{self.device} {self.dtype}"

    @classmethod
    def choose(cls, device: str = "auto") -> "TorchRuntime":
        """A GPU if there is one, and half precision wherever the hardware computes it natively."""
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        try:
            chosen = torch.empty(0, device=device).device
        except (RuntimeError, AssertionError) as error:
            raise HippocamError(f"can't use the device {device!r}: {str(error).splitlines()[0]}") from error
        if chosen.type == "cpu":
            return cls(chosen, torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32)
        return cls(chosen, torch.float16 if chosen.type == "cuda" else torch.float32)

    def load(self, blueprint: Blueprint) -> Runner:
        network = blueprint.build(blueprint.checkpoint.folder)
        module = NetworkModule(network).to(self.device, self.dtype)

        @torch.inference_mode()
        def run(batch: np.ndarray) -> list[np.ndarray]:
            return [output.float().cpu().numpy() for output in module(torch.from_numpy(batch).to(self.device))]

        return Runner(Batcher(run), network.facts)
