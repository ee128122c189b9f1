"""The agent against the yardstick, NoSense as it was published. Models are loaded, and everything else is counted."""

import math
import shutil
import statistics
from collections.abc import Iterator
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path

from ...agent.agent import Agent
from ...sensors.data.frames import Frame
from ...sensors.perception.models import Models
from ...sensors.sources.opening import open_source
from ..benchmarks.datasets import Question
from ..methods import Method, Workshop, find_method
from . import clips
from .stopwatch import Row, Stopwatch

COUNT = Question("How many different chair(s) are there in the video?")
RECALL = Question("Which of the following correctly represents the order in which the cat appeared in the video?")
WARM_UP_S, RESAMPLED_S = 2.0, 20.0


class Race:
    def __init__(self, workshop: Workshop, models: Models, stopwatch: Stopwatch, scratch: Path, video: Path) -> None:
        self.models, self.stopwatch, self.video = models, stopwatch, video
        self._workshop = workshop
        self._paths = (scratch / str(number) for number in count())
        self._memories: dict[Path, Path] = {}

    def rows(self, again: Path, long: Path | None) -> Iterator[Row]:
        video, yardstick_s = self.video, self._yardstick_s(self.video)
        yield _row("New rooms", video, self.new_rooms_s, "yardstick", yardstick_s)
        yield _row("Known rooms", again, self._agent_s(again, self.memory), "yardstick", self._yardstick_s(again))
        still = clips.still(video, self.new_path(".mp4"))
        yield _row("A still camera", still, self._agent_s(still), "yardstick", self._yardstick_s(still))
        tuned_s = self.method_s(self.method("nosense", RECALL), video, RECALL)
        yield _row("NoSense, tuned", video, tuned_s, "yardstick", yardstick_s)
        large = clips.resampled(video, self.new_path(".mp4"), (1920, 1080), 30, RESAMPLED_S)
        small = clips.resampled(video, self.new_path(".mp4"), (854, 480), 15, RESAMPLED_S)
        yield _row("1080p at 30 fps", large, self._agent_s(large), "480p at 15", self._agent_s(small))
        if long:
            tenth_s = self._agent_s(long, until_s=_length_s(long) / 10)
            yield _row("A long video", long, self._agent_s(long), "10 times its first tenth", 10 * tenth_s)

    def cambrian_rows(self) -> Iterator[Row]:
        its_s = self.method_s(self.method("cambrian", COUNT), self.video, COUNT)
        yield _row("New rooms", self.video, self.new_rooms_s, "Cambrian-S baseline", its_s)

    @cached_property
    def new_rooms_s(self) -> float:
        self._watch(self.video, None, WARM_UP_S)
        return self._agent_s(self.video)

    @property
    def memory(self) -> Path:
        """Of the video."""
        _ = self.new_rooms_s
        return self._memories[self.video]

    def new_path(self, suffix: str = "") -> Path:
        return next(self._paths).with_suffix(suffix)

    def method(self, name: str, question: Question, **options: object) -> Method:
        """Warmed up."""
        kind = find_method(name, "count" if question is COUNT else "recall")
        method = kind(self._workshop, {**kind.defaults, **options})
        self.method_s(method, self.video, question, WARM_UP_S)
        return method

    def method_s(self, method: Method, video: Path, question: Question, until_s: float = math.inf) -> float:
        """What `begin` does, such as embedding the question, is left out."""

        def sit() -> None:
            for frame in _frames(video, until_s):
                method.observe(frame)
            method.answer(question)

        seconds = []
        for _ in range(self.stopwatch.repeats):
            self._workshop.next_video()
            method.begin([question])
            seconds.append(Stopwatch()(sit))
            method.end()
        return statistics.median(seconds)

    @cached_property
    def _yardstick(self) -> Method:
        return self.method("nosense", RECALL, published=True)

    def _yardstick_s(self, video: Path) -> float:
        return self.method_s(self._yardstick, video, RECALL)

    def _agent_s(self, video: Path, known: Path | None = None, until_s: float = math.inf) -> float:
        return self.stopwatch(lambda: self._watch(video, known, until_s))

    def _watch(self, video: Path, known: Path | None, until_s: float) -> None:
        """Closing the memory derives its places and names its objects."""
        memory = shutil.copytree(known, self.new_path()) if known else self.new_path()
        with Agent(memory, models=self.models) as agent:
            for frame in _frames(video, until_s):
                agent.observe_frame(frame)
        if until_s == math.inf:
            self._memories.setdefault(video, memory)


def _row(work: str, video: Path, seconds: float, rival: str, rivals_s: float) -> Row:
    return work, _length_s(video), seconds, rival, rivals_s, rivals_s / seconds


def _frames(video: Path, until_s: float) -> Iterator[Frame]:
    return takewhile(lambda frame: frame.time_s < until_s, open_source(video))


def _length_s(video: Path) -> float:
    return open_source(video).duration_s or math.nan
