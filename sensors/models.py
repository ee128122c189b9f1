"""The models of a memory. Each is loaded, with torch itself, only when it is first needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .boxes import grid_masks
from .checkpoints import Checkpoint, find_checkpoint
from .keyframes import KeyframeSelector
from .lexicon import Lexicon
from .regions import Detections, Region, Spots, propose_regions

if TYPE_CHECKING:
    from .appearance import DinoEncoder
    from .detector import DetrDetector
    from .image_text import OpenClipEncoder
    from .reasoners import LocalReasoner
    from .runtime import Runtime
    from .spotter import OwlSpotter


class Models:
    """`checkpoints` has the keys image_text, appearance, detector and spotter. Agents may share one instance."""

    def __init__(self, checkpoints: Mapping[str, Checkpoint], device: str = "auto") -> None:
        self.checkpoints = checkpoints
        self._device = device
        self._reasoners: dict[str, LocalReasoner] = {}

    def load(self) -> None:
        """Load now what watching will need, so that a faulty model shows before anything is written."""
        _ = self.image_text, self.appearance, self.detector, self.spotter

    def keyframe_selector(self) -> KeyframeSelector:
        return KeyframeSelector()

    def look(self, rgb: np.ndarray) -> "Look":
        return Look(self, rgb)

    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self.image_text.embed_images(images)

    def reasoner(self, name: str) -> "LocalReasoner":
        from .reasoners import LocalReasoner

        if name not in self._reasoners:
            self._reasoners[name] = LocalReasoner(find_checkpoint(name).folder, self.runtime)
        return self._reasoners[name]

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

    @cached_property
    def spotter(self) -> "OwlSpotter":
        from .spotter import OwlSpotter

        return OwlSpotter(self.checkpoints["spotter"].folder, self.runtime)


class Look:
    """What the models make of one frame. Each model runs at most once, and only if its answer is wanted."""

    def __init__(self, models: Models, rgb: np.ndarray) -> None:
        self.rgb = rgb
        self._models = models

    def moment(self) -> np.ndarray:
        """The frame in the space of words."""
        return self.meaning[0]

    def describe(self, boxes: np.ndarray) -> np.ndarray:
        """What each box holds, in the space of words."""
        grid = self.meaning[1]
        masks = grid_masks(boxes / np.tile(self.rgb.shape[1::-1], 2), *grid.shape[:2])
        return self._models.image_text.embed_regions(grid, masks)

    def regions(self, lexicon: Lexicon) -> list[Region]:
        return propose_regions(self.detections, self.spots, self.describe, lexicon)

    @cached_property
    def place(self) -> np.ndarray:
        return self._models.appearance.describe(self.rgb)

    @cached_property
    def meaning(self) -> tuple[np.ndarray, np.ndarray]:
        return self._models.image_text.embed_frame(self.rgb)

    @cached_property
    def detections(self) -> Detections:
        return self._models.detector.detect(self.rgb)

    @cached_property
    def spots(self) -> Spots:
        return self._models.spotter.spot(self.rgb)
