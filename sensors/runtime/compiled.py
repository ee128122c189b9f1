"""The networks on a CPU, through OpenVINO. Each is prepared once, and kept in the user's cache folder."""

import json
import logging
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

import numpy as np
from filelock import FileLock

from ..cache import cache_folder, digest
from ..errors import HippocamError
from .base import Blueprint, Runner, Runtime, code_digest, core_count

log = logging.getLogger(__name__)

# Elsewhere, as on Arm, OpenVINO has no int8 that is known to be quicker.
HAS_INT8 = platform.machine().lower() in ("x86_64", "amd64")
MOST_THREADS = 4
REFUSED = 3
_importing, _starting = Lock(), Lock()


@contextmanager
def without_telemetry() -> Iterator[None]:
    """OpenVINO and NNCF report their use, unless their telemetry package is missing while they are imported."""
    with _importing:
        before, modules = sys.modules.get("openvino_telemetry"), vars(sys)["modules"]
        modules["openvino_telemetry"] = None
        try:
            yield
        finally:
            modules.update(openvino_telemetry=before) if before else modules.pop("openvino_telemetry")


with without_telemetry():
    import openvino


class CompiledRuntime(Runtime):
    def __init__(self) -> None:
        self._core = openvino.Core()
        has_bf16 = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self._half = "bf16" if has_bf16 and HAS_INT8 else "f32"
        self.name = f"cpu openvino {self._half}" + " int8" * HAS_INT8

    def prepare(self, blueprints: Sequence[Blueprint]) -> None:
        """In a process of its own, which takes torch, its memory and its side effects away with it."""
        if not self._missing(blueprints):
            return
        with FileLock(cache_folder() / "networks.lock"):
            if not (jobs := self._missing(blueprints)):
                return
            log.info("Preparing the models for this CPU (only this once)")
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
            command = [sys.executable, "-P", "-m", f"{__package__}.compiling", json.dumps(jobs)]
            done = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
            )
        if done.returncode:
            last = (done.stderr.strip().splitlines() or [f"it ended with status {done.returncode}"])[-1]
            # OpenVINO wraps the first error in others, and ends with advice on its own interface.
            first = re.search(r"^[\w.]*Error: .*", done.stderr, re.MULTILINE)
            cause = first[0] if first else last
            raise HippocamError(last if done.returncode == REFUSED else f"can't prepare the models: {cause}")

    def load(self, blueprint: Blueprint) -> Runner:
        self.prepare([blueprint])
        folder = _folder_of(blueprint)
        notes = json.loads((folder / "notes.json").read_text(encoding="utf-8"))
        options = {
            # Several networks run at once, and a core does most when it needn't wait for another.
            "INFERENCE_NUM_THREADS": min(max(core_count() // 2, 1), MOST_THREADS),
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": self._half if notes["bears_bf16"] else "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": "128",
        }
        return Runner(_Requests(self._core.compile_model(folder / "network.xml", "CPU", options)), notes["facts"])

    @staticmethod
    def _missing(blueprints: Sequence[Blueprint]) -> list[tuple[str, str, str]]:
        folders = {one: _folder_of(one) for one in blueprints}
        return [
            (f"{one.build.__module__}:{one.build.__name__}", str(one.checkpoint.folder), str(own))
            for one, own in folders.items()
            if not own.exists()
        ]


class _Requests:
    """Runs a compiled network, with a request of its own for each thread that is in it."""

    def __init__(self, model: Any) -> None:
        self._model, self._idle, self._has_run = model, SimpleQueue[Any](), False

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._model.create_infer_request()
        # OpenVINO's bindings set themselves up on first use, and deadlock if two threads do that at once.
        with nullcontext() if self._has_run else _starting:
            outputs = list(request.infer(batch).values())
        self._has_run = True
        self._idle.put(request)
        return outputs


def _folder_of(blueprint: Blueprint) -> Path:
    key = digest(blueprint.checkpoint.revision, openvino.__version__, HAS_INT8, code_digest(blueprint.build))
    return cache_folder() / "networks" / f"{blueprint.build.__name__}-{key[:16]}"
