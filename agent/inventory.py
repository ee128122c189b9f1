"""The objects and places of one snapshot of a memory, named, with their evidence."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from ..memory.objects import Thing
from ..memory.scene import Scene, Visit
from ..memory.store import Store
from ..memory.vectors import VectorIndex
from ..sensors.images import crop
from ..sensors.lexicon import Lexicon
from ..sensors.models import Models
from .answers import Evidence, Object
from .naming import Namer
from .vocabulary import Vocabulary
from .words import embed_words

BELIEVED = 0.5


class Inventory:
    """Use it inside the transaction that made its scene. It leaves out what was first seen after `until_s`."""

    def __init__(
        self,
        store: Store,
        scene: Scene,
        namer_for: Callable[[list[Thing]], Namer],
        vocabulary: Vocabulary,
        until_s: float = math.inf,
    ) -> None:
        self.scene = scene
        self.vocabulary = vocabulary
        self._store = store
        self._namer_for = namer_for
        self._sources = store.sources()
        self._until_s = until_s
        self._place_of = {thing.id: place_id for thing, place_id in zip(scene.things, scene.place_of_thing)}
        self.things = [thing for thing in scene.things if self._overall_s(min(thing.keyframe_ids)) <= until_s]
        self.visits = [visit for visit in scene.visits if self._overall_s(visit.keyframe_id) <= until_s]

    @cached_property
    def namer(self) -> Namer:
        return self._namer_for(self.things)

    def objects(self) -> list[Object]:
        return [
            Object(
                id=thing.id,
                name=self.vocabulary.family(name),
                detail=name,
                place_id=self._place_of[thing.id],
                confidence=round(belief, 2),
                sightings=len(thing.sighting_ids),
                first_seen_s=round(self._overall_s(min(thing.keyframe_ids)), 3),
                map_id=thing.map_id,
                evidence=self.evidence_of(thing),
            )
            for thing, name, belief in zip(self.things, self.namer.names(), self.namer.beliefs("object").tolist())
            if belief > BELIEVED
        ]

    def evidence_of(self, thing: Thing) -> Evidence:
        """Its clearest sighting so far."""
        seen = zip(thing.sighting_ids, thing.keyframe_ids)
        sighting = self._store.sighting(next(own for own, key in seen if self._overall_s(key) <= self._until_s))
        keyframe = self._store.keyframe(sighting.keyframe_id)
        x0, y0, x1, y1 = (sighting.box * keyframe.source_scale).round().astype(int).tolist()
        x, y, z = thing.position
        return Evidence(
            self._sources[keyframe.source_id].name, round(keyframe.time_s, 3), self._place_of[thing.id],
            (x0, y0, x1, y1), thing.id, (x, y, z), self._store.jpeg(keyframe.id), keyframe.source_scale,
        )  # fmt: skip

    def evidence_of_visit(self, visit: Visit) -> Evidence:
        return Evidence(
            visit.source, round(visit.start_s, 3), visit.place_id, _jpeg=self._store.jpeg(visit.keyframe_id)
        )

    def _overall_s(self, keyframe_id: int) -> float:
        keyframe = self._store.keyframe(keyframe_id)
        return self._sources[keyframe.source_id].overall_s(keyframe.time_s)


class Portraits:
    """The crops that name things. Each is embedded when it is first wanted, and kept in FAISS."""

    def __init__(self, store: Store, models: Models, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        self._store = store
        self._models = models
        self._vocabulary = vocabulary
        self._lexicon = lexicon
        self._index = VectorIndex(store, "crop")

    def namer_for(self, things: Sequence[Thing]) -> Namer:
        sums = np.zeros((len(things), self._lexicon.vectors.shape[1]))
        for total, thing in zip(sums, things):
            total += sum(map(self._vector, thing.portraits))
        crops = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return Namer(list(things), crops, self._vocabulary, self._lexicon, partial(embed_words, self._models))

    def _vector(self, sighting_id: int) -> np.ndarray:
        if sighting_id not in self._index:
            sighting = self._store.sighting(sighting_id)
            # One at a time, because in half precision a vector depends slightly on the batch that it was in.
            (vector,) = self._models.embed_images([crop(self._store.image(sighting.keyframe_id), sighting.box)])
            self._index.add(sighting_id, vector)
        return self._index[sighting_id]
