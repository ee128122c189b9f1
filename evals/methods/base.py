"""What a method is, and what the harness lends it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from ...agent.settings import DEFAULT_REASONER, Settings
from ...sensors.cache import Cache
from ...sensors.data.frames import Frame
from ...sensors.perception.models import Models
from ...sensors.runtime.checkpoints import Checkpoint, find_checkpoint
from ..benchmarks.datasets import Question
from ..models.cache import CachedModels, SharedKeyframes

if TYPE_CHECKING:
    from ...sensors.runtime.torch_runtime import TorchRuntime
    from ..models.vlm import VisionLanguageModel

Reply = str | float | list[float] | None
VLM = DEFAULT_REASONER


class Workshop:
    """The cache and the models of a run, loaded once and shared by its methods."""

    def __init__(self, cache: Cache, device: str = "auto") -> None:
        self.cache = cache
        self.device = device
        self._perception: dict[Settings, CachedModels] = {}
        self._vlms: dict[str, VisionLanguageModel] = {}

    @cached_property
    def runtime(self) -> "TorchRuntime":
        from ...sensors.runtime.torch_runtime import TorchRuntime

        return TorchRuntime.choose(self.device)

    def perception(self, settings: Settings) -> Models:
        if settings not in self._perception:
            self._perception[settings] = CachedModels(settings.checkpoints(), self.device, self.cache)
        return self._perception[settings]

    def vlm(self, name: str) -> "VisionLanguageModel":
        from ..models.vlm import VisionLanguageModel

        if name not in self._vlms:
            self._vlms[name] = VisionLanguageModel(find_checkpoint(name), self.runtime, self.cache)
        return self._vlms[name]

    def next_video(self) -> None:
        for models in self._perception.values():
            models.shared_keyframes = SharedKeyframes()


class Method(ABC):
    """One instance serves a run. For each video the harness calls `begin`, `observe` for each frame, and `end`.

    `answer` is called at each streaming query's time, and before `end` for the other questions.
    """

    suites: ClassVar[Sequence[str]] = ("count", "recall", "two_needle", "order", "clavi", "causal", "spatial")
    defaults: ClassVar[Mapping[str, Any]] = {}
    """The options that `--option` may set."""
    watches: ClassVar[bool] = True
    knows_questions: ClassVar[bool] = False
    """Whether `begin` is told the questions, as some published methods are. Results record it."""

    def __init__(self, workshop: Workshop, options: Mapping[str, Any]) -> None:
        self.workshop = workshop
        self.options = dict(options)
        self.checkpoints: list[Checkpoint] = []
        self.moments: list[float] | None = None
        """`answer` may set the times that its reply rests on."""

    @property
    def runtime_name(self) -> str:
        """Where its models run, for the record of a run."""
        return self.workshop.runtime.name

    def begin(self, questions: Sequence[Question]) -> None:  # noqa: B027
        """Forget the video before. `questions` is empty unless `knows_questions` is set."""

    def narrate(self, narration: str) -> None:  # noqa: B027
        """The story of the video, without times, where the dataset gives it."""

    def observe(self, frame: Frame) -> None:  # noqa: B027
        """Every frame comes here, in order. Its `rgb` is converted only if it is read."""

    @abstractmethod
    def answer(self, question: Question) -> Reply:
        """A number, an option's letter, other text, [start_s, end_s], or None for no answer."""

    def end(self) -> None:  # noqa: B027
        """Called after each video, even a broken one."""


class BestConstant(Method):
    """The harness sets `value` for each split from that split's answers, so no constant could score more."""

    suites = ("count", "spatial")
    watches = False
    value: str | float = 0

    def answer(self, question: Question) -> Reply:
        return self.value
