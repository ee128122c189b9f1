"""A vision-language model that reads a few pictures and replies in words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from ..runtime.torch_modules import load_transformer
from ..runtime.torch_runtime import TorchRuntime


class Reasoner(Protocol):
    def reply(self, prompt: str, images: Sequence[np.ndarray] = (), longest: int = 40) -> str:
        """`longest` is in tokens."""
        ...


class LocalReasoner:
    """Any of transformers' image-text-to-text chat models."""

    def __init__(self, folder: Path, runtime: TorchRuntime) -> None:
        self._runtime = runtime
        self._processor = AutoProcessor.from_pretrained(folder, local_files_only=True)
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            # Keyframes are small, and tiles of them would cost seventeen times as much.
            self._processor.image_processor.do_image_splitting = False
        model = load_transformer(AutoModelForImageTextToText, folder, dtype=runtime.dtype)
        with runtime.turn():
            self.model = model.to(runtime.device)

    def inputs(self, prompt: str, images: Sequence[np.ndarray]) -> Any:
        # Text that spells one of the model's own tokens must stay text.
        content = [*({"type": "image"} for _ in images), {"type": "text", "text": prompt.replace("<", "< ")}]
        text = self._processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        inputs = self._processor(text=text, images=list(images) or None, return_tensors="pt")
        return inputs.to(self._runtime.device, self._runtime.dtype)

    @torch.inference_mode()
    def reply(self, prompt: str, images: Sequence[np.ndarray] = (), longest: int = 40) -> str:
        with self._runtime.turn():
            inputs = self.inputs(prompt, images)
            tokens = self.model.generate(**inputs, max_new_tokens=longest, do_sample=False).cpu()
        return self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip()
