"""Sentences as vectors, which find a caption from a question in other words."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ..runtime.base import Blueprint, Network, Runner, core_count, unit_vectors
from ..runtime.checkpoints import Checkpoint
from ..runtime.selection import choose_runtime

# The length that the model was trained on.
MOST_TOKENS = 128


def sentence_network(folder: Path) -> Network:
    from transformers import AutoModel, AutoTokenizer

    from ..runtime.torch_modules import load_transformer

    model = load_transformer(AutoModel, folder)
    tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True).backend_tokenizer
    tokenizer.enable_truncation(MOST_TOKENS)
    tokenizer.no_padding()

    def forward(ids: Any) -> tuple[Any]:
        """The sentences are of one length, so nothing needs a mask."""
        return (model.encoder(model.embeddings(ids))[0].mean(1),)

    example, facts = np.ones((2, 8), np.int64), {"tokenizer": tokenizer.to_str()}
    return Network({"model": model}, forward, example, facts, free_axes=(0, 1))


class SentenceEncoder:
    """It is small, and runs compiled on the CPU, so that a question needn't wait seconds for torch to be imported."""

    def __init__(self, folder: Path) -> None:
        self.checkpoint = Checkpoint(str(folder), folder.name, folder)

    def embed(self, sentences: Sequence[str]) -> np.ndarray:
        """(count, width) unit vectors."""
        batches = defaultdict[int, dict[int, list[int]]](dict)
        for row, ids in enumerate(self._tokenizer.encode(sentence).ids for sentence in sentences):
            batches[len(ids)][row] = ids
        with ThreadPoolExecutor(core_count()) as pool:
            outputs = pool.map(self._runner.run, (np.array([*own.values()], np.int64) for own in batches.values()))
            vectors = np.concatenate([output[0] for output in outputs])
        return unit_vectors(vectors[np.argsort([row for own in batches.values() for row in own])])

    @cached_property
    def _runner(self) -> Runner:
        return choose_runtime("cpu").load(Blueprint(sentence_network, self.checkpoint))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(self._runner.facts["tokenizer"])
