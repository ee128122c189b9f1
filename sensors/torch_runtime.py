"""torch's device and precision: for the networks on a GPU, and for the reasoner anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .batching import Batcher
from .errors import HippocamError
from .runtime import Blueprint, Runner, Runtime, build_network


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
        network = build_network(blueprint.name, blueprint.checkpoint.folder).to(self.device, self.dtype)

        @torch.inference_mode()
        def run(batch: np.ndarray) -> list[np.ndarray]:
            return [output.float().cpu().numpy() for output in network(torch.from_numpy(batch).to(self.device))]

        return Runner(Batcher(run), network.facts)


def load_transformer(architecture: Any, folder: Path, dtype: torch.dtype = torch.float32, **options: Any) -> Any:
    """A transformers model on the CPU, loaded without its library's reports."""
    with _quiet_transformers():
        return architecture.from_pretrained(folder, dtype=dtype, local_files_only=True, **options).eval()


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
