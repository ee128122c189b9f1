"""Spreads independent jobs over a Ray cluster. hippocam never starts one, so it opens no port and reports nothing."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

from ...sensors.errors import HippocamError

Job = TypeVar("Job")
Result = TypeVar("Result")

TRIES = 4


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

    def run(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[tuple[Job, Result]]:
        """In the order that they end. A job whose worker dies is started again, so `work` must bear that."""
        ray = self._connected()
        remote = ray.remote(num_cpus=self.cpus, num_gpus=self.gpus, max_retries=TRIES - 1)(work)
        under_way = {remote.remote(job): job for job in jobs}
        try:
            while under_way:
                (ended,), _ = ray.wait(list(under_way))
                yield under_way.pop(ended), ray.get(ended)
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, HippocamError | OSError):
                raise HippocamError(str(cause)) from error
            raise cause or HippocamError(f"the cluster failed: {str(error).splitlines()[0]}") from error
        finally:
            for job in under_way:
                ray.cancel(job)

    def _connected(self) -> Any:
        import ray

        if not ray.is_initialized():
            try:
                ray.init(self.address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise HippocamError(f"can't reach a Ray cluster at {self.address}: {error}") from error
        return ray


def cluster_of(options: Namespace) -> Cluster | None:
    return None if options.ray is None else Cluster(options.ray, options.cpus, options.gpus)
