import json
import os
import secrets
import socket
import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hippocam.agent import Agent, HippocamError
from hippocam.agent.cli.cluster import Cluster, cluster_of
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

SHARES = """
import json, os, sys, time
from pathlib import Path
from hippocam.agent.cli.cluster import Cluster

def share(folder):
    # No job ends before both workers have one.
    (folder / f"{os.getpid()}.worker").touch()
    while len(list(folder.glob("*.worker"))) < 2:
        time.sleep(0.05)
    return os.getpid(), os.environ.get("CUDA_VISIBLE_DEVICES"), os.environ["OMP_NUM_THREADS"]

cluster = Cluster(sys.argv[1], 1, float(sys.argv[2]))
shares = [own for _, own in cluster.run(share, [Path.cwd()] * 7)]
# This one needs the whole cluster, so the workers must have let go.
assert list(Cluster(sys.argv[1], 2, 2).run(abs, [-1])) == [(-1, 1)]
Path("shares.json").write_text(json.dumps(shares))
"""

FAULTS = """
import os, sys
from pathlib import Path
import pytest
from hippocam.agent import HippocamError
from hippocam.agent.cli.cluster import Cluster

def die(path):
    with path.open("a") as tries:
        tries.write("x")
    os._exit(1)

cluster = Cluster(sys.argv[1], 1)
with pytest.raises(HippocamError, match="No such file.*absent"):
    list(cluster.run(os.stat, ["absent"] * 3))
with pytest.raises(HippocamError, match="the cluster failed"):
    list(cluster.run(die, [Path.cwd() / "tries"]))
"""


@pytest.fixture(scope="module")
def cluster():
    """A Ray cluster on loopback that believes it has two GPUs. Yields a way to run commands, and its address."""
    with TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as free:
        # Without this file, Ray asks the clouds' metadata services where it is running.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
        port, tools = free.getsockname()[1], Path(sys.executable).parent
        free.close()
        loopback = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        environment = os.environ | loopback | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        options = f"--head --block --port {port} --num-cpus 2 --num-gpus 2 --include-dashboard false --temp-dir {home}"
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


@pytest.mark.parametrize(("gpus", "visible"), [(0, ["", ""]), (1, ["0", "1"])])
def test_workers_last_from_job_to_job_and_see_only_their_own_gpus(cluster, tmp_path, gpus, visible):
    run, address = cluster
    run("python", "-c", SHARES, address, gpus, cwd=tmp_path)
    shares = json.loads((tmp_path / "shares.json").read_text())
    assert len(shares) == 7
    assert sorted(own[1:] for own in set(map(tuple, shares))) == [(one, "1") for one in visible]


def test_a_jobs_error_reaches_the_caller_and_one_that_kills_every_worker_is_tried_four_times(cluster, tmp_path):
    run, address = cluster
    run("python", "-c", FAULTS, address, cwd=tmp_path)
    assert (tmp_path / "tries").read_text() == "xxxx"


@pytest.mark.parametrize(("device", "gpus", "cause"), [("cuda", 0, "needs a share"), ("auto", 1.5, "whole number")])
def test_a_share_of_gpus_that_cannot_work_is_refused(device, gpus, cause):
    with pytest.raises(HippocamError, match=cause):
        cluster_of(Namespace(ray="auto", cpus=2, gpus=gpus, device=device))


@pytest.mark.parametrize(("gpus", "warnings"), [(0, 0), (0.5, 1)])
def test_a_wait_for_a_node_that_is_not_there_is_announced(caplog, gpus, warnings):
    nodes = [{"Alive": True, "Resources": {"CPU": 4}}, {"Alive": False, "Resources": {"CPU": 4, "GPU": 1}}]
    Cluster("auto", 2, gpus)._say_if_no_node_fits(nodes)
    assert caplog.text.count("--gpus 0.5: the cluster has none") == len(caplog.records) == warnings


@pytest.mark.models
def test_videos_watched_on_a_cluster_give_the_memories_that_one_process_gives(cluster, tmp_path, models):
    run, address = cluster
    videos = [write_video(tmp_path / f"{start_s}.mp4", demo_frames(start_s, start_s + 3)) for start_s in (6, 30)]
    run("hippocam", "watch", *videos, "--each", "--memory", "all", "--ray", address, "--cpus", 1, cwd=tmp_path)
    for video in videos:
        with Agent(tmp_path / video.stem, models=models) as here, Agent(tmp_path / f"all/{video.name}.memory") as there:
            here.watch(video)
            assert there.objects() == here.objects() != []
