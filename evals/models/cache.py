"""The models with their outputs cached by the input's content, the checkpoint and the code that made them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ...sensors.cache import Cache, digest
from ...sensors.data.frames import Frame
from ...sensors.models.protocols import LabelledBoxes, PatchBoxes
from ...sensors.perception.models import Models
from ...sensors.runtime.base import code_digest
from ...sensors.runtime.checkpoints import Checkpoint
from ...sensors.tracking.keyframes import KeyframeSelector, View

# How each model's output is taken apart into arrays, and put together again.
FORMS: dict[str, tuple[Callable[[Any], Iterable[np.ndarray]], Callable[..., Any]]] = {
    "appearance": (lambda vector: [vector], lambda vector: vector),
    "image_text": (tuple, lambda *parts: parts),
    "detector": (lambda found: vars(found).values(), LabelledBoxes),
    "spotter": (lambda found: vars(found).values(), PatchBoxes),
}


def source_digest(defined: type) -> str:
    """Of the file that defines a class, so that an edit to it can't reuse what it made before."""
    return digest(Path(inspect.getfile(defined)).read_bytes())


class SharedKeyframes(KeyframeSelector):
    """Gives the same answer to everyone who pushes the same frame."""

    def __init__(self) -> None:
        super().__init__()
        self._latest: tuple[float, View | None] | None = None

    def push(self, frame: Frame) -> View | None:
        if self._latest is None or self._latest[0] != frame.time_s:
            self._latest = frame.time_s, super().push(frame)
        return self._latest[1]


class CachedModels(Models):
    def __init__(self, checkpoints: Mapping[str, Checkpoint], device: str, cache: Cache) -> None:
        super().__init__(checkpoints, device)
        self.cache = cache
        self.shared_keyframes = SharedKeyframes()

    def keyframe_selector(self) -> KeyframeSelector:
        """Methods that watch a video side by side track its points once between them."""
        return self.shared_keyframes

    def read(self, role: str, rgb: np.ndarray) -> Any:
        read, (to_parts, from_parts) = super().read, FORMS[role]
        key = digest(self.identities[role], rgb)
        arrays = self.cache.arrays(key, lambda: {str(at): part for at, part in enumerate(to_parts(read(role, rgb)))})
        return from_parts(*arrays.values())

    def embed_image(self, rgb: np.ndarray) -> np.ndarray:
        return self.cache.array(digest(self.identities["image_text"], "vector", rgb), partial(super().embed_image, rgb))

    @cached_property
    def identities(self) -> dict[str, str]:
        return {
            role: digest(checkpoint.revision, self.runtime.name, code_digest(type(self.model(role))))
            for role, checkpoint in self.checkpoints.items()
        }
