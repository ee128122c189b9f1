"""What a Mac's builds of FAISS and torch do differently, played by fakes."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from hippocam.memory.storage import faiss_index
from hippocam.memory.storage.faiss_index import FaissIndex, faiss
from hippocam.sensors.reasoning import reasoners, zero_shot
from hippocam.sensors.runtime.base import Blueprint, Network
from hippocam.sensors.runtime.checkpoints import Checkpoint
from hippocam.sensors.runtime.torch_runtime import TorchRuntime

VECTORS = np.eye(3, dtype=np.float32)


def test_vectors_stay_off_a_metal_gpu_and_can_be_read_back(monkeypatch):
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: 1)
    monkeypatch.setattr(faiss, "index_cpu_to_gpu", lambda *_: MagicMock(spec=["add", "search"]), raising=False)
    monkeypatch.delattr(faiss, "GpuIndexFlat", raising=False)
    index = FaissIndex.flat(3)
    index.add(VECTORS)
    assert index.reconstruct_batch([1]).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(("platform", "loaded"), [("darwin", ["torch", "faiss"]), ("linux", ["faiss"])])
def test_only_a_mac_loads_torch_before_faiss(tmp_path, platform, loaded):
    for name in ("torch", "faiss"):
        (tmp_path / f"{name}.py").write_text(f"import os; print({name!r}, os.environ.get('KMP_DUPLICATE_LIB_OK'))")
    program = f"import sys, numpy; sys.platform = {platform!r}; import {faiss_index.__name__}"
    environment = {name: value for name, value in os.environ.items() if name != "KMP_DUPLICATE_LIB_OK"}
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert said.splitlines() == [f"{name} {True if platform == 'darwin' else None}" for name in loaded]


@pytest.mark.parametrize(("is_mac", "threads"), [(True, 1), (False, 4)])
@pytest.mark.parametrize("call", [("add", VECTORS), ("search", VECTORS, 1), ("reconstruct_batch", [0])])
def test_on_a_mac_faiss_starts_no_threads_whichever_thread_calls_it(monkeypatch, is_mac, threads, call):
    monkeypatch.setattr(faiss_index, "IS_MAC", is_mac)
    (name, *arguments), allowed = call, []
    index = FaissIndex(SimpleNamespace(**{name: lambda *_: allowed.append(faiss.omp_get_max_threads())}))
    with ThreadPoolExecutor(1, initializer=faiss.omp_set_num_threads, initargs=[4]) as other:
        other.submit(getattr(index, name), *arguments).result()
    assert allowed == [threads]


@pytest.mark.parametrize(("device", "overlaps"), [("mps", False), ("cuda", True)])
@pytest.mark.parametrize("other", ["network", "reasoner", "second look"])
def test_models_take_turns_on_metal_and_run_together_on_cuda(monkeypatch, device, overlaps, other):
    meeting, met, folder = threading.Barrier(2, timeout=10 if overlaps else 0.3), [], Path()

    def work(*_, **__):
        with suppress(threading.BrokenBarrierError):
            met.append(meeting.wait())
        return torch.zeros(1, 1, 1)

    def network():
        """Each has a runtime of its own, as the networks and the reasoner do."""
        blueprint = Blueprint(lambda _: Network({}, work, VECTORS), Checkpoint("fake", "0", folder))
        runner = TorchRuntime(torch.device(device), torch.float32).load(blueprint)
        return lambda: runner.run(VECTORS)

    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, *_: tensor)
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, *_: module)
    model, processor = MagicMock(side_effect=work, generate=work), MagicMock()
    model.to.return_value = model
    processor.return_value.to.return_value = {"input_ids": torch.zeros(1, 1)}
    inputs = processor.return_value
    processor.apply_chat_template = lambda *_, tokenize=False, **__: inputs if tokenize else "Hello"
    processor.decode.return_value = "Hello"
    processor.post_process_grounded_object_detection.return_value = [
        {"boxes": torch.ones(1, 4), "scores": torch.ones(1)}
    ]
    for module in (reasoners, zero_shot):
        monkeypatch.setattr(module, "load_transformer", lambda *_, **__: model)
        monkeypatch.setattr(module, "AutoProcessor", SimpleNamespace(from_pretrained=lambda *_, **__: processor))
    runtime = TorchRuntime(torch.device(device), torch.float32)
    reasoner, finder = reasoners.LocalReasoner(folder, runtime), zero_shot.ZeroShotFinder(folder, runtime)
    calls = {
        "network": network(),
        "reasoner": lambda: reasoner.reply("Hello"),
        "second look": lambda: finder.find(np.zeros((8, 8, 3), np.uint8), "cat"),
    }
    with ThreadPoolExecutor(2) as pool:
        for future in [pool.submit(call) for call in (network(), calls[other])]:
            future.result()
    assert bool(met) == overlaps
