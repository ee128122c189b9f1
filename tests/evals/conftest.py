import pytest
from hippocam.evals.methods import Workshop
from hippocam.sensors.cache import Cache
from media import BATHROOM, demo_frames


@pytest.fixture(scope="module")
def workshop(model_cache):
    return Workshop(Cache(model_cache))


@pytest.fixture(scope="module")
def two_rooms():
    """Three frames of the meeting room and three of the bathroom, each a fifth of a second after the last."""
    return [rgb for start_s in (7, BATHROOM[0] + 7) for rgb, _ in demo_frames(start_s, start_s + 0.6)[::3]]
