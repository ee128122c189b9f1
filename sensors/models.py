"""The models of a memory. Each is loaded, with torch itself, only when it is first needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .checkpoints import Checkpoint
from .keyframes import KeyframeSelector
from .lexicon import Lexicon
from .regions import Region, propose_regions

if TYPE_CHECKING:
    from .appearance import DinoEncoder
    from .detector import DetrDetector
    from .image_text import OpenClipEncoder
    from .runtime import Runtime


class Models:
    """`checkpoints` has the keys image_text, appearance and detector. Several agents may share one instance."""

    def __init__(self, checkpoints: Mapping[str, Checkpoint], device: str = "auto") -> None:
        self.checkpoints = checkpoints
        self._device = device

    def load(self) -> None:
        """Load now what watching will need, so that a faulty model shows before anything is written."""
        _ = self.image_text, self.appearance, self.detector

    def keyframe_selector(self) -> KeyframeSelector:
        return KeyframeSelector()

    def look(self, rgb: np.ndarray) -> "Look":
        return Look(self, rgb)

    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self.image_text.embed_images(images)

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self.image_text.embed_texts(texts)

    @cached_property
    def runtime(self) -> "Runtime":
        from .runtime import Runtime

        return Runtime.choose(self._device)

    @cached_property
    def image_text(self) -> "OpenClipEncoder":
        from .image_text import OpenClipEncoder

        return OpenClipEncoder(self.checkpoints["image_text"].folder, self.runtime)

    @cached_property
    def appearance(self) -> "DinoEncoder":
        from .appearance import DinoEncoder

        return DinoEncoder(self.checkpoints["appearance"].folder, self.runtime)

    @cached_property
    def detector(self) -> "DetrDetector":
        from .detector import DetrDetector

        return DetrDetector(self.checkpoints["detector"].folder, self.runtime)


class Look:
    """What the models make of one frame. Each model runs at most once, and only if its answer is wanted."""

    def __init__(self, models: Models, rgb: np.ndarray) -> None:
        self._models = models
        self._rgb = rgb

    def moment(self) -> np.ndarray:
        """The frame in the space of words."""
        return self._meaning[0]

    def place(self) -> np.ndarray:
        """A vector that other views of the same spot lie close to."""
        return self._appearance[0]

    def regions(self, lexicon: Lexicon) -> list[Region]:
        from .segments import find_segments

        (height, width, _), grid = self._rgb.shape, self._meaning[1]
        return propose_regions(
            (width, height),
            self._models.detector.detect(self._rgb),
            find_segments(self._appearance[1]),
            grid.shape[:2],
            lambda masks: self._models.image_text.embed_regions(grid, masks),
            lexicon,
        )

    @cached_property
    def _meaning(self) -> tuple[np.ndarray, np.ndarray]:
        return self._models.image_text.embed_frame(self._rgb)

    @cached_property
    def _appearance(self) -> tuple[np.ndarray, np.ndarray]:
        return self._models.appearance.describe(self._rgb)
