"""torch's device and precision: for the networks on a GPU, and for the reasoner anywhere."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock

import numpy as np
import torch

from ..errors import HippocamError
from .base import Blueprint, Runner, Runtime
from .batching import Batcher
from .torch_modules import NetworkModule

# torch's Metal backend has one stream for the whole process, which is not safe from several threads.
_metal = RLock()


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

    def for_language_model(self, folder: Path) -> "TorchRuntime":
        """Where this is float16, the precision that the checkpoint was saved in: Gemma 3, for one, overflows it."""
        if self.dtype != torch.float16:
            return self
        from transformers import AutoConfig

        config = AutoConfig.from_pretrained(folder, local_files_only=True)
        saved = config.dtype or config.get_text_config().dtype
        with torch.cuda.device(self.device):
            has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        is_native = saved == torch.float16 or (saved == torch.bfloat16 and has_bfloat16)
        return replace(self, dtype=saved if is_native else torch.float32)

    def turn(self) -> AbstractContextManager[object]:
        """Hold this for as long as any tensor is made, used or read on the device."""
        return _metal if self.device.type == "mps" else nullcontext()

    def load(self, blueprint: Blueprint) -> Runner:
        network = blueprint.build(blueprint.checkpoint.folder)
        with self.turn():
            module = NetworkModule(network).to(self.device, self.dtype)

        @torch.inference_mode()
        def run(batch: np.ndarray) -> list[np.ndarray]:
            with self.turn():
                return [output.float().cpu().numpy() for output in module(torch.from_numpy(batch).to(self.device))]

        return Runner(Batcher(run), network.facts)
