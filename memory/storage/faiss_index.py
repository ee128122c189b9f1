"""FAISS, loaded and called so that it can share a process with torch. Nothing else imports it.

On a Mac each of the two bundles its own OpenMP runtime, and the one that is loaded second crashes when it starts
threads (pytorch/pytorch#149201). So torch comes first there, and FAISS keeps to the calling thread.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import RLock
from typing import Any

import numpy as np

from ...sensors.errors import HippocamError

IS_MAC = sys.platform == "darwin"

if IS_MAC:
    # Without this, the second runtime ends the process as soon as it finds the first.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    import torch  # noqa: F401

import faiss  # noqa: E402

# FAISS would set aside up to 1.5 GiB. One query needs far less, and it allocates more whenever it has to.
GPU_SCRATCH_BYTES = 64 * 2**20

# The indexes that share GPU resources may be made, used and freed by only one thread at a time.
_gpu_turn = RLock()


@cache
def _gpu_resources() -> Any:
    """One set for the process. It takes memory only on the GPUs that are used."""
    resources = faiss.StandardGpuResources()
    resources.setTempMemory(GPU_SCRATCH_BYTES)
    return resources


def _gpu_of(device: str) -> int | None:
    chosen = re.fullmatch(r"auto|cuda(?::(\d+))?", device)
    # A Mac's build reports a Metal GPU, whose indexes can't give their vectors back. It has no GpuIndexFlat.
    if not (chosen and hasattr(faiss, "GpuIndexFlat") and (count := faiss.get_num_gpus())):
        return None
    if (gpu := int(chosen[1] or 0)) >= count:
        raise HippocamError(f"can't use the device {device!r}: the last GPU that FAISS finds is cuda:{count - 1}")
    return gpu


class FaissIndex:
    """An exact search by inner product. Rows are numbered in the order that they were added."""

    def __init__(self, index: Any, turn: AbstractContextManager[object] | None = None) -> None:
        self._index = index
        self._turn = turn or nullcontext()

    def __del__(self) -> None:
        with self._turn:
            del self._index

    @classmethod
    def flat(cls, width: int, device: str = "auto") -> "FaissIndex":
        """On the device, as torch names it, if that is a GPU and FAISS was built for CUDA or ROCm."""
        index = faiss.IndexFlatIP(width)
        if (gpu := _gpu_of(device)) is None:
            return cls(index)
        with _gpu_turn:
            return cls(faiss.index_cpu_to_gpu(_gpu_resources(), gpu, index), _gpu_turn)

    @classmethod
    def half_precision(cls, width: int) -> "FaissIndex":
        return cls(faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT))

    def add(self, vectors: np.ndarray) -> None:
        with self._in_use():
            self._index.add(vectors)

    def search(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the highest products and their rows."""
        with self._in_use():
            return self._index.search(queries, count)

    def reconstruct_batch(self, rows: np.ndarray | list[int]) -> np.ndarray:
        with self._in_use():
            return self._index.reconstruct_batch(rows)

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        if IS_MAC:
            # OpenMP keeps this number for each calling thread, so setting it once would not do.
            faiss.omp_set_num_threads(1)
        with self._turn:
            yield
