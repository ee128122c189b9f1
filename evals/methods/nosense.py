"""NoSense: the four frames most like the object, matched in time order against each option's places."""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, Protocol

import numpy as np

from ...agent.language.text_embeddings import embed_texts
from ...agent.settings import DEFAULT_MODELS
from ...sensors.data.frames import Frame
from ...sensors.runtime.base import core_count, unit_vectors
from ...sensors.runtime.checkpoints import Checkpoint, find_checkpoint
from ..benchmarks.datasets import Question
from ..benchmarks.sampling import EverySecond
from ..models.cache import CachedModels
from .base import Method, Reply, Workshop

KEPT_FRAMES = 4
OBJECT_TEMPLATES = [
    *(f"a {style} of a {{0}}" for style in ("photo", "close-up photo", "cropped photo", "bright photo", "dark photo")),
    *(f"a {style} of a {{0}}" for style in ("blurry photo", "clear photo", "low resolution photo", "video frame")),
    "there is a {0} in the scene", "a {0} is present", "a room that contains a {0}",
    "{0}", "a {0}",
    "look, a {0}", "someone left a {0} here",
]  # fmt: skip
RELATIONS = [
    "on top of", "near", "next to", "below", "in front of", "behind", "beside", "close to", "far from",
    "leaning against", "touching", "overlapping with", "surrounded by", "facing", "approaching", "interacting with",
    "above", "under",
]  # fmt: skip
PLACE_TEMPLATES = [
    "a photo of a {0} and a {1}",
    "a {0} and a {1} in the same scene",
    *(f"{{0}} is {relation} {{1}}" for relation in RELATIONS),
]


class NoSense(Method):
    """`encoder` is any open_clip checkpoint: a hub id, a folder, or `ARCHITECTURE:TAG` from open_clip's own list.

    The default one runs as the agent's does, unless `published` asks for open_clip's own code in full precision.
    """

    suites = ("recall",)
    knows_questions = True
    defaults = {"encoder": DEFAULT_MODELS["image_text"], "published": False}

    def __init__(self, workshop: Workshop, options: Mapping[str, Any]) -> None:
        super().__init__(workshop, options)
        name = self.options["encoder"].removeprefix("hf-hub:")
        if name == DEFAULT_MODELS["image_text"] and not self.options["published"]:
            self._encoder: Encoder = TunedEncoder(workshop)
        else:
            from .open_clip_encoder import OpenClipEncoder

            self._encoder = OpenClipEncoder(name, workshop, self.options["published"])
        self.checkpoints = self._encoder.checkpoints

    @property
    def runtime_name(self) -> str:
        return self._encoder.runtime_name

    def begin(self, questions: Sequence[Question]) -> None:
        self._is_due = EverySecond()
        objects = {object_of(question.text) for question in questions}
        self._wanted = {name: self._ensemble(OBJECT_TEMPLATES, name) for name in objects if name}
        self._best: dict[str, list[np.ndarray]] = {name: [] for name in self._wanted}
        self._under_way = deque[Future[np.ndarray]]()

    def observe(self, frame: Frame) -> None:
        if self._wanted and self._is_due(frame):
            self._under_way.append(self._encoder.start(frame))
            self._take(leave=core_count())

    def _take(self, leave: int) -> None:
        while len(self._under_way) > leave:
            vector = self._under_way.popleft().result()
            for name, best in self._best.items():
                best.append(vector)
                if len(best) > KEPT_FRAMES:
                    del best[int((np.array(best) @ self._wanted[name]).argmin())]

    def answer(self, question: Question) -> Reply:
        self._take(leave=0)
        name = object_of(question.text)
        if not (name and question.options and self._best[name]):
            return None
        orders = {option[0]: [place.strip() for place in option[2:].split(",")] for option in question.options}
        places = {place: self._ensemble(PLACE_TEMPLATES, name, place) for order in orders.values() for place in order}
        return best_option(self._best[name], orders, places)

    def _ensemble(self, templates: Sequence[str], *words: str) -> np.ndarray:
        return unit_vectors(self._encoder.embed_texts([template.format(*words) for template in templates]).mean(0))


class Encoder(Protocol):
    checkpoints: list[Checkpoint]
    runtime_name: str

    def start(self, frame: Frame) -> Future[np.ndarray]: ...

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray: ...


class TunedEncoder:
    def __init__(self, workshop: Workshop) -> None:
        checkpoint = find_checkpoint(DEFAULT_MODELS["image_text"])
        self._models = CachedModels({"image_text": checkpoint}, workshop.device, workshop.cache)
        self.checkpoints, self.runtime_name = [checkpoint], self._models.runtime.name

    def start(self, frame: Frame) -> Future[np.ndarray]:
        return self._models.workers.submit(self._models.embed_image, frame.working()[0])

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return embed_texts(self._models, texts)


def object_of(question: str) -> str | None:
    found = re.search(r"the order in which (.+) appeared in the video", question)
    return found[1].replace("the ", "") if found else None


def best_option(
    frames: Sequence[np.ndarray], orders: Mapping[str, Sequence[str]], places: Mapping[str, np.ndarray]
) -> str:
    """Ties go to the first."""
    return max(orders, key=lambda letter: sum(frame @ places[place] for frame, place in zip(frames, orders[letter])))
