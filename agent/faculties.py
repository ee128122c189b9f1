"""What an agent reasons with. Each part is made when it is first needed."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from ..memory.region_index import RegionIndex
from ..memory.store import Store
from ..memory.survey import Surveyor
from ..memory.vectors import VectorIndex
from ..sensors.checkpoints import find_checkpoint
from ..sensors.errors import HippocamError
from ..sensors.lexicon import Lexicon
from ..sensors.models import Models
from .portraits import Portraits
from .second_look import SecondLook
from .settings import DEFAULT_REASONER, SENTENCE_MODEL, Settings
from .vocabulary import Vocabulary
from .words import embed_words

if TYPE_CHECKING:
    from ..sensors.reasoners import Reasoner
    from ..sensors.sentences import SentenceEncoder


class Faculties:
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
    def lexicon(self) -> Lexicon:
        return self.vocabulary.lexicon(partial(embed_words, self.models))

    @cached_property
    def surveyor(self) -> Surveyor:
        return Surveyor(self.store, self.lexicon)

    @cached_property
    def portraits(self) -> Portraits:
        return Portraits(self.store, self.models, self.vocabulary, self.lexicon)

    @cached_property
    def second_look(self) -> SecondLook:
        finder = self.settings.second_look
        return SecondLook(self.store, self.models, self.lexicon, self.surveyor, self.portraits, finder)

    @cached_property
    def moments(self) -> VectorIndex:
        return VectorIndex(self.store, "moment")

    @cached_property
    def regions(self) -> RegionIndex:
        return RegionIndex(self.store, self.lexicon)

    @cached_property
    def reasoner(self) -> "Reasoner":
        if self.settings.endpoint:
            from ..sensors.endpoint import Endpoint

            return Endpoint(self.settings.endpoint, self.settings.reasoner or "")
        return self.models.reasoner(self.settings.reasoner or DEFAULT_REASONER)

    @cached_property
    def sentences(self) -> "SentenceEncoder":
        from ..sensors.sentences import SentenceEncoder

        return SentenceEncoder(find_checkpoint(SENTENCE_MODEL).folder)
