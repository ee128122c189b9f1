"""Every detection in FAISS, so that an object can be found by its name though it showed for one frame."""

from typing import Any

import numpy as np

from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.proposals import joint_embeddings_of, odds_of
from .faiss_index import FaissIndex
from .store import Store

BATCH = 4000
ROW = np.dtype([
    ("id", int), ("keyframe_id", int), ("box", np.float32, 4), ("score", np.float32), ("word", int), ("label", "U32"),
])  # fmt: skip


class DetectionIndex:
    """`table` has a row for each detection, with its likeliest word. It follows the store as that grows."""

    def __init__(self, store: Store, lexicon: Lexicon) -> None:
        self.table = np.empty(0, ROW)
        self._store = store
        self._lexicon = lexicon
        self._width = lexicon.vectors.shape[1] + lexicon.queries.shape[1]
        self._index = FaissIndex.half_precision(self._width + 1)
        self._by_keyframe = np.empty(0, int)

    def update(self) -> None:
        parts = [self.table]
        while new := self._store.detections_after(int(parts[-1]["id"].max(initial=0)), BATCH):
            odds = odds_of(new, self._lexicon)
            rows = [(one.id, one.keyframe_id, one.box, one.score, 0, one.label or "") for one in new]
            parts.append(np.array(rows, ROW))
            parts[-1]["word"] = odds.argmax(1)
            # With the best word's odds taken off, a product says how far another word falls short of it.
            vectors = np.column_stack([joint_embeddings_of(new), -odds.max(1)])
            self._index.add(vectors.astype(np.float32))
        if len(parts) > 1:
            self.table = np.concatenate(parts)
            self._by_keyframe = np.argsort(self.table["keyframe_id"], kind="stable")

    def search(self, words: np.ndarray, shortfall: float, most: int) -> np.ndarray:
        """The rows that one of these words fits within `shortfall` of their best word, in log odds."""
        if not len(self.table):
            return np.empty(0, int)
        queries = np.column_stack([words, np.ones(len(words))]).astype(np.float32)
        leads, rows = self._index.search(queries, min(most, len(self.table)))
        return np.unique(rows[leads > -shortfall])

    def joint_embeddings(self, rows: np.ndarray) -> np.ndarray:
        return self._index.reconstruct_batch(rows)[:, :-1] if len(rows) else np.empty((0, self._width), np.float32)

    def rows_of(self, keyframe_ids: Any) -> np.ndarray:
        ordered = self.table["keyframe_id"][self._by_keyframe]
        spans = zip(np.searchsorted(ordered, keyframe_ids), np.searchsorted(ordered, keyframe_ids, "right"))
        return np.concatenate([self._by_keyframe[:0], *(self._by_keyframe[start:end] for start, end in spans)])
