import json
import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hippocam.agent import Agent
from hippocam.evals.benchmarks.datasets import read_rows
from media import demo_frames, numbered, write_video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="kills a worker by signal")

MORTAL = """
import os, signal
from pathlib import Path
from hippocam.evals.methods import Method

class Mortal(Method):
    def begin(self, questions):
        self.total = 0
        with Path("begun").open("a") as begun:
            begun.write("x")

    def observe(self, frame):
        self.total += int(frame.rgb.mean())
        if frame.time_s == 2 and Path("doomed").exists():
            Path("doomed").unlink()
            os.kill(os.getpid(), signal.SIGKILL)

    def answer(self, question):
        return self.total
"""


@pytest.fixture(scope="module")
def cluster():
    """A Ray cluster on loopback. Yields a way to run hippocam's commands, and its address."""
    with TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as free:
        # Without this file, Ray asks the clouds' metadata services where it is running.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
        port, tools = free.getsockname()[1], Path(sys.executable).parent
        free.close()
        loopback = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        environment = os.environ | loopback | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        options = f"--head --block --port {port} --num-cpus 2 --num-gpus 0 --include-dashboard false --temp-dir {home}"
        command = [tools / "ray", "start", *options.split(), "--object-store-memory", "100000000"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as head:
            while head.poll() is None and not (Path(home) / "ray_current_cluster").exists():
                time.sleep(0.2)

            def run(program, *arguments, cwd):
                command = [tools / program, *map(str, arguments)]
                subprocess.run(command, cwd=cwd, env=environment, check=True, timeout=240)

            try:
                yield run, f"127.0.0.1:{port}"
            finally:
                head.terminate()


def test_a_run_on_a_cluster_outlives_a_killed_worker_resumes_and_gives_what_one_process_gives(cluster, tmp_path):
    run, address = cluster
    rows = [{"video_path": f"{count}.mp4", "question": "How many?", "answer": count} for count in (3, 4, 8)]
    for row in rows:
        write_video(tmp_path / row["video_path"], numbered(row["answer"]))
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "mortal.py").write_text(MORTAL)
    common = "hippocam-eval", "count", "--data", ".", "--method", "mortal:Mortal"
    run(*common, "--out", "here", cwd=tmp_path)
    (tmp_path / "doomed").touch()
    run(*common, "--out", "there", "--ray", address, "--cpus", 1, "--limit", 1, cwd=tmp_path)
    run(*common, "--out", "there", "--ray", address, "--cpus", 1, cwd=tmp_path)
    assert not (tmp_path / "doomed").exists()
    assert len((tmp_path / "begun").read_text()) == 3 + 3 + 1
    assert read_rows(tmp_path / "there/predictions.jsonl") == read_rows(tmp_path / "here/predictions.jsonl")


@pytest.mark.models
def test_videos_watched_on_a_cluster_give_the_memories_that_one_process_gives(cluster, tmp_path, models):
    run, address = cluster
    videos = [write_video(tmp_path / f"{start_s}.mp4", demo_frames(start_s, start_s + 3)) for start_s in (6, 30)]
    run("hippocam", "watch", *videos, "--each", "--memory", "all", "--ray", address, "--cpus", 1, cwd=tmp_path)
    for video in videos:
        with Agent(tmp_path / video.stem, models=models) as here, Agent(tmp_path / f"all/{video.name}.memory") as there:
            here.watch(video)
            assert there.objects() == here.objects() != []
