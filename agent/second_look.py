"""Goes back over the stored keyframes for a noun that nobody had in mind while they were watched."""

import logging
import os
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from ..memory.records import Sighting
from ..memory.scene import Scene, visit_at
from ..memory.store import Store
from ..memory.survey import Surveyor
from ..sensors.cache import Arrays, Cache, digest
from ..sensors.checkpoints import Checkpoint, find_checkpoint
from ..sensors.images import from_jpeg
from ..sensors.lexicon import Lexicon, Words
from ..sensors.models import Models
from ..sensors.regions import regions_for_word
from .naming import Namer
from .portraits import Portraits
from .words import embed_words

if TYPE_CHECKING:
    from ..sensors.finder import ZeroShotFinder

log = logging.getLogger(__name__)

VIEWS_A_PLACE = 48


@dataclass(frozen=True)
class Findings:
    namer: Namer
    sightings: dict[int, Sighting]
    """Their ids are negative, since they are not the memory's own."""


class SecondLook:
    """`finder` names a zero-shot detector to use in place of the memory's spotter."""

    def __init__(
        self,
        store: Store,
        models: Models,
        lexicon: Lexicon,
        surveyor: Surveyor,
        portraits: Portraits,
        finder: str | None,
    ) -> None:
        self.has_own_model = finder is not None
        self._store = store
        self._models = models
        self._lexicon = lexicon
        self._surveyor = surveyor
        self._portraits = portraits
        self._finder_name = finder

    def findings(self, noun: str, scene: Scene) -> Findings:
        word, views, by_keyframe = embed_words(self._models, [noun]), _views(scene), {}
        folder = self._store.database.folder
        # Beside the memory, so that asking changes nothing in it, and what was found goes wherever it goes.
        with closing(Cache(folder if os.access(folder, os.W_OK) else None)) as cache:
            quiet = not log.isEnabledFor(logging.INFO)

            def look(jpeg: bytes) -> Arrays:
                return cache.arrays(digest(self._revision, noun, jpeg), partial(self._look, jpeg, noun, word))

            looks = (map if self.has_own_model else self._models.each)(look, map(self._store.jpeg, views))
            title = f"Looking again for {noun}"
            for key, arrays in zip(tqdm(views, title, unit=" views", delay=1, leave=False, disable=quiet), looks):
                rows = enumerate(zip(arrays["boxes"], arrays["scores"].tolist(), arrays["looks"], arrays["traits"]))
                by_keyframe[key] = [
                    Sighting(box, score, None, look, traits, -(100 * key + number), key)
                    for number, (box, score, look, traits) in rows
                ]
            sightings = {one.id: one for own in by_keyframe.values() for one in own}

            def crop_vector(sighting_id: int) -> np.ndarray:
                one = sightings[sighting_id]
                key = digest(self._store.jpeg(one.keyframe_id), one.box)
                return cache.array(key, partial(self._portraits.embed, one))

            things = self._surveyor.things_among(by_keyframe, self._lexicon.with_word(word)) if sightings else []
            return Findings(self._portraits.namer_for(things, crop_vector), sightings)

    def _look(self, jpeg: bytes, noun: str, word: Words) -> dict[str, np.ndarray]:
        look = self._models.look(from_jpeg(jpeg))
        found = self._finder.find(look.rgb, noun) if self.has_own_model else None
        regions = regions_for_word(word.queries[0], look.spots, look.describe, self._lexicon, found)
        fields = {"boxes": "box", "scores": "score", "looks": "appearance", "traits": "traits"}
        return {name: np.array([getattr(region, field) for region in regions]) for name, field in fields.items()}

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return find_checkpoint(self._finder_name) if self._finder_name else self._models.checkpoints["spotter"]

    @property
    def _revision(self) -> str:
        return f"{self.has_own_model} {self._checkpoint.revision}"

    @cached_property
    def _finder(self) -> "ZeroShotFinder":
        from ..sensors.finder import ZeroShotFinder

        return ZeroShotFinder(self._checkpoint.folder, self._models.torch_runtime)


def _views(scene: Scene) -> list[int]:
    """Evenly spaced keyframes of each place. The step is a power of two, so most stay the same as the place grows."""
    by_place = defaultdict[int, list[int]](list)
    for key in sorted(key for chart in scene.charts for key in chart.keyframe_ids):
        by_place[visit_at(scene.visits, key).place_id].append(key)
    return [key for own in by_place.values() for key in own[:: 2 ** ((len(own) - 1) // VIEWS_A_PLACE).bit_length()]]
