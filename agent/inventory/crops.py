"""The crops that name things. Each is embedded when it is first wanted, and kept in FAISS."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...memory.objects.fitted import Fitted
from ...memory.objects.instances import Instance
from ...memory.storage.records import Detection
from ...memory.storage.store import Store
from ...memory.storage.vectors import VectorIndex
from ...sensors.data.images import crop
from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.models import Models
from ..language.text_embeddings import embed_words
from ..language.vocabulary import Vocabulary
from .naming import Namer

# A smaller thing is known by what is around it as much as by itself.
LEAST_SIDE_PX = 64


class Crops:
    def __init__(self, store: Store, models: Models, vocabulary: Vocabulary, lexicon: Lexicon, fitted: Fitted) -> None:
        self._fitted = fitted
        self._store = store
        self._models = models
        self._vocabulary = vocabulary
        self._lexicon = lexicon
        self._index = VectorIndex(store, "crop")

    def namer_for(self, instances: Sequence[Instance], vector_of: Callable[[int], np.ndarray] | None = None) -> Namer:
        """`vector_of` embeds detections that are not the memory's own."""
        ids = [one.detection_ids[0] for one in instances]
        vectors = list(map(vector_of, ids)) if vector_of else self.vectors(ids)
        crops = np.array(vectors, np.float32).reshape(-1, self._lexicon.vectors.shape[1])
        words = partial(embed_words, self._models)
        return Namer(list(instances), crops, self._vocabulary, self._lexicon, words, self._fitted)

    def embed(self, detection: Detection) -> np.ndarray:
        return self._models.embed_image(self._crop(detection))

    def _crop(self, detection: Detection) -> np.ndarray:
        box, sides = detection.box, detection.box[2:] - detection.box[:2]
        if sides.max() < LEAST_SIDE_PX:
            box = box + np.concatenate([sides - LEAST_SIDE_PX, LEAST_SIDE_PX - sides]) / 2
        return crop(self._store.image(detection.keyframe_id), box)

    def vector(self, detection_id: int) -> np.ndarray:
        return self.vectors([detection_id])[0]

    def vectors(self, detection_ids: Sequence[int]) -> list[np.ndarray]:
        self._add(detection_ids)
        return [self._index[own] for own in detection_ids]

    def _add(self, detection_ids: Sequence[int]) -> None:
        missing = [own for own in dict.fromkeys(detection_ids) if not self._index.finds(own)]
        crops = (self._crop(self._store.detection(own)) for own in missing)
        for own, vector in zip(missing, self._models.each(self._models.embed_image, crops)):
            self._index.add(own, vector)
