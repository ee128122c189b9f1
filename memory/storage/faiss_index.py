"""FAISS, loaded and called so that it can share a process with torch. Nothing else imports it.

On a Mac each of the two bundles its own OpenMP runtime, and the one that is loaded second crashes when it starts
threads (pytorch/pytorch#149201). So torch comes first there, and FAISS keeps to the calling thread.
"""

import os
import sys
from typing import Any

import numpy as np

IS_MAC = sys.platform == "darwin"

if IS_MAC:
    # Without this, the second runtime ends the process as soon as it finds the first.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    import torch  # noqa: F401

import faiss  # noqa: E402


class FaissIndex:
    """An exact search by inner product. Rows are numbered in the order that they were added."""

    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def flat(cls, width: int) -> "FaissIndex":
        """On the GPU if FAISS was built for CUDA or ROCm."""
        index = faiss.IndexFlatIP(width)
        # A Mac's build reports a Metal GPU, whose indexes can't give their vectors back. It has no GpuIndexFlat.
        is_for_gpu = hasattr(faiss, "GpuIndexFlat") and faiss.get_num_gpus()
        return cls(faiss.index_cpu_to_all_gpus(index, ngpu=1) if is_for_gpu else index)

    @classmethod
    def half_precision(cls, width: int) -> "FaissIndex":
        return cls(faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT))

    def add(self, vectors: np.ndarray) -> None:
        self._on_this_thread().add(vectors)

    def search(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the highest products and their rows."""
        return self._on_this_thread().search(queries, count)

    def reconstruct_batch(self, rows: np.ndarray | list[int]) -> np.ndarray:
        return self._on_this_thread().reconstruct_batch(rows)

    def _on_this_thread(self) -> Any:
        if IS_MAC:
            # OpenMP keeps this number for each calling thread, so setting it once would not do.
            faiss.omp_set_num_threads(1)
        return self._index
