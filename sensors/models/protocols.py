"""What each kind of model has to do. Pictures are (height, width, 3) uint8 RGB, and boxes are in their pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from ..data.boxes import iou
from ..runtime.base import Build, Runner

SMALLEST_SIDE_PX = 8
# An open-vocabulary box that is less likely than this is not worth keeping.
LEAST_CHANCE = 0.06


@dataclass(frozen=True)
class LabelledBoxes:
    boxes: np.ndarray
    """(count, 4) pixels: x0, y0, x1, y1."""
    scores: np.ndarray
    """(count,) the probability of being an object of any kind."""
    labels: np.ndarray
    """(count,) the likeliest label, as text."""


@dataclass(frozen=True)
class PatchBoxes:
    """A box for each patch of a frame, nearly all of them on nothing."""

    boxes: np.ndarray
    class_embeddings: np.ndarray
    """(count, width). Its product with a word's query is the log odds that the box holds what the word says."""

    def best_on(self, boxes: np.ndarray, chances: np.ndarray) -> list[int]:
        """For each box, the surest patch box that covers the same ground, or else the nearest."""
        overlaps = iou(boxes[:, None], self.boxes[None])
        return (overlaps * (0.01 + chances * (overlaps > 0.5))).argmax(1).tolist()


def is_large_enough(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).min(1) >= SMALLEST_SIDE_PX


class Model:
    """Subclass it in any file of this folder, with the methods of one protocol below, and a setting can name it."""

    model_types: ClassVar[tuple[str, ...]]
    """The checkpoints that it reads: by the `model_type` of their config.json, or "open_clip"."""
    networks: ClassVar[tuple[Build, ...]]
    """Those that watching needs."""
    text_networks: ClassVar[tuple[Build, ...]] = ()

    def __init__(self, runner: Callable[[Build], Runner]) -> None:
        self.runner = runner


@runtime_checkable
class Detector(Protocol):
    def detect(self, rgb: np.ndarray) -> LabelledBoxes: ...


@runtime_checkable
class OpenVocabularyDetector(Protocol):
    def detect_patches(self, rgb: np.ndarray) -> PatchBoxes:
        """The picture is read without knowing the words."""
        ...

    def embed_text(self, text: str) -> np.ndarray:
        """The query, whose product with a box's class embedding is the log odds that it holds what the text says."""
        ...


@runtime_checkable
class PlaceDescriptor(Protocol):
    def describe(self, rgb: np.ndarray) -> np.ndarray:
        """A unit vector that other views of the same spot lie close to."""
        ...


@runtime_checkable
class ImageTextEncoder(Protocol):
    def embed_picture(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its unit vector, and whatever `embed_boxes` needs of it."""
        ...

    def embed_boxes(self, grid: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Unit vectors for boxes given as shares of the picture."""
        ...

    def embed_text(self, text: str) -> np.ndarray:
        """A unit vector."""
        ...
