import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hippocam.agent import Agent, Settings
from hippocam.evals.models.cache import CachedModels
from hippocam.sensors.cache import Cache, cache_folder
from hippocam.sensors.reasoning import endpoint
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


@pytest.fixture
def server(monkeypatch):
    """An endpoint on loopback, which notes the `bodies` and the `requests` that it is sent.

    It replies in turn with what is put in `script`: a status, a message's text, a whole choice, a status with its
    headers and body, or None for silence. A function there is given the request's body, and returns one of those.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            made.requests.append(self)
            made.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reply = made.script.pop(0)
            match reply(made.bodies[-1]) if callable(reply) else reply:
                case None:
                    threading.Event().wait(0.4)
                case int(status):
                    self.send(status, {}, {"error": {"message": "no"}})
                case str(text):
                    self.send(200, {}, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})
                case dict(choice):
                    self.send(200, {}, {"choices": [choice]})
                case whole:
                    self.send(*whole)

        def send(self, status, headers, body):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    monkeypatch.setattr(endpoint, "PAUSES_S", (0.3, 0.3))
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.bodies, made.requests, made.script = [], [], []
        made.url = f"http://me:secret@127.0.0.1:{made.server_port}/v1"
        threading.Thread(target=made.serve_forever, args=[0.02], daemon=True).start()
        yield made
        made.shutdown()
