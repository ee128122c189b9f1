"""Picks the runtime for a device. Choosing and using a CPU's doesn't import torch."""

import shutil
import sys

from .base import Runtime


def choose_runtime(device: str = "auto") -> Runtime:
    """torch on a GPU if there is one, and otherwise the networks compiled for this CPU."""
    may_have_gpu = sys.platform == "darwin" or shutil.which("nvidia-smi") or shutil.which("rocm-smi")
    if device != "cpu" and (device != "auto" or may_have_gpu):
        from .torch_runtime import TorchRuntime

        if (runtime := TorchRuntime.choose(device)).device.type != "cpu":
            return runtime
    from .compiled import CompiledRuntime

    return CompiledRuntime()
