"""`hippocam watch --each`: independent recordings, each into a memory of its own."""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Event

from ...sensors.data.mounting import Mounting
from ...sensors.errors import HippocamError
from ...sensors.perception.models import Models
from ...sensors.runtime.base import core_count
from ...sensors.sources.opening import open_source
from ..agent import Agent
from ..language.nouns import counted
from ..settings import Settings
from .cluster import Cluster

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    recording: Path
    memory: Path
    settings: Settings
    fps: float | None
    mounting: Mounting


def watch_each(
    names: Sequence[str],
    folder: Path,
    settings: Settings,
    fps: float | None,
    cluster: Cluster | None,
    mounting: Mounting,
) -> Iterator[str]:
    """A line for each as it ends. One that can't be watched doesn't stop the others, and is an error at the end."""
    recordings = list(dict.fromkeys(Path(os.path.abspath(Path(name).expanduser())) for name in names))  # noqa: PTH100
    if missing := next((name for name in names if not Path(name).expanduser().exists()), None):
        open_source(missing)
        raise HippocamError("--each takes recordings; watch each live source with a command of its own")
    root = os.path.commonpath([one.parent for one in recordings])
    jobs = [
        Job(one, folder.absolute() / f"{one.relative_to(root)}.memory", settings, fps, mounting) for one in recordings
    ]
    faults = 0
    for job, outcome in cluster.run(_attempt, jobs) if cluster else _on_threads(jobs):
        if isinstance(outcome, HippocamError):
            log.warning("%s", outcome)
            faults += 1
        else:
            yield f"{job.memory}: {outcome}"
    if faults:
        raise HippocamError(f"{faults} of {counted(len(jobs), 'recording')} could not be watched")


def _on_threads(jobs: list[Job]) -> Iterator[tuple[Job, str | HippocamError]]:
    """They share one set of models, so on a GPU their keyframes fill its batches."""
    stop = Event()
    _models(jobs[0].settings).load()
    with ThreadPoolExecutor(core_count(), "hippocam") as pool:
        under_way = {pool.submit(_attempt, job, stop): job for job in jobs}
        try:
            yield from ((under_way[ended], ended.result()) for ended in as_completed(under_way))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _attempt(job: Job, stop: Event | None = None) -> str | HippocamError:
    def go_on(_: float) -> None:
        if stop and stop.is_set():
            raise HippocamError("stopped")

    try:
        source = open_source(job.recording, job.fps)
        source.mount(job.mounting)
        with Agent(job.memory, job.settings, _models(job.settings)) as agent:
            agent.get_ready()
            with agent.records() as store:
                earlier = list(store.sources().values())
                if earlier and store.database.fact("recording") != source.fingerprint:
                    raise HippocamError(f"{job.memory} is not the memory of {source.name} as it now is; remove it")
                store.database.set_facts({"recording": source.fingerprint})
            if not earlier or earlier[-1].unfinished:
                agent.watch(source, go_on)
            found = f"{counted(len(agent.places()), 'place')}, {counted(len(agent.objects()), 'object')}"
            return found + f"; {source.damage}" * bool(source.damage)
    except HippocamError as fault:
        return fault


@lru_cache(1)
def _models(settings: Settings) -> Models:
    return Models(settings.checkpoints(), settings.device)
