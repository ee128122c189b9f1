"""Cambrian-S's long-term memory of frames: compressed when dull, consolidated under a budget, retrieved by layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch.nn.functional import cosine_similarity


@dataclass(frozen=True, eq=False)
class Entry:
    memory: torch.Tensor
    """One frame's keys and values: (layers, 2, heads, tokens, head width)."""
    surprise: float

    @cached_property
    def mean_keys(self) -> torch.Tensor:
        return self.memory[:, 0].float().mean(2)


def consolidated(entries: Sequence[Entry], budget: int, threshold: float, merge: bool) -> list[Entry]:
    """Over the budget of tokens, drop the least surprising frames. `merge` first averages surprising neighbours."""
    kept = list(entries)
    while sum(entry.memory.shape[-2] for entry in kept) > budget:
        merged = _merged(kept, threshold) if merge else kept
        if len(merged) == len(kept):
            merged.remove(min(merged, key=lambda entry: entry.surprise))
        kept = merged
    return kept


def _merged(entries: list[Entry], threshold: float) -> list[Entry]:
    merged, is_fresh = [], False
    for entry in entries:
        last = merged[-1] if is_fresh else None
        is_fresh = not (
            last and min(last.surprise, entry.surprise) >= threshold and last.memory.shape == entry.memory.shape
        )
        if last and not is_fresh:
            merged[-1] = Entry((last.memory + entry.memory) / 2, (last.surprise + entry.surprise) / 2)
        else:
            merged.append(entry)
    return merged


def retrieve(entries: Sequence[Entry], layer: int, queries: torch.Tensor, count: int) -> list[torch.Tensor]:
    """One layer's keys and values of the frames whose mean key is nearest the mean query, in time order."""
    if not entries:
        return []
    keys = torch.stack([entry.mean_keys[layer] for entry in entries])
    keys = keys.repeat_interleave(len(queries) // keys.shape[1], 1).flatten(1)
    nearest = cosine_similarity(keys, queries.float().mean(1).flatten()[None]).topk(min(count, len(entries))).indices
    return [entries[index].memory[layer] for index in sorted(nearest.tolist())]
