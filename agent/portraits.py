"""The crops that name things. Each is embedded when it is first wanted, and kept in FAISS."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress

import numpy as np

from ..memory.records import Sighting
from ..memory.store import Store
from ..memory.things import Thing
from ..memory.vectors import VectorIndex
from ..sensors.images import crop
from ..sensors.lexicon import Lexicon
from ..sensors.models import Models
from .naming import Namer, is_worth_a_crop
from .vocabulary import Vocabulary
from .words import embed_words

CROPS = 2
# A smaller thing is known by what is around it as much as by itself.
LEAST_SIDE_PX = 64


class Portraits:
    def __init__(self, store: Store, models: Models, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        self._store = store
        self._models = models
        self._vocabulary = vocabulary
        self._lexicon = lexicon
        self._index = VectorIndex(store, "crop")

    def namer_for(self, things: Sequence[Thing], vector_of: Callable[[int], np.ndarray] | None = None) -> Namer:
        """`vector_of` embeds sightings that are not the memory's own."""
        crops = np.zeros((len(things), self._lexicon.vectors.shape[1]))
        worthy = list(compress(zip(crops, things), is_worth_a_crop(things)))
        if vector_of is None:
            self._add([own for _, thing in worthy for own in thing.portraits[:CROPS]])
        for vector, thing in worthy:
            vector += sum(map(vector_of or self.vector, thing.portraits[:CROPS]))
            vector /= np.linalg.norm(vector)
        return Namer(list(things), crops, self._vocabulary, self._lexicon, partial(embed_words, self._models))

    def embed(self, sighting: Sighting) -> np.ndarray:
        return self._models.embed_image(self._crop(sighting))

    def _crop(self, sighting: Sighting) -> np.ndarray:
        box, sides = sighting.box, sighting.box[2:] - sighting.box[:2]
        if sides.max() < LEAST_SIDE_PX:
            box = box + np.concatenate([sides - LEAST_SIDE_PX, LEAST_SIDE_PX - sides]) / 2
        return crop(self._store.image(sighting.keyframe_id), box)

    def vector(self, sighting_id: int) -> np.ndarray:
        return self.vectors([sighting_id])[0]

    def vectors(self, sighting_ids: Sequence[int]) -> list[np.ndarray]:
        self._add(sighting_ids)
        return [self._index[own] for own in sighting_ids]

    def _add(self, sighting_ids: Sequence[int]) -> None:
        missing = [own for own in dict.fromkeys(sighting_ids) if not self._index.finds(own)]
        crops = (self._crop(self._store.sighting(own)) for own in missing)
        for own, vector in zip(missing, self._models.each(self._models.embed_image, crops)):
            self._index.add(own, vector)
