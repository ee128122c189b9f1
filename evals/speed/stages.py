"""Each stage of watching by itself. In use, the models run side by side and overlap the rest."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...agent.agent import Agent
from ...agent.ingest.threads import one_blas_thread
from ...memory.mapping.odometry import SlidingWindow
from ...memory.mapping.shots import Shot
from ...sensors.perception.models import READS, Models
from ...sensors.sources.opening import open_source
from ...sensors.tracking.keyframes import KeyframeSelector, View
from .stopwatch import Row, Stopwatch


def stage_rows(models: Models, video: Path, scratch: Path) -> list[Row]:
    source, selector, timed = open_source(video), KeyframeSelector(), Stopwatch()
    views: list[View] = []

    def on_views(work: Callable[[View], object]) -> float:
        return timed(lambda: deque(map(work, views), 0))

    models.load()
    with one_blas_thread():
        seconds = {"Decoding": timed(lambda: deque((frame.working() for frame in source), 0))}
        tracking_s = timed(lambda: views.extend(filter(None, map(selector.push, source))))
        seconds["Tracking and choosing keyframes"] = tracking_s - seconds["Decoding"]
        seconds["Features"] = on_views(lambda view: view.features)
        seconds["Locating the camera"] = timed(partial(_locate, views))
        for role in READS:
            seconds[models.checkpoints[role].name] = on_views(lambda view, role=role: models.read(role, view.rgb))
    agent = Agent(scratch / "stages", models=models)
    agent.watch(source)
    seconds["Deriving maps and things"] = timed(agent.places)
    seconds["Naming them by their crops"] = timed(agent.close)
    return [(stage, 1000 * own / (source.duration_s or 1)) for stage, own in seconds.items()]


def _locate(views: list[View]) -> None:
    shot = Shot(1, SlidingWindow())
    for view in views:
        shot = shot if view.follows else Shot(1, SlidingWindow())
        shot.add(view)
