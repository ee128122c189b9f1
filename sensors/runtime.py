"""Where and at what precision the models run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .errors import HippocamError

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, device: str = "auto") -> "Runtime":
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

    @property
    def attention(self) -> str:
        """In bfloat16 on a CPU, plain matrix products beat torch's fused attention."""
        return "eager" if self.dtype == torch.bfloat16 else "sdpa"

    def pixels(
        self, images: Sequence[np.ndarray], mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
    ) -> torch.Tensor:
        """RGB images of one size as a normalised (count, 3, height, width) batch."""
        batch = torch.from_numpy(np.stack(images)).to(self.device).permute(0, 3, 1, 2) / 255
        offset, scale = (torch.tensor(values, device=self.device).view(3, 1, 1) for values in (mean, std))
        return ((batch - offset) / scale).to(self.dtype)


def load_transformer(architecture: Any, folder: Path, dtype: torch.dtype = torch.float32, **options: Any) -> Any:
    """A transformers model on the CPU, loaded without its library's reports."""
    with _quiet_transformers():
        return architecture.from_pretrained(folder, dtype=dtype, local_files_only=True, **options).eval()


def unit_vectors(tensor: torch.Tensor) -> np.ndarray:
    return torch.nn.functional.normalize(tensor.float(), dim=-1).cpu().numpy()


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
