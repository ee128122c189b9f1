"""Controls that ask the vision-language model with little or nothing to look at."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from ...sensors.cache import digest
from ...sensors.data.frames import Frame
from ..benchmarks.datasets import Question
from ..benchmarks.sampling import EvenSample
from ..models.vlm import OPENING, Context, everything
from .base import VLM, Method, Reply, Workshop

CAPTION_PROMPT = "List the furniture and objects in this image, and say how many there are of each."
NUMBER_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


class Prompted(Method):
    """A method that puts its questions to the vision-language model."""

    defaults = {"vlm": VLM}

    def __init__(self, workshop: Workshop, options: Mapping[str, Any]) -> None:
        super().__init__(workshop, options)
        self.vlm = workshop.vlm(self.options["vlm"])
        self.checkpoints = [self.vlm.checkpoint]

    @property
    def runtime_name(self) -> str:
        return self.vlm.runtime.name

    def say(self, prompt: str, about: object, context: Callable[[], Context], **decoding: Any) -> str:
        """`about` identifies the context, which is built only if the reply is not in the cache."""
        key = digest(self.vlm.identity, about, prompt, decoding)
        reply = self.workshop.cache.array(key, lambda: np.array(self.vlm.reply(prompt, context(), **decoding)))
        # A small model's habits of speech should not cost it marks.
        text = re.sub(r"^Answer:\s*", "", str(reply))
        word = text.rstrip(".").casefold()
        return str(NUMBER_WORDS.index(word)) if word in NUMBER_WORDS else text

    def say_of(self, frame: Frame, prompt: str, **decoding: Any) -> str:
        picture = self.vlm.see(frame.rgb)

        def context() -> Context:
            prefix = self.vlm.frames_prefix
            return everything([prefix, self.vlm.read_picture(picture, everything([prefix]))[1]])

        return self.say(prompt, picture.key, context, **decoding)


class Blind(Prompted):
    watches = False

    def answer(self, question: Question) -> Reply:
        return self.say(question.prompt, "blind", lambda: everything([self.vlm.frames_prefix]))


class SingleFrame(Prompted):
    """Sees one frame from near the middle of what has been played."""

    def begin(self, questions: Sequence[Question]) -> None:
        self._sample = EvenSample(32)

    def observe(self, frame: Frame) -> None:
        self._sample.add(frame)

    def answer(self, question: Question) -> Reply:
        frames = self._sample.frames
        return self.say_of(frames[len(frames) // 2], question.prompt) if frames else None


class CaptionsOnly(Prompted):
    """Captions evenly spaced frames without knowing the question, and answers from the captions alone."""

    defaults = {"vlm": VLM, "captions": 32}

    def begin(self, questions: Sequence[Question]) -> None:
        self._sample = EvenSample(self.options["captions"])
        self._captions: dict[float, str] = {}
        self._read = cache(self._read_story)

    def observe(self, frame: Frame) -> None:
        self._sample.add(frame)

    def answer(self, question: Question) -> Reply:
        for frame in self._sample.frames:
            if frame.time_s not in self._captions:
                self._captions[frame.time_s] = " ".join(self.say_of(frame, CAPTION_PROMPT, longest=32).split())
        lines = [
            f"Frame {number}: {self._captions[frame.time_s]}" for number, frame in enumerate(self._sample.frames, 1)
        ]
        story = "These are captions of the frames of a video.\n" + "\n".join(lines) + "\n"
        return self.say(question.prompt, story, lambda: everything([self._read(story)]))

    def _read_story(self, story: str) -> torch.Tensor:
        return self.vlm.read_text(OPENING + story, everything([]))
