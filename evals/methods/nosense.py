"""NoSense: the four frames most like the object, matched in time order against each option's places."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image

from ...agent.settings import DEFAULT_MODELS
from ...sensors.cache import digest
from ...sensors.checkpoints import find_checkpoint
from ...sensors.errors import HippocamError
from ...sensors.frames import Frame
from ...sensors.runtime import unit_vectors
from ..cache import source_digest
from ..datasets import Question
from ..sampling import EverySecond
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
    """`encoder` is any open_clip checkpoint: a hub id, a folder, or `ARCHITECTURE:TAG` from open_clip's own list."""

    suites = ("recall",)
    knows_questions = True
    defaults = {"encoder": DEFAULT_MODELS["image_text"]}

    def __init__(self, workshop: Workshop, options: Mapping[str, Any]) -> None:
        super().__init__(workshop, options)
        name, tag = self.options["encoder"].removeprefix("hf-hub:"), None
        if re.fullmatch(r"[\w-]{2,}:\w+", name):
            name, tag = name.split(":")
        else:
            self.checkpoints = [find_checkpoint(name)]
            name = f"local-dir:{self.checkpoints[0].folder}"
        try:
            self._model, _, transform = open_clip.create_model_and_transforms(name, tag)
        except (RuntimeError, OSError) as error:
            raise HippocamError(
                f"can't load the encoder {self.options['encoder']}: {str(error).splitlines()[0]}"
            ) from error
        self._transform: Any = transform
        self._tokenizer: Any = open_clip.get_tokenizer(name)
        self._model.eval().get_submodule("visual").to(workshop.runtime.device, workshop.runtime.dtype)
        revisions = [checkpoint.revision for checkpoint in self.checkpoints]
        self._identity = digest(self.options, revisions, workshop.runtime, source_digest("evals.methods.nosense"))

    def begin(self, questions: Sequence[Question]) -> None:
        self._is_due = EverySecond()
        objects = {object_of(question.text) for question in questions}
        self._wanted = {name: self._ensemble(OBJECT_TEMPLATES, name) for name in objects if name}
        self._best: dict[str, list[np.ndarray]] = {name: [] for name in self._wanted}

    def observe(self, frame: Frame) -> None:
        if not self._wanted or not self._is_due(frame):
            return
        vector = self.workshop.cache.array(digest(self._identity, frame.rgb), lambda: self._embed(frame.rgb))
        for name, best in self._best.items():
            best.append(vector)
            if len(best) > KEPT_FRAMES:
                del best[int((np.array(best) @ self._wanted[name]).argmin())]

    def answer(self, question: Question) -> Reply:
        name = object_of(question.text)
        if not (name and question.options and self._best[name]):
            return None
        orders = {option[0]: [place.strip() for place in option[2:].split(",")] for option in question.options}
        places = {place: self._ensemble(PLACE_TEMPLATES, name, place) for order in orders.values() for place in order}
        return best_option(self._best[name], orders, places)

    @torch.inference_mode()
    def _embed(self, rgb: np.ndarray) -> np.ndarray:
        runtime, model = self.workshop.runtime, self._model
        pixels = self._transform(Image.fromarray(rgb))[None].to(runtime.device, runtime.dtype)
        return unit_vectors(model.get_submodule("visual")(pixels))[0]

    @torch.inference_mode()
    def _ensemble(self, templates: Sequence[str], *words: str) -> np.ndarray:
        model: Any = self._model
        texts = [template.format(*words) for template in templates]
        vectors = self.workshop.cache.array(
            digest(self._identity, texts), lambda: unit_vectors(model.encode_text(self._tokenizer(texts)))
        )
        return vectors.mean(0) / np.linalg.norm(vectors.mean(0))


def object_of(question: str) -> str | None:
    found = re.search(r"the order in which (.+) appeared in the video", question)
    return found[1].replace("the ", "") if found else None


def best_option(
    frames: Sequence[np.ndarray], orders: Mapping[str, Sequence[str]], places: Mapping[str, np.ndarray]
) -> str:
    """Ties go to the first."""
    return max(orders, key=lambda letter: sum(frame @ places[place] for frame, place in zip(frames, orders[letter])))
