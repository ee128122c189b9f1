import shutil

import pytest
from hippocam.agent import Agent, Settings
from hippocam.evals.models.cache import CachedModels
from hippocam.sensors.cache import Cache, cache_folder
from hippocam.sensors.tracking.keyframes import KeyframeSelector
from hypothesis import settings
from media import DEMO, MEETING_ROOM, demo_frames

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """hippocam's cache is a fresh one, while the downloaded and the prepared models stay where they are."""
    from huggingface_hub.constants import HF_HOME

    networks = cache_folder() / "networks"
    networks.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        if not (own := cache_folder() / "networks").exists():
            own.symlink_to(networks)
        yield


@pytest.fixture(scope="session")
def model_cache(pytestconfig):
    """Outputs are keyed by their input and the code that made them, so a later run can use them too."""
    return pytestconfig.cache.mkdir("outputs")


@pytest.fixture(scope="session")
def models(model_cache):
    """The real models. A frame that one test has shown them costs the next test nothing."""
    shared = CachedModels(Settings().checkpoints(), "auto", Cache(model_cache))
    shared.keyframe_selector = KeyframeSelector
    return shared


@pytest.fixture(scope="session")
def demo_memory(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("demo") / "demo.memory"
    with Agent(folder, models=models) as agent:
        agent.watch(DEMO)
    return folder


@pytest.fixture(scope="session")
def scan():
    return demo_frames(*MEETING_ROOM)


@pytest.fixture(scope="session")
def scanned_once(tmp_path_factory, models, scan):
    folder = tmp_path_factory.mktemp("scan") / "scan.memory"
    with Agent(folder, models=models) as agent:
        for rgb, time_s in scan:
            agent.observe(rgb, time_s)
    return folder


@pytest.fixture
def scanned(scanned_once, tmp_path):
    """A memory of the meeting room that a test may add to."""
    return shutil.copytree(scanned_once, tmp_path / "scan.memory")


@pytest.fixture(scope="session")
def chairs(scanned_once, models):
    """The count after that one scan, which sees only the back of the sixth chair."""
    with Agent(scanned_once, models=models) as agent:
        answer = agent.ask("How many chairs are there?")
    assert 5 <= answer.value <= 6 <= answer.range[1]
    return answer.value
