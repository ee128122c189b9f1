"""The models of a memory. Each is loaded only when it is first needed."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from tokenizers import Tokenizer

from .appearance import describe_view
from .boxes import grid_masks
from .checkpoints import Checkpoint, find_checkpoint
from .detector import detect
from .image_text import embed_picture, embed_regions
from .keyframes import KeyframeSelector
from .lexicon import Lexicon
from .regions import Detections, Region, Spots, propose_regions
from .runtime import Blueprint, Runner, Runtime, choose_runtime, core_count, unit_vectors
from .spotter import spot

if TYPE_CHECKING:
    from .reasoners import LocalReasoner
    from .torch_runtime import TorchRuntime

In = TypeVar("In")
Out = TypeVar("Out")

# Each network, with the role of its checkpoint.
NETWORKS = {
    "image_text": ("siglip.SiglipPictures", "image_text"),
    "pooling": ("siglip.SiglipPooling", "image_text"),
    "appearance": ("dino.Dino", "appearance"),
    "detector": ("detr.Detr", "detector"),
    "spotter": ("owl.OwlPictures", "spotter"),
    "image_text words": ("texts.SiglipTexts", "image_text"),
    "spotter words": ("texts.OwlTexts", "spotter"),
}
READERS: dict[str, Callable[[Runner, np.ndarray], Any]] = {
    "appearance": describe_view, "spotter": spot, "detector": detect, "image_text": embed_picture
}  # fmt: skip
# Threads are made only when none is idle. This many keep a GPU's batches full for 32 streams.
MOST_AT_ONCE = 128


class Models:
    """`checkpoints` has the keys image_text, appearance, detector and spotter. Agents may share one instance."""

    def __init__(self, checkpoints: Mapping[str, Checkpoint], device: str = "auto") -> None:
        self.checkpoints = checkpoints
        self.workers = ThreadPoolExecutor(MOST_AT_ONCE, "hippocam models")
        self._device = device
        self._loaded: dict[object, Any] = {}
        self._loading = RLock()

    def load(self) -> None:
        """Load now what watching will need, so that a faulty model shows before anything is written."""
        self.runtime.prepare([self._blueprint(name) for name in NETWORKS])
        for name in (*READERS, "pooling"):
            self.runner(name)

    def keyframe_selector(self) -> KeyframeSelector:
        return KeyframeSelector()

    def look(self, rgb: np.ndarray) -> "Look":
        return Look(self, rgb)

    def read(self, role: str, rgb: np.ndarray) -> Any:
        """What one model makes of a picture."""
        return READERS[role](self.runner(role), rgb)

    def embed_image(self, rgb: np.ndarray) -> np.ndarray:
        return embed_picture(self.runner("image_text"), rgb)[0]

    def each(self, work: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
        """Like `map`, with as many under way as keep the device busy."""
        under_way = deque[Future[Out]]()
        for item in items:
            under_way.append(self.workers.submit(work, item))
            if len(under_way) > core_count():
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)

    def embed_texts(self, role: str, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors. The spotter's end in a 1, so that their product with a spot's traits is its log odds."""
        runner = self.runner(f"{role} words")
        tokenizer = self._once((Tokenizer, role), lambda: Tokenizer.from_str(runner.facts["tokenizer"]))
        ids = (np.array([tokenizer.encode(text).ids], np.int64) for text in texts)
        vectors = unit_vectors(np.vstack([outputs[0] for outputs in self.each(runner.run, ids)]))
        return np.column_stack([vectors, np.ones(len(vectors), np.float32)]) if role == "spotter" else vectors

    def runner(self, name: str) -> Runner:
        return self._once(name, lambda: self.runtime.load(self._blueprint(name)))

    def reasoner(self, name: str) -> "LocalReasoner":
        from .reasoners import LocalReasoner

        key = LocalReasoner, name
        return self._once(key, lambda: LocalReasoner(find_checkpoint(name).folder, self.torch_runtime))

    @cached_property
    def runtime(self) -> Runtime:
        return choose_runtime(self._device)

    @cached_property
    def torch_runtime(self) -> "TorchRuntime":
        from .torch_runtime import TorchRuntime

        return TorchRuntime.choose(self._device)

    def _blueprint(self, name: str) -> Blueprint:
        network, role = NETWORKS[name]
        return Blueprint(network, self.checkpoints[role])

    def _once(self, key: object, load: Callable[[], Any]) -> Any:
        if key not in self._loaded:
            with self._loading:
                self._loaded[key] = self._loaded.get(key) or load()
        return self._loaded[key]


class Look:
    """What the models make of one frame. Each runs at most once, on a thread of its own, and only if it is wanted."""

    def __init__(self, models: Models, rgb: np.ndarray) -> None:
        self.rgb = rgb
        self._models = models
        self._readings: dict[str, Future[Any]] = {}

    def start(self, *roles: str) -> "Look":
        """Set these models going, or all of them, while the caller does something else."""
        for role in roles or READERS:
            if role not in self._readings:
                self._readings[role] = self._models.workers.submit(self._models.read, role, self.rgb)
        return self

    def moment(self) -> np.ndarray:
        """The frame in the space of words."""
        return self._reading("image_text")[0]

    def describe(self, boxes: np.ndarray) -> np.ndarray:
        """What each box holds, in the space of words."""
        grid = self._reading("image_text")[1]
        masks = grid_masks(boxes / np.tile(self.rgb.shape[1::-1], 2), *grid.shape[:2])
        return embed_regions(self._models.runner("pooling"), grid, masks)

    def regions(self, lexicon: Lexicon) -> list[Region]:
        self.start("spotter", "detector", "image_text")
        return propose_regions(self.detections, self.spots, self.describe, lexicon)

    @property
    def place(self) -> np.ndarray:
        return self._reading("appearance")

    @property
    def detections(self) -> Detections:
        return self._reading("detector")

    @property
    def spots(self) -> Spots:
        return self._reading("spotter")

    def _reading(self, role: str) -> Any:
        return self.start(role)._readings[role].result()
