"""The store, models and indexes of one open memory. Each part is made when it is first needed."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ...memory.mapping.odometry import Odometry, SlidingWindow
from ...memory.objects.fitted import FILE, Fitted
from ...memory.places.scene_builder import SceneBuilder
from ...memory.storage.detection_index import DetectionIndex
from ...memory.storage.store import Store
from ...memory.storage.vectors import VectorIndex
from ...sensors.errors import HippocamError
from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.models import Models
from ...sensors.runtime.checkpoints import find_checkpoint
from ..language.text_embeddings import embed_words
from ..language.vocabulary import Vocabulary
from ..settings import DEFAULT_REASONER, SENTENCE_MODEL, Settings
from .crops import Crops
from .second_look import SecondLook
from .single_frames import SingleFrames

if TYPE_CHECKING:
    from ...sensors.reasoning.reasoners import Reasoner
    from ...sensors.reasoning.sentences import SentenceEncoder


class Components:
    def __init__(self, store: Store, models: Models, words: str, settings: Settings) -> None:
        self.store = store
        self.models = models
        self.words = words
        self.vocabulary = Vocabulary.parse(words)
        self.settings = settings

    def check_models(self) -> None:
        for role, identity in (self.store.database.fact("models") or {}).items():
            if self.models.checkpoints[role].revision != identity["revision"]:
                raise HippocamError(f"this memory was made with another {role} model: {identity['name']}")

    @cached_property
    def odometry(self) -> Callable[[], Odometry]:
        try:
            return resolve_name(self.settings.odometry) if self.settings.odometry else SlidingWindow
        except (ImportError, AttributeError, ValueError) as error:
            raise HippocamError(f"can't load the odometry {self.settings.odometry}: {error}") from error

    @cached_property
    def fitted(self) -> Fitted:
        return Fitted.read(Path(self.settings.fitted or FILE).expanduser())

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.vocabulary.lexicon(partial(embed_words, self.models, is_vocabulary=True))

    @cached_property
    def scene_builder(self) -> SceneBuilder:
        return SceneBuilder(self.store, self.lexicon, self.fitted)

    @cached_property
    def crops(self) -> Crops:
        return Crops(self.store, self.models, self.vocabulary, self.lexicon, self.fitted)

    @cached_property
    def second_look(self) -> SecondLook:
        finder = self.settings.second_look
        return SecondLook(self.store, self.models, self.lexicon, self.scene_builder, self.crops, finder)

    @cached_property
    def single_frames(self) -> SingleFrames:
        return SingleFrames(self.scene_builder, self.crops, self.lexicon)

    @cached_property
    def moments(self) -> VectorIndex:
        return VectorIndex(self.store, "moment")

    @cached_property
    def detections(self) -> DetectionIndex:
        return DetectionIndex(self.store, self.lexicon)

    @cached_property
    def reasoner(self) -> "Reasoner":
        if self.settings.endpoint:
            from ...sensors.reasoning.endpoint import Endpoint

            return Endpoint(self.settings.endpoint, self.settings.reasoner or "")
        return self.models.reasoner(self.settings.reasoner or DEFAULT_REASONER)

    @cached_property
    def sentences(self) -> "SentenceEncoder":
        from ...sensors.reasoning.sentences import SentenceEncoder

        return SentenceEncoder(find_checkpoint(SENTENCE_MODEL).folder)
