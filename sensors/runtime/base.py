"""What a network is, and what runs it. Nothing here imports torch, which takes seconds."""

import inspect
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..cache import digest
from .checkpoints import Checkpoint


@dataclass(frozen=True)
class Network:
    """A model's logic in torch. A GPU runs it as it is, and a CPU runs it compiled."""

    parts: Mapping[str, Any]
    """Every torch module that `forward` uses."""
    forward: Callable[[Any], tuple[Any, ...]]
    """Takes one batch, for most networks of (count, height, width, 3) uint8 images."""
    example: np.ndarray
    facts: dict[str, Any] = field(default_factory=dict)
    """What the caller must know of the checkpoint, as JSON values."""
    free_axes: tuple[int, ...] = ()
    """Those of the batch that vary on a CPU, where pictures come one at a time."""
    int8_layers: str | None = None
    """A pattern for the names of the layers that keep their accuracy in 8 bits."""
    bears_bf16: bool = True


# A function at the top of its module, so that another process can find it. It takes the checkpoint's folder.
Build = Callable[[Path], Network]


@dataclass(frozen=True)
class Blueprint:
    """A network of one checkpoint."""

    build: Build
    checkpoint: Checkpoint


@dataclass(frozen=True)
class Runner:
    """A network, loaded. Any number of threads may run it at once."""

    run: Callable[[np.ndarray], list[np.ndarray]]
    """From one batch to its outputs, in float32."""
    facts: dict[str, Any]


class Runtime(ABC):
    name: str
    """It differs wherever the outputs may."""

    @abstractmethod
    def load(self, blueprint: Blueprint) -> Runner: ...

    def prepare(self, blueprints: Sequence[Blueprint]) -> None:  # noqa: B027
        """Do together whatever loading these for the first time needs."""


@cache
def code_digest(defined: Callable[..., object]) -> str:
    """Of the file that defines a network or a model, and of the code that every network goes through."""
    shared = (Path(__file__).with_name(name) for name in ("compiling.py", "torch_modules.py"))
    return digest(*(path.read_bytes() for path in (Path(inspect.getfile(defined)), *shared)))


def core_count() -> int:
    """Those that this process may use. Ray and Slurm say how many in OMP_NUM_THREADS."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
