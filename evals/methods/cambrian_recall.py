"""Cambrian-S recall: a sliding window that spills into a surprise-driven memory."""

from collections import deque
from collections.abc import Sequence

import torch

from ...sensors.cache import digest
from ...sensors.data.frames import Frame
from ..benchmarks.datasets import Question
from ..benchmarks.sampling import EverySecond
from ..cambrian.memory import Entry, consolidated, retrieve
from ..cambrian.surprise import distance
from ..models.vlm import Picture, everything
from .base import VLM, Reply
from .cambrian_count import Predicting


class CambrianRecall(Predicting):
    """The defaults are the published settings for ten minutes, but for the threshold, which belongs to the head."""

    suites = ("recall",)
    threshold_name = "memory"
    defaults = {
        "vlm": VLM, "head": None, "threshold": None, "window": 32, "budget": 16384, "merge": True, "retrieved": 32,
    }  # fmt: skip

    def begin(self, questions: Sequence[Question]) -> None:
        self._is_due = EverySecond()
        self._window = deque[tuple[Entry, Picture]]()
        self._long_term: list[Entry] = []
        self._expected: torch.Tensor | None = None
        self._key = digest(self.head_key, self.options)

    def observe(self, frame: Frame) -> None:
        if not self._is_due(frame):
            return
        picture = self.vlm.see(frame.rgb)
        surprise = 1.0 if self._expected is None else distance(self._expected, picture.latents)
        recent = [entry.memory for entry, _ in self._window]
        state, memory = self.vlm.read_picture(picture, everything([self.vlm.frames_prefix, *recent]))
        self._expected, self._key = self.head.predict(state, picture.latents), digest(self._key, picture.key)
        self._window.append((Entry(memory, surprise), picture))
        if len(self._window) > self.options["window"]:
            self._long_term = self._with(self._long_term, *self._window.popleft())

    def answer(self, question: Question) -> Reply:
        entries = self._long_term
        for entry, picture in self._window:
            entries = self._with(entries, entry, picture)

        def context(layer: int, queries: torch.Tensor) -> list[torch.Tensor]:
            return [self.vlm.frames_prefix[layer], *retrieve(entries, layer, queries, self.options["retrieved"])]

        return self.say(question.prompt, self._key, lambda: context)

    def _with(self, entries: list[Entry], entry: Entry, picture: Picture) -> list[Entry]:
        threshold = self.options["threshold"]
        if entry.surprise < threshold:
            entry = Entry(self.vlm.pooled(entry.memory, picture), entry.surprise)
        return consolidated([*entries, entry], self.options["budget"], threshold, self.options["merge"])
