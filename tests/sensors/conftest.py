import pytest
import torch
from hippocam.sensors.perception.models import Models
from hippocam.sensors.runtime.torch_runtime import TorchRuntime


@pytest.fixture(scope="module")
def exact(models):
    """The path that a GPU takes, here on the CPU in full precision."""
    own = Models(models.checkpoints)
    own.runtime = TorchRuntime(torch.device("cpu"), torch.float32)
    return own
