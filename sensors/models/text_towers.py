"""What text towers share. Each hands over its tokenizer whole, so using one needs neither torch nor transformers."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer, normalizers

from ..runtime.base import Network, Runner, unit_vectors


def text_network(
    parts: Mapping[str, Any], encode: Callable[[Any], Any], tokenizer: Any, length: int, cleaning: Sequence[Any] = ()
) -> Network:
    """`encode` takes (count, length) token ids."""
    own = tokenizer.backend_tokenizer
    own.normalizer = normalizers.Sequence([*cleaning, *filter(None, [own.normalizer])])
    own.enable_truncation(length)
    own.enable_padding(length=length, pad_id=tokenizer.pad_token_id, pad_token=tokenizer.pad_token)
    example, facts = np.ones((1, length), np.int64), {"tokenizer": own.to_str()}
    return Network(parts, lambda ids: (encode(ids),), example, facts, int8_layers="token_embedding")


def encode_text(tower: Runner, text: str) -> np.ndarray:
    """A unit vector."""
    ids = _tokenizer(tower.facts["tokenizer"]).encode(text).ids
    return unit_vectors(tower.run(np.array([ids], np.int64))[0][0])


_tokenizer = cache(Tokenizer.from_str)
