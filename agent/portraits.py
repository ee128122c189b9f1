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
        for vector, thing in compress(zip(crops, things), is_worth_a_crop(things)):
            vector += sum(map(vector_of or self.vector, thing.portraits[:CROPS]))
            vector /= np.linalg.norm(vector)
        return Namer(list(things), crops, self._vocabulary, self._lexicon, partial(embed_words, self._models))

    def embed(self, sighting: Sighting) -> np.ndarray:
        box, sides = sighting.box, sighting.box[2:] - sighting.box[:2]
        if sides.max() < LEAST_SIDE_PX:
            box = box + np.concatenate([sides - LEAST_SIDE_PX, LEAST_SIDE_PX - sides]) / 2
        # One at a time, because in half precision a vector depends slightly on the batch that it was in.
        return self._models.embed_images([crop(self._store.image(sighting.keyframe_id), box)])[0]

    def vector(self, sighting_id: int) -> np.ndarray:
        if sighting_id not in self._index:
            self._index.add(sighting_id, self.embed(self._store.sighting(sighting_id)))
        return self._index[sighting_id]
