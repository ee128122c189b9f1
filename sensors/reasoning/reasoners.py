"""A vision-language model that reads a few pictures and replies in words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from ..errors import HippocamError
from ..runtime.torch_modules import load_transformer
from ..runtime.torch_runtime import TorchRuntime
from .thoughts import THINKING_TOKENS, answer_in, has_thought, open_thought


class Reasoner(Protocol):
    def reply(self, prompt: str, images: Sequence[np.ndarray] = (), longest: int = 40) -> str:
        """The answer without any thoughts before it. `longest` is in tokens, and thoughts get room besides."""
        ...


class LocalReasoner:
    """Any of transformers' image-text-to-text chat models."""

    def __init__(self, folder: Path, runtime: TorchRuntime) -> None:
        self._folder = folder
        self._runtime = runtime.for_language_model(folder)
        self._processor = AutoProcessor.from_pretrained(folder, local_files_only=True)
        if not getattr(self._processor, "chat_template", None) or not hasattr(self._processor, "image_processor"):
            raise HippocamError(f"the reasoner in {folder} needs a chat template and an image processor, and lacks one")
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            # Keyframes are small, and tiles of them would cost seventeen times as much.
            self._processor.image_processor.do_image_splitting = False
        self._opening = open_thought(self._templated([{"type": "text", "text": ""}]))
        model = load_transformer(AutoModelForImageTextToText, folder, dtype=self._runtime.dtype)
        with runtime.turn():
            self.model = model.to(runtime.device)

    def inputs(self, prompt: str, images: Sequence[np.ndarray]) -> Any:
        pictures = [{"type": "image", "image": Image.fromarray(image)} for image in images]
        # Text that spells one of the model's own tokens must stay text.
        content = [*pictures, {"type": "text", "text": prompt.replace("<", "< ")}]
        # Tokenising in the same call adds a start token only if the template has none.
        inputs = self._templated(content, tokenize=True, return_dict=True, return_tensors="pt")
        return inputs.to(self._runtime.device, self._runtime.dtype)

    def reply(self, prompt: str, images: Sequence[np.ndarray] = (), longest: int = 40) -> str:
        said = self._opening or self._generate(prompt, images, longest)
        if has_thought(said):
            said = self._opening + self._generate(prompt, images, longest + THINKING_TOKENS)
        if (answer := answer_in(said)) is None:
            raise HippocamError(f"the reasoner in {self._folder} was still thinking after {THINKING_TOKENS} tokens")
        # The marks of a thought may be special tokens, so those go only now.
        for token in self._processor.tokenizer.added_tokens_decoder.values():
            answer = answer.replace(token.content, "") if token.special else answer
        return answer.strip()

    def _templated(self, content: list[dict[str, Any]], **options: Any) -> Any:
        messages = [{"role": "user", "content": content}]
        return self._processor.apply_chat_template(messages, add_generation_prompt=True, **options)

    @torch.inference_mode()
    def _generate(self, prompt: str, images: Sequence[np.ndarray], longest: int) -> str:
        with self._runtime.turn():
            inputs = self.inputs(prompt, images)
            tokens = self.model.generate(**inputs, max_new_tokens=longest, do_sample=False).cpu()
        return self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :])
