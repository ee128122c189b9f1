"""The models with their outputs cached by the input's content, the checkpoint and the code that made them."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from importlib.resources import files
from typing import Any

import numpy as np

from ..sensors.cache import Cache, digest
from ..sensors.checkpoints import Checkpoint
from ..sensors.keyframes import KeyframeSelector, View
from ..sensors.models import NETWORKS, Models
from ..sensors.regions import Detections, Spots
from ..sensors.runtime import network_digest
from ..sensors.sources import Frame

# How each model's reading is taken apart into arrays, and put together again.
FORMS: dict[str, tuple[Callable[[Any], Iterable[np.ndarray]], Callable[..., Any]]] = {
    "appearance": (lambda vector: [vector], lambda vector: vector),
    "image_text": (tuple, lambda *parts: parts),
    "detector": (lambda found: vars(found).values(), Detections),
    "spotter": (lambda found: vars(found).values(), Spots),
}


def source_digest(*modules: str) -> str:
    """Of the code of modules such as "sensors.regions", so that an edit to one can't reuse what it made before."""
    paths = (module.split(".") for module in modules)
    return digest(
        *(files(f"hippocam.{package}").joinpath(*rest[:-1], f"{rest[-1]}.py").read_bytes() for package, *rest in paths)
    )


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
        """Each model's adapter is the module named for its role."""
        return {
            role: digest(
                checkpoint.revision,
                self.runtime.name,
                source_digest(f"sensors.{role}"),
                network_digest(NETWORKS[role][0]),
            )
            for role, checkpoint in self.checkpoints.items()
        }
