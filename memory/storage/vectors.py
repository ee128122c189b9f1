"""Unit vectors of one kind, kept in the store and searched with FAISS."""

from typing import Any

import numpy as np

from .faiss_index import FaissIndex
from .store import Store


class VectorIndex:
    """An exact index, on the GPU when FAISS was built for one. Vectors are rounded to half precision, as stored."""

    def __init__(self, store: Store, kind: str) -> None:
        self._store = store
        self._kind = kind
        self._rows: dict[int, int] = {}
        self._ids: list[int] = []
        self._index: Any = None
        self.update()

    def update(self) -> None:
        """Take in the vectors of higher ids that have been stored since."""
        for owner_id, vector in self._store.vectors(self._kind, after=max(self._ids, default=0)):
            self._insert(owner_id, vector)

    def vectors_of(self, owner_ids: list[int]) -> np.ndarray:
        return self._index.reconstruct_batch([self._rows[owner_id] for owner_id in owner_ids])

    def finds(self, owner_id: int) -> bool:
        """Whether it has the vector, or can take it in from the store."""
        if owner_id not in self and self._store.has_vector(self._kind, owner_id):
            self._insert(owner_id, self._store.vector(self._kind, owner_id))
        return owner_id in self

    def __contains__(self, owner_id: int) -> bool:
        return owner_id in self._rows

    def __getitem__(self, owner_id: int) -> np.ndarray:
        return self.vectors_of([owner_id])[0]

    def add(self, owner_id: int, vector: np.ndarray) -> None:
        """Only the memory's writer stores the vector. For a reader it lasts as long as this index."""
        rounded = vector.astype(np.float16)
        self._store.add_vector(self._kind, owner_id, rounded)
        self._insert(owner_id, rounded)

    def search(self, vector: np.ndarray, count: int) -> list[tuple[int, float]]:
        """The ids of the nearest vectors with their cosines, nearest first."""
        if not self._ids:
            return []
        cosines, rows = self._index.search(vector[None].astype(np.float32), min(count, len(self._ids)))
        return [(self._ids[row], cosine) for row, cosine in zip(rows[0].tolist(), cosines[0].tolist())]

    def _insert(self, owner_id: int, vector: np.ndarray) -> None:
        if self._index is None:
            self._index = FaissIndex.flat(len(vector), self._store.device)
        self._index.add(vector[None].astype(np.float32))
        self._rows[owner_id] = len(self._ids)
        self._ids.append(owner_id)
