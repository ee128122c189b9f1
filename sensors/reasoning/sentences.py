"""Sentences as vectors, which find a caption from a question in other words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from ..runtime.base import unit_vectors
from ..runtime.torch_modules import load_transformer

BATCH = 64


class SentenceEncoder:
    def __init__(self, folder: Path) -> None:
        self._model = load_transformer(AutoModel, folder)
        self._tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        self._known: dict[str, np.ndarray] = {}

    @torch.inference_mode()
    def embed(self, sentences: Sequence[str]) -> np.ndarray:
        """(count, width) unit vectors."""
        missing = sorted(set(sentences) - self._known.keys(), key=len)
        for batch in (missing[start : start + BATCH] for start in range(0, len(missing), BATCH)):
            tokens = self._tokenizer(batch, padding=True, truncation=True, max_length=128, return_tensors="pt")
            states = self._model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
            self._known |= dict(zip(batch, unit_vectors(states.sum(1).numpy())))
        return np.array([self._known[sentence] for sentence in sentences])
