"""The text towers. Each hands over its tokenizer whole, so that using one needs neither torch nor transformers."""

import re
import string
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from tokenizers import Regex, normalizers
from transformers import AutoTokenizer

from .base import Network
from .owl import load_owl
from .siglip import load_siglip

# SigLIP learned from text in lower case, without punctuation.
CANONICAL = [
    normalizers.Replace("_", " "),
    normalizers.Replace(Regex(f"[{re.escape(string.punctuation)}‘’“”]"), ""),  # noqa: RUF001
    normalizers.Lowercase(),
    normalizers.Replace(Regex(r"\s+"), " "),
    normalizers.Strip(),
]


class Texts(Network):
    """`forward` takes (count, length) token ids."""

    free_axes = ()
    int8_layers = "token_embedding"

    def adopt(self, tokenizer: Any, length: int, cleaning: list[Any]) -> None:
        own = tokenizer.backend_tokenizer
        own.normalizer = normalizers.Sequence([*cleaning, *filter(None, [own.normalizer])])
        own.enable_truncation(length)
        own.enable_padding(length=length, pad_id=tokenizer.pad_token_id, pad_token=tokenizer.pad_token)
        self.facts = {"tokenizer": own.to_str(), "length": length}

    def example(self) -> np.ndarray:
        return np.ones((1, self.facts["length"]), np.int64)


class SiglipTexts(Texts):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.tower = load_siglip(folder).text
        tokenizer: Any = open_clip.get_tokenizer(f"local-dir:{folder}")
        self.adopt(tokenizer.tokenizer, tokenizer.context_length, CANONICAL)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.tower(ids),)


class OwlTexts(Texts):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        model, towers = load_owl(folder)
        self.tower, self.projection = towers.text_model, towers.text_projection
        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        self.adopt(tokenizer, model.config.text_config.max_position_embeddings, [])

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        """The tower is causal and reads its last real token, so the padding needs no mask."""
        return (self.projection(self.tower(input_ids=ids).pooler_output),)
