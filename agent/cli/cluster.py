"""Spreads independent jobs over a Ray cluster. hippocam never starts one, so it opens no port and reports nothing."""

import logging
import os
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

from ...sensors.errors import HippocamError

log = logging.getLogger(__name__)

Job = TypeVar("Job")
Result = TypeVar("Result")

TRIES = 4
# Workers are asked for ahead of there being room, which is what makes a cluster grow.
MOST_STARTING = 64


class Worker:
    """A process that keeps its share of a node from job to job, and with it the models that a job has loaded.

    As plain tasks, jobs with a GPU would each get a new process, or else one that is already bound to another GPU.
    """

    def __init__(self, has_gpu: bool) -> None:
        if not has_gpu:
            # Ray shows every GPU to a worker that asked for none.
            os.environ.update(CUDA_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES="")

    def start(self) -> None:
        """Returns once the cluster has found room for this worker."""

    def do(self, work: Callable[[Job], Result], job: Job) -> Result:
        return work(job)


@dataclass(frozen=True)
class Cluster:
    """Every node needs this version of hippocam, and the same files under the same paths."""

    address: str
    cpus: int = 2
    gpus: float = 0.0
    """Each job's share."""

    def __post_init__(self) -> None:
        if not find_spec("ray"):
            raise HippocamError('a cluster needs the ray extra; in a checkout, run: pip install ".[ray]"')
        if self.address in ("", "local") or not (self.cpus >= 1 and self.gpus >= 0):
            raise HippocamError("a cluster needs the address of a running one, and at least one CPU for each job")
        if self.gpus > 1 and self.gpus % 1:
            raise HippocamError(f"a job's GPUs must be a share of one or a whole number, not {self.gpus:g}")

    def run(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[tuple[Job, Result]]:
        """In the order that they end. A job whose worker dies is started again, so `work` must bear that."""
        ray = self._connected()
        self._say_if_no_node_fits(ray.nodes())
        share = {"num_cpus": self.cpus, "num_gpus": self.gpus}
        hire = ray.remote(**share, max_restarts=-1, max_task_retries=TRIES - 1)(Worker).remote
        # Each call that is awaited, with its worker, and for those that carry a job, that job.
        waiting, workers, under_way = deque(jobs), {}, {}
        try:
            while waiting or under_way:
                while len(workers) - len(under_way) < min(len(waiting), MOST_STARTING):
                    worker = hire(self.gpus > 0)
                    workers[worker.start.remote()] = worker
                (ended,), _ = ray.wait(list(workers))
                result, worker = ray.get(ended), workers.pop(ended)
                if waiting:
                    call = worker.do.remote(work, job := waiting.popleft())
                    workers[call], under_way[call] = worker, job
                else:
                    ray.kill(worker)
                if ended in under_way:
                    yield under_way.pop(ended), result
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, HippocamError | OSError):
                raise HippocamError(str(cause)) from error
            raise cause or HippocamError(f"the cluster failed: {str(error).splitlines()[0]}") from error
        finally:
            for worker in workers.values():
                ray.kill(worker)

    def _say_if_no_node_fits(self, nodes: list[dict[str, Any]]) -> None:
        """That is no error, since a cluster may grow to meet the demand."""
        offers = [node["Resources"] for node in nodes if node["Alive"]]
        if not any(own.get("CPU", 0) >= self.cpus and own.get("GPU", 0) >= self.gpus for own in offers):
            log.warning(
                "Waiting for a node that has --cpus %d and --gpus %g: the cluster has none", self.cpus, self.gpus
            )

    def _connected(self) -> Any:
        import ray

        if not ray.is_initialized():
            try:
                ray.init(self.address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise HippocamError(f"can't reach a Ray cluster at {self.address}: {error}") from error
        return ray


def cluster_of(options: Namespace) -> Cluster | None:
    if options.ray is None:
        return None
    if options.device.startswith("cuda") and not options.gpus:
        raise HippocamError(f"on a cluster, --device {options.device} needs a share of a GPU, such as --gpus 0.25")
    return Cluster(options.ray, options.cpus, options.gpus)
