"""Goes back over the stored keyframes for a noun that nobody had in mind while they were watched."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from ...memory.objects.instances import Instance
from ...memory.places.scene import Scene, visit_at
from ...memory.places.scene_builder import SceneBuilder
from ...memory.storage.records import Detection
from ...memory.storage.store import Store
from ...sensors.cache import Arrays, Cache, digest
from ...sensors.data.images import from_jpeg
from ...sensors.perception.lexicon import Lexicon, Words
from ...sensors.perception.models import Models
from ...sensors.perception.proposals import proposals_for_word
from ...sensors.runtime.checkpoints import Checkpoint, find_checkpoint
from ..language.text_embeddings import embed_words
from .crops import Crops

if TYPE_CHECKING:
    from ...sensors.reasoning.zero_shot import ZeroShotFinder

log = logging.getLogger(__name__)

VIEWS_A_PLACE = 48


@dataclass(frozen=True)
class Findings:
    instances: list[Instance]
    detections: dict[int, Detection]
    """Their ids are negative, since they are not the memory's own."""
    crop: Callable[[int], np.ndarray]
    """The vector of one of those."""


class SecondLook:
    """`finder` names a zero-shot detector to use in place of the memory's spotter."""

    def __init__(
        self,
        store: Store,
        models: Models,
        lexicon: Lexicon,
        scene_builder: SceneBuilder,
        crops: Crops,
        finder: str | None,
    ) -> None:
        self.has_own_model = finder is not None
        self._store = store
        self._models = models
        self._lexicon = lexicon
        self._scene_builder = scene_builder
        self._crops = crops
        self._finder_name = finder

    def findings(self, noun: str, scene: Scene) -> Findings:
        word, views, by_keyframe = embed_words(self._models, [noun]), _views(scene), {}
        with closing(self._cache()) as cache:
            quiet = not log.isEnabledFor(logging.INFO)

            def look(jpeg: bytes) -> Arrays:
                return cache.arrays(digest(self._revision, noun, jpeg), partial(self._look, jpeg, noun, word))

            looks = (map if self.has_own_model else self._models.each)(look, map(self._store.jpeg, views))
            title = f"Looking again for {noun}"
            for key, arrays in zip(tqdm(views, title, unit=" views", delay=1, leave=False, disable=quiet), looks):
                rows = enumerate(zip(arrays["boxes"], arrays["scores"].tolist(), arrays["looks"], arrays["traits"]))
                by_keyframe[key] = [
                    Detection(box, score, None, look, class_embeddings, -(100 * key + number), key)
                    for number, (box, score, look, class_embeddings) in rows
                ]
        detections = {one.id: one for own in by_keyframe.values() for one in own}

        def crop(detection_id: int) -> np.ndarray:
            one = detections[detection_id]
            with closing(self._cache()) as cache:
                return cache.array(digest(self._store.jpeg(one.keyframe_id), one.box), partial(self._crops.embed, one))

        return Findings(
            self._scene_builder.instances_among(by_keyframe, self._lexicon.with_word(word)), detections, crop
        )

    def _cache(self) -> Cache:
        """Beside the memory, so that asking changes nothing in it, and what was found goes wherever it goes."""
        folder = self._store.database.folder
        return Cache(folder if os.access(folder, os.W_OK) else None)

    def _look(self, jpeg: bytes, noun: str, word: Words) -> dict[str, np.ndarray]:
        look = self._models.look(from_jpeg(jpeg))
        found = self._finder.find(look.rgb, noun) if self.has_own_model else None
        proposals = proposals_for_word(word.queries[0], look.patch_boxes, look.describe, self._lexicon, found)
        fields = {"boxes": "box", "scores": "score", "looks": "appearance", "traits": "class_embeddings"}
        return {name: np.array([getattr(proposal, field) for proposal in proposals]) for name, field in fields.items()}

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return find_checkpoint(self._finder_name) if self._finder_name else self._models.checkpoints["spotter"]

    @property
    def _revision(self) -> str:
        return f"{self.has_own_model} {self._checkpoint.revision}"

    @cached_property
    def _finder(self) -> "ZeroShotFinder":
        from ...sensors.reasoning.zero_shot import ZeroShotFinder

        return ZeroShotFinder(self._checkpoint.folder, self._models.torch_runtime)


def _views(scene: Scene) -> list[int]:
    """Evenly spaced keyframes of each place. The step is a power of two, so most stay the same as the place grows."""
    by_place = defaultdict[int, list[int]](list)
    detected = {key for instance in scene.instances for key in instance.keyframe_ids}
    mapped = {key for world_map in scene.world_maps for key in world_map.keyframe_ids}
    for key in sorted(key for key in mapped if key in detected or key - 1 not in detected):
        by_place[visit_at(scene.visits, key).place_id].append(key)
    return [key for own in by_place.values() for key in own[:: 2 ** ((len(own) - 1) // VIEWS_A_PLACE).bit_length()]]
