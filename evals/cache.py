"""The models with their outputs cached by the input's content, the checkpoint and the code that made them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from importlib.resources import files

import numpy as np

from ..sensors.cache import Cache, digest
from ..sensors.checkpoints import Checkpoint
from ..sensors.keyframes import KeyframeSelector, View
from ..sensors.models import Look, Models
from ..sensors.regions import Detections, Spots
from ..sensors.sources import Frame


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

    def look(self, rgb: np.ndarray) -> Look:
        return _CachedLook(self, rgb)

    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        embed = super().embed_images
        return self.cache.array(digest(self.identities["image_text"], "images", *images), lambda: embed(images))

    @cached_property
    def identities(self) -> dict[str, str]:
        """Each model's adapter is the module named for its role."""
        return {
            role: digest(checkpoint.revision, self.runtime, source_digest(f"sensors.{role}"))
            for role, checkpoint in self.checkpoints.items()
        }


class _CachedLook(Look):
    def __init__(self, models: CachedModels, rgb: np.ndarray) -> None:
        super().__init__(models, rgb)
        self._cache, self._identities, self._content = models.cache, models.identities, digest(rgb)
        self._afresh = Look(models, rgb)

    @cached_property
    def place(self) -> np.ndarray:
        return self._kept("appearance", lambda: [self._afresh.place])[0]

    @cached_property
    def meaning(self) -> tuple[np.ndarray, np.ndarray]:
        moment, grid = self._kept("image_text", lambda: self._afresh.meaning)
        return moment, grid

    @cached_property
    def detections(self) -> Detections:
        return Detections(*self._kept("detector", lambda: vars(self._afresh.detections).values()))

    @cached_property
    def spots(self) -> Spots:
        return Spots(*self._kept("spotter", lambda: vars(self._afresh.spots).values()))

    def _kept(self, role: str, compute: Callable[[], Iterable[np.ndarray]]) -> list[np.ndarray]:
        key = digest(self._identities[role], self._content)
        return list(self._cache.arrays(key, lambda: {str(at): part for at, part in enumerate(compute())}).values())
