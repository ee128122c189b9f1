"""Where the networks run. Choosing and using a CPU's runtime doesn't import torch, which takes seconds."""

import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .cache import digest
from .checkpoints import Checkpoint

if TYPE_CHECKING:
    from .networks.base import Network


@dataclass(frozen=True)
class Blueprint:
    """A network of one checkpoint."""

    name: str
    """Its module in `networks` and its class, as in "dino.Dino"."""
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


def choose_runtime(device: str = "auto") -> Runtime:
    """torch on a GPU if there is one, and otherwise the networks compiled for this CPU."""
    may_have_gpu = sys.platform == "darwin" or shutil.which("nvidia-smi") or shutil.which("rocm-smi")
    if device != "cpu" and (device != "auto" or may_have_gpu):
        from .torch_runtime import TorchRuntime

        if (runtime := TorchRuntime.choose(device)).device.type != "cpu":
            return runtime
    from .compiled import CompiledRuntime

    return CompiledRuntime()


def build_network(name: str, folder: Path) -> "Network":
    module, kind = name.split(".")
    return getattr(import_module(f".networks.{module}", __package__), kind)(folder).eval()


@cache
def network_digest(name: str) -> str:
    """Of the code that makes a network."""
    paths = "compiling.py", "networks/base.py", f"networks/{name.partition('.')[0]}.py"
    return digest(*((Path(__file__).parent / path).read_bytes() for path in paths))


def core_count() -> int:
    """Those that this process may use. Ray and Slurm say how many in OMP_NUM_THREADS."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
