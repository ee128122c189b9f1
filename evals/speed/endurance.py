"""`hippocam-eval endurance`: a long patrol, and a memory of many places. Both run on recorded tracks and outputs."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import psutil

from ...agent.agent import Agent
from ...sensors.errors import HippocamError
from ...sensors.sources.opening import open_source
from .interfaces import QUESTIONS
from .replay import Projector, Reel
from .stopwatch import Row, Stopwatch

PATROL_HEADS = ["Hours", "CPU ms a frame", "Resident MB", "Disk MB", "Places", "Objects"]
LIGHTS = (1.0, 0.92, 1.08)
LONGEST_S, PLACE_S = 120.0, 18.0


def patrol_rows(projector: Projector, video: Path, hours: int, folder: Path) -> Iterator[Row]:
    """To and fro along the video without a cut, in changing light. A row for the first lap, and one for each hour."""
    pictures, step_s = _pictures(video)
    # Each lap starts a frame later, so that its keyframes are other frames.
    laps = [
        Reel.of((cv2.convertScaleAbs(rgb, alpha=light) for rgb in [*pictures[at:], *pictures[-2::-1]]), step_s)
        for at, light in enumerate(LIGHTS)
    ]
    del pictures
    reels, process = cycle(laps), psutil.Process()
    with Agent(folder, models=projector) as agent:
        for until_s in [step_s, *(3600 * hour for hour in range(1, hours + 1))]:
            started, from_s = time.process_time(), projector.time_s
            while projector.time_s < until_s:
                projector.play(next(reels), agent, runs_on=projector.time_s > 0)
            frame_ms = 1000 * (time.process_time() - started) * step_s / (projector.time_s - from_s)
            found = str(len(agent.places())), str(len(agent.objects()))
            disk_mb = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
            yield projector.time_s / 3600, frame_ms, process.memory_info().rss / 1e6, disk_mb, *found


def places_rows(projector: Projector, video: Path, places: int, folder: Path) -> Iterator[Row]:
    """Pieces of the video, each disguised as a place of its own."""
    pictures, step_s = _pictures(video)
    length, timed = round(PLACE_S / step_s), Stopwatch()
    reels = [Reel.of(pictures[at : at + length], step_s) for at in range(0, max(len(pictures) - length, 0) + 1, length)]
    del pictures
    with Agent(folder, models=projector) as agent:
        seconds = []
        for projector.disguise, reel in enumerate(islice(cycle(reels), places)):
            seconds.append(timed(partial(projector.play, reel, agent, runs_on=False)))
        quarter = max(places // 4, 1)
        yield "Seconds to watch a place, second quarter", float(np.mean(seconds[quarter : 2 * quarter] or seconds))
        yield "Seconds to watch a place, last quarter", float(np.mean(seconds[-quarter:]))
    with Agent(folder, models=projector) as agent:
        yield "Seconds to open it and list the objects", timed(agent.objects)
        yield "Minutes, places, objects", f"{projector.time_s / 60:.0f}, {len(agent.places())}, {len(agent.objects())}"
        for question in QUESTIONS:
            yield f"Seconds for: {question}", timed(partial(agent.ask, question))


def _pictures(video: Path) -> tuple[list[np.ndarray], float]:
    source = open_source(video)
    if not source.duration_s or source.duration_s > LONGEST_S:
        raise HippocamError(f"{video}: this needs a recording of at most {LONGEST_S:.0f} s, which it keeps in memory")
    pictures = [frame.working()[0] for frame in source]
    return pictures, source.duration_s / len(pictures)
