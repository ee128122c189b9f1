"""Plays each video once to the methods, and asks each question at its time."""

import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ...sensors.data.frames import Frame
from ...sensors.errors import HippocamError
from ...sensors.sources.opening import open_source
from ..benchmarks.datasets import Dataset, Question, Row, showing_of, video_of
from ..benchmarks.metrics import best_reply, split_of
from ..benchmarks.variants import Variant, as_shown
from ..methods.base import BestConstant, Method, Reply
from .bench import Bench
from .results import RunFolder

log = logging.getLogger(__name__)


class BrokenVideoError(HippocamError):
    """A fault of one video, which must not end the run as a fault of a method does."""


@dataclass(frozen=True)
class Showing:
    """One video, with the questions that each method has yet to answer on it."""

    title: str
    rows: dict[str, list[Row]]
    variant: Variant | None
    constants: dict[str, str | float]


class Outcome(NamedTuple):
    rows: list[Row]
    seconds: float
    video_s: float


class Sitting:
    """One method answering the questions on one video."""

    def __init__(self, method: Method, rows: list[Row], constants: dict[str, str | float]) -> None:
        self.method, self.rows = method, list(rows)
        self.seconds = 0.0
        self._constants = constants
        times = [row.get("query_times") or [math.inf] for row in rows]
        self._replies: list[list[Reply]] = [[None] * len(own) for own in times]
        queries = ((time_s, row, query) for row, own in enumerate(times) for query, time_s in enumerate(own))
        self._queue = deque(sorted(queries))

    def begin(self) -> None:
        with self._timed():
            self.method.begin(list(map(Question.of, self.rows)) if self.method.knows_questions else [])
            if narration := self.rows[0].get("narration"):
                self.method.narrate(narration)

    def observe(self, frame: Frame) -> None:
        self.ask_before(frame.time_s)
        with self._timed():
            self.method.observe(frame)

    def ask_before(self, time_s: float | None) -> None:
        """Ask what is due before a frame of this time is shown, or with None all that is left."""
        while self._queue and (time_s is None or self._queue[0][0] < time_s):
            _, row, query = self._queue.popleft()
            if isinstance(self.method, BestConstant):
                self.method.value = self._constants[split_of(self.rows[row])]
            self.method.moments = None
            with self._timed():
                reply = self.method.answer(Question.of(self.rows[row]))
            self._replies[row][query] = reply.item() if isinstance(reply, np.generic) else reply
            if self.method.moments is not None and self.rows[row].get("needle_times"):
                self.rows[row] = self.rows[row] | {"moments": self.method.moments}

    def answered(self) -> list[Row]:
        return [
            row | {"prediction": own if row.get("query_times") else own[0]}
            for row, own in zip(self.rows, self._replies)
        ]

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started


def showings(rows: list[Row], folders: Mapping[str, RunFolder], variant: Variant | None) -> list[Showing]:
    """What is left to do, for the method of each folder."""
    by_video, by_split = defaultdict[str, list[Row]](list), defaultdict[str, list[Row]](list)
    for row in rows:
        by_video[showing_of(row)].append(row)
        if "constant" in folders:
            by_split[split_of(row)].append(row)
    constants, found = {split: best_reply(own) for split, own in by_split.items()}, []
    for number, (title, own) in enumerate(by_video.items(), 1):
        lacking = {name: left for name, folder in folders.items() if (left := list(filter(folder.lacks, own)))}
        found += [Showing(f"{number}/{len(by_video)} {title}", lacking, variant, constants)] * bool(lacking)
    return found


def show(bench: Bench, showing: Showing) -> dict[str, Outcome]:
    sittings = {name: Sitting(bench.methods[name], rows, showing.constants) for name, rows in showing.rows.items()}
    watching, outcomes = {name: one for name, one in sittings.items() if one.method.watches}, {}
    for name in sittings.keys() - watching.keys():
        outcomes |= _sit({name: sittings[name]}, [])
    if watching:
        bench.workshop.next_video()
        row = next(iter(watching.values())).rows[0]
        try:
            outcomes |= _sit(watching, _frames(bench.dataset, row, showing.variant, showing.title))
        except BrokenVideoError as error:
            log.warning("Scored as wrong: %s", error)
            for name, sitting in watching.items():
                wrong = [row | {"prediction": None, "error": str(error)} for row in sitting.rows]
                outcomes[name] = Outcome(wrong, 0, 0)
    return outcomes


def _sit(sittings: Mapping[str, Sitting], frames: Iterable[Frame]) -> dict[str, Outcome]:
    started, video_s = time.perf_counter(), 0.0
    with ExitStack() as ending:
        for sitting in sittings.values():
            sitting.begin()
            ending.callback(sitting.method.end)
        for frame in frames:
            video_s = frame.time_s
            for sitting in sittings.values():
                sitting.observe(frame)
        for sitting in sittings.values():
            sitting.ask_before(None)
    decoding_s = time.perf_counter() - started - sum(sitting.seconds for sitting in sittings.values())
    return {name: Outcome(one.answered(), one.seconds + decoding_s, video_s) for name, one in sittings.items()}


def _frames(dataset: Dataset, row: Row, variant: Variant | None, title: str) -> Iterator[Frame]:
    try:
        video = open_source(dataset.video(video_of(row)))
        total = round(video.duration_s) if video.duration_s and not variant else None
        with tqdm(desc=title, total=total, unit=" s", mininterval=2) as bar:
            for frame in variant.frames(video) if variant else as_shown(video, row.get("pieces"), row.get("noise_s")):
                bar.update(int(frame.time_s) - bar.n)
                yield frame
    except HippocamError as error:
        raise BrokenVideoError(str(error)) from error
    if video.damage:
        raise BrokenVideoError(f"{video.name}: {video.damage}")
