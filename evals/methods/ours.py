"""The agent, and the agent with its memory cleared at every surprise."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...agent.agent import Agent
from ...agent.settings import DEFAULT_MODELS, Settings
from ...sensors.data.captions import sentences_of
from ...sensors.data.frames import Frame
from ..benchmarks.datasets import Question
from .base import Method, Reply, Workshop


class Perceiving(Method):
    """A method built on the agent's own models."""

    suites = ("count",)
    defaults = DEFAULT_MODELS

    def __init__(self, workshop: Workshop, options: Mapping[str, Any]) -> None:
        super().__init__(workshop, options)
        self.models = workshop.perception(Settings(**self.options))
        self.checkpoints = list(self.models.checkpoints.values())

    @property
    def runtime_name(self) -> str:
        return self.models.runtime.name


class Hippocam(Perceiving):
    suites = (*Method.suites, "grounding")

    def begin(self, questions: Sequence[Question]) -> None:
        self._cleanup = ExitStack()
        self._folder = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="hippocam-")))
        self._agent = Agent(self._folder / "0", models=self.models)

    def narrate(self, narration: str) -> None:
        self._agent.begin("video", captions=sentences_of(narration))

    def observe(self, frame: Frame) -> None:
        self._agent.observe_frame(frame)

    def answer(self, question: Question) -> Reply:
        answer = self._agent.ask("\n".join([question.text, *question.options]))
        self.moments = [item.time_s for item in answer.evidence]
        if question.parts and self.moments:
            has_two = answer.steps[0].startswith("Plan: Why") or question.parts == 2
            return question.naming([bisect_right(question.scene_starts_s, at) for at in self.moments[: 1 + has_two]])
        return ("yes" if answer.value else "no") if isinstance(answer.value, bool) else answer.value

    def end(self) -> None:
        with self._cleanup:
            self._agent.close()


class ResetAtSurprise(Hippocam):
    """Each segment between surprises gets a memory of its own, and their counts are added, as Cambrian-S adds them."""

    suites = ("count",)

    def begin(self, questions: Sequence[Question]) -> None:
        super().begin(questions)
        self._selector = self.models.keyframe_selector()
        self._closed: list[Path] = []
        self._is_empty = True

    def observe(self, frame: Frame) -> None:
        view = self._selector.push(frame)
        if view and not view.follows and not self._is_empty:
            self._agent.close()
            self._closed.append(self._folder / str(len(self._closed)))
            self._agent = Agent(self._folder / str(len(self._closed)), models=self.models)
        self._is_empty = False
        super().observe(frame)

    def answer(self, question: Question) -> Reply:
        counts = [super().answer(question)]
        for folder in self._closed:
            with Agent(folder, models=self.models) as agent:
                counts.append(agent.ask(question.text).value)
        return None if None in counts else sum(count for count in counts if isinstance(count, int))
