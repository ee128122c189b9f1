"""The models of a memory. Each is loaded only when it is first needed."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..models.protocols import LabelledBoxes, PatchBoxes
from ..models.registry import model_class
from ..runtime.base import Blueprint, Build, Runner, Runtime, core_count
from ..runtime.checkpoints import Checkpoint, find_checkpoint
from ..runtime.selection import choose_runtime
from ..tracking.keyframes import KeyframeSelector
from .lexicon import Lexicon
from .proposals import Proposal, propose

if TYPE_CHECKING:
    from ..reasoning.reasoners import LocalReasoner
    from ..runtime.torch_runtime import TorchRuntime

In = TypeVar("In")
Out = TypeVar("Out")

# The method of each role's protocol that reads a whole picture.
READS = {"appearance": "describe", "spotter": "detect_patches", "detector": "detect", "image_text": "embed_picture"}
# Threads are made only when none is idle. This many keep a GPU's batches full for 32 streams.
MOST_AT_ONCE = 128


class Models:
    """`checkpoints` has the keys image_text, appearance, detector and spotter. Agents may share one instance."""

    def __init__(self, checkpoints: Mapping[str, Checkpoint], device: str = "auto") -> None:
        self.checkpoints = checkpoints
        self.workers = ThreadPoolExecutor(MOST_AT_ONCE, "hippocam models")
        self.device = device
        self._loaded: dict[object, Any] = {}
        self._loading = RLock()

    def load(self) -> None:
        """Load now what watching will need, so that a faulty model shows before anything is written."""
        models = {role: self.model(role) for role in READS}
        self.runtime.prepare([
            Blueprint(build, self.checkpoints[role])
            for role, model in models.items()
            for build in (*model.networks, *model.text_networks)
        ])  # fmt: skip
        for model in models.values():
            for build in model.networks:
                model.runner(build)

    def model(self, role: str) -> Any:
        """It follows the role's protocol."""
        checkpoint = self.checkpoints[role]
        return self._once(role, lambda: model_class(role, checkpoint)(partial(self._runner, checkpoint)))

    def keyframe_selector(self) -> KeyframeSelector:
        return KeyframeSelector()

    def look(self, rgb: np.ndarray) -> "Look":
        return Look(self, rgb)

    def read(self, role: str, rgb: np.ndarray) -> Any:
        """What one model makes of a picture."""
        return getattr(self.model(role), READS[role])(rgb)

    def embed_image(self, rgb: np.ndarray) -> np.ndarray:
        return self.model("image_text").embed_picture(rgb)[0]

    def each(self, work: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
        """Like `map`, with as many under way as keep the device busy."""
        under_way = deque[Future[Out]]()
        for item in items:
            under_way.append(self.workers.submit(work, item))
            if len(under_way) > core_count():
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)

    def embed_texts(self, role: str, texts: Sequence[str]) -> np.ndarray:
        embed = self.model(role).embed_text
        # The first loads the tokenizer, which the others would otherwise each do.
        return np.array([embed(texts[0]), *self.each(embed, texts[1:])])

    def reasoner(self, name: str) -> "LocalReasoner":
        from ..reasoning.reasoners import LocalReasoner

        key = LocalReasoner, name
        return self._once(key, lambda: LocalReasoner(find_checkpoint(name).folder, self.torch_runtime))

    @cached_property
    def runtime(self) -> Runtime:
        return choose_runtime(self.device)

    @cached_property
    def torch_runtime(self) -> "TorchRuntime":
        from ..runtime.torch_runtime import TorchRuntime

        return TorchRuntime.choose(self.device)

    def _runner(self, checkpoint: Checkpoint, build: Build) -> Runner:
        return self._once((checkpoint, build), lambda: self.runtime.load(Blueprint(build, checkpoint)))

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
        self._outputs: dict[str, Future[Any]] = {}

    def start(self, *roles: str) -> "Look":
        """Set these models going, or all of them, while the caller does something else."""
        for role in roles or READS:
            if role not in self._outputs:
                self._outputs[role] = self._models.workers.submit(self._models.read, role, self.rgb)
        return self

    def moment(self) -> np.ndarray:
        """The frame in the space of words."""
        return self._output("image_text")[0]

    def describe(self, boxes: np.ndarray) -> np.ndarray:
        """What each box holds, in the space of words."""
        shares = boxes / np.tile(self.rgb.shape[1::-1], 2)
        return self._models.model("image_text").embed_boxes(self._output("image_text")[1], shares)

    def proposals(self, lexicon: Lexicon) -> list[Proposal]:
        self.start("spotter", "detector", "image_text")
        return propose(self.labelled_boxes, self.patch_boxes, self.describe, lexicon)

    @property
    def place(self) -> np.ndarray:
        return self._output("appearance")

    @property
    def labelled_boxes(self) -> LabelledBoxes:
        return self._output("detector")

    @property
    def patch_boxes(self) -> PatchBoxes:
        return self._output("spotter")

    def _output(self, role: str) -> Any:
        return self.start(role)._outputs[role].result()
