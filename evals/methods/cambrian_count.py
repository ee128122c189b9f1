"""Cambrian-S counting: cut the stream where it surprises, count each segment, and add."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ...sensors.cache import digest
from ...sensors.data.frames import Frame
from ...sensors.errors import HippocamError
from ..benchmarks.datasets import Question
from ..benchmarks.metrics import parse_count
from ..benchmarks.sampling import EverySecond
from ..cambrian.surprise import Head, distance
from ..models.vlm import Context, Picture, VisionLanguageModel, everything
from .base import VLM, Reply, Workshop
from .prompted import Prompted

# SmolVLM2 has 8,192 positions, so a longer segment is answered from this many of its frames, evenly spaced.
MOST_FRAMES_ANSWERED = 120


class Segment:
    """The frames since the last surprise. The language model reads them only when a result is not in the cache."""

    def __init__(self, vlm: VisionLanguageModel, window: int) -> None:
        self.key = digest(vlm.identity, window)
        self.last: Picture | None = None
        self._vlm = vlm
        self._window = window
        self._unread: list[Picture] = []
        self._recent: list[torch.Tensor] = []
        self._kept: list[torch.Tensor] = []
        self._count, self._stride = 0, 1
        self._state = torch.empty(0)

    def add(self, picture: Picture) -> None:
        self.key, self.last = digest(self.key, picture.key), picture
        self._unread.append(picture)

    def state(self) -> torch.Tensor:
        """The language model's final states for the last frame."""
        for picture in self._unread:
            self._state, memory = self._vlm.read_picture(picture, everything([self._vlm.frames_prefix, *self._recent]))
            self._recent = [*self._recent, memory][-self._window :]
            self._kept += [memory] * (self._count % self._stride == 0)
            if len(self._kept) > MOST_FRAMES_ANSWERED:
                self._kept, self._stride = self._kept[::2], 2 * self._stride
            self._count += 1
        self._unread = []
        return self._state

    def context(self) -> Context:
        self.state()
        return everything([self._vlm.frames_prefix, *self._kept])


class Predicting(Prompted):
    """A method with a prediction head, and a threshold that was tuned with it."""

    threshold_name = "head"

    def __init__(self, workshop: Workshop, options: Mapping[str, Any]) -> None:
        super().__init__(workshop, options)
        self.head = Head.load(self.options["head"])
        if self.head.model != self.vlm.checkpoint.name:
            raise HippocamError(f"the head was trained on {self.head.model}; train one with `hippocam-eval train`")
        if self.options["threshold"] is None:
            self.options["threshold"] = self.head.thresholds[self.threshold_name]
        self.head_key = digest(*(weight.numpy() for weight in self.head.network.state_dict().values()))


class CambrianCount(Predicting):
    suites = ("count",)
    knows_questions = True
    defaults = {"vlm": VLM, "head": None, "threshold": None, "window": 128}

    def begin(self, questions: Sequence[Question]) -> None:
        self._is_due = EverySecond()
        self._segment = Segment(self.vlm, self.options["window"])
        self._totals = Counter[Question](dict.fromkeys(questions, 0))

    def observe(self, frame: Frame) -> None:
        if not self._is_due(frame):
            return
        picture = self.vlm.see(frame.rgb)
        if self._segment.last and self.surprise(self._segment, picture) > self.options["threshold"]:
            self._totals.update({question: self._count(question) for question in self._totals})
            self._segment = Segment(self.vlm, self.options["window"])
        self._segment.add(picture)

    def surprise(self, segment: Segment, picture: Picture) -> float:
        def compute() -> np.ndarray:
            assert segment.last
            return np.array(distance(self.head.predict(segment.state(), segment.last.latents), picture.latents))

        return float(self.workshop.cache.array(digest(self.head_key, segment.key, picture.key), compute))

    def answer(self, question: Question) -> Reply:
        """The closed segments, and a provisional count of the open one."""
        return self._totals[question] + self._count(question)

    def _count(self, question: Question) -> int:
        if self._segment.last is None:
            return 0
        ask = partial(self.say, question.prompt, self._segment.key, self._segment.context)
        return round(parse_count(ask(repetition_penalty=1.1)) or 0)


class AdjacentCount(CambrianCount):
    """The same, surprised by the distance between neighbouring frames."""

    threshold_name = "adjacent"

    def surprise(self, segment: Segment, picture: Picture) -> float:
        return distance(segment.last.latents, picture.latents) if segment.last else 1.0
