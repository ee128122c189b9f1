"""Controls that rank the agent's own keyframes against the question once, and reason no further."""

from collections.abc import Sequence

import numpy as np

from ...agent.language.text_embeddings import embed_texts
from ...agent.retrieval.grounding import RATE, SHORTEST_S, on_grid
from ...sensors.data.frames import Frame
from ..benchmarks.datasets import Question
from .base import Method, Reply
from .ours import Perceiving


class Retrieving(Perceiving):
    def begin(self, questions: Sequence[Question]) -> None:
        self._selector = self.models.keyframe_selector()
        self._vectors: list[np.ndarray] = []
        self.times_s: list[float] = []
        self.end_s = 0.0

    def observe(self, frame: Frame) -> None:
        self.end_s = frame.time_s
        if view := self._selector.push(frame):
            self._vectors.append(self.models.look(view.rgb).moment())
            self.times_s.append(view.time_s)

    def likeness(self, text: str) -> np.ndarray:
        return np.array(self._vectors) @ embed_texts(self.models, [text])[0]


class SingleStep(Retrieving):
    """The two keyframes most like the question, and the option that is most like either."""

    suites = ("two_needle",)

    def answer(self, question: Question) -> Reply:
        best = np.argsort(-self.likeness(question.text))[:2]
        self.moments = [self.times_s[index] for index in best]
        return max(question.options, key=lambda option: self.likeness(option[2:].strip())[best].max())[0]


class MeanSimilarity(Retrieving):
    """The window whose mean likeness is highest, which is always one of the shortest allowed."""

    suites = ("grounding",)

    def answer(self, question: Question) -> Reply:
        scores = on_grid(
            np.array(self.times_s), self.likeness(question.text.partition(": ")[2].rstrip("?")), self.end_s
        )
        width = max(min(round(SHORTEST_S * RATE), len(scores) // 2), 1)
        start = int(np.convolve(scores, np.ones(width), "valid").argmax())
        return [start / RATE, (start + width) / RATE]


class WindowLeak(Method):
    """Watches nothing. A window ends a fixed way after the effect, so its length gives away how far the cause is."""

    suites = ("causal",)
    watches = False

    def answer(self, question: Question) -> Reply:
        return question.naming([max(len(question.scene_starts_s) - 5, 1), 1]) if question.parts else "A"
