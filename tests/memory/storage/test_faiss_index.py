"""FAISS's GPU build, played by its CPU build."""

import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from hippocam.agent import Agent, HippocamError
from hippocam.memory.storage import faiss_index
from hippocam.memory.storage.faiss_index import FaissIndex, faiss
from hippocam.memory.storage.vectors import VectorIndex
from hippocam.sensors.perception.models import Models

VECTORS = np.eye(3, dtype=np.float32)


@pytest.fixture
def to_gpu(monkeypatch):
    """There are two GPUs, and this moves an index to one."""
    fakes = {"GpuIndexFlat": object, "get_num_gpus": lambda: 2, "StandardGpuResources": Mock}
    for name, fake in (fakes | {"index_cpu_to_gpu": Mock(side_effect=lambda _, __, index: index)}).items():
        monkeypatch.setattr(faiss, name, fake, raising=False)
    yield faiss.index_cpu_to_gpu
    faiss_index._gpu_resources.cache_clear()


@pytest.mark.parametrize(("device", "gpus"), [("auto", [0]), ("cuda", [0]), ("cuda:1", [1]), ("cpu", [])])
def test_a_memorys_vectors_go_to_the_device_of_its_models(to_gpu, tmp_path, device, gpus):
    with Agent(tmp_path, models=Models({}, device)) as agent, agent.records() as store:
        index = VectorIndex(store, "moment")
        index.add(7, VECTORS[1])
        assert index.search(VECTORS[1], 1) == [(7, 1)]
    assert [call.args[1] for call in to_gpu.call_args_list] == gpus


def test_a_gpu_that_is_not_there_is_named(to_gpu):
    with pytest.raises(HippocamError, match=r"'cuda:2'.*cuda:1"):
        FaissIndex.flat(3, "cuda:2")


def test_all_indexes_share_one_small_set_of_resources_and_take_turns_on_it(to_gpu):
    active, crowds, shared = [], [], set()

    def work(*_):
        active.append(1)
        time.sleep(0.01)
        crowds.append(len(active))
        active.pop()

    class OnGpu:
        add = search = reconstruct_batch = __del__ = work

        def __init__(self, resources, *_):
            shared.add(resources)
            work()

    def use(_):
        index = FaissIndex.flat(3, "cuda")
        index.add(VECTORS)
        index.search(VECTORS, 1)
        index.reconstruct_batch([0])

    to_gpu.side_effect = OnGpu
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(4)))
    assert crowds == [1] * 4 * 5
    (resources,) = shared
    resources.setTempMemory.assert_called_once_with(64 * 2**20)
