"""Derives the scene from the records, doing again only the parts whose records have changed."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ...sensors.perception.lexicon import Lexicon
from ..mapping.atlas import WIDE_SPREAD, Atlas
from ..mapping.maps import FIRM_SPREAD, Map
from ..mapping.segments import Segment, split_segments
from ..objects.instances import Instance
from ..objects.pairing import pair_by_looks
from ..storage.records import Detection, Keyframe
from ..storage.store import Store
from .scene import Scene, Visit, visit_at
from .visits import find_loops, find_revisits, find_visits
from .world_maps import MapBuilder, WorldMap

# Raise this with any change to how scenes are derived, so that stored ones are made again.
METHOD = 4


class SceneBuilder:
    """The scene depends on the records alone, never on when or how often it was asked for.

    Call its methods inside a transaction.
    """

    def __init__(self, store: Store, lexicon: Lexicon) -> None:
        self._store = store
        self._lexicon = lexicon
        self._method = METHOD, hashlib.sha256(lexicon.vectors.tobytes() + lexicon.families.tobytes()).hexdigest()
        self._past: list[Segment] = []
        self._past_atlas = Atlas()
        self._latest: tuple[list[Segment], Atlas] = [], Atlas()
        self._scene: tuple[object, Scene] | None = None

    def scene(self) -> Scene:
        store = self._store
        durations = [source.duration_s for source in store.sources().values()]
        basis = self._method, store.last_keyframe_id(), store.last_detection_id(), durations, store.kept_apart()
        if self._scene is None or self._scene[0] != basis:
            self._scene = basis, Scene.from_json(store.derived("scene", basis, self._build))
        return self._scene[1]

    def segments(self, keyframes: dict[int, Keyframe] | None = None) -> list[Segment]:
        store = self._store
        matched, apart = {key for key, _, _ in store.link_ends(WIDE_SPREAD)}, set(store.kept_apart())
        return split_segments(
            keyframes or store.keyframes(), store.sources(), matched, store.replacements(), apart, store.thinned()
        )

    def instances_among(self, detections: Mapping[int, list[Detection]], lexicon: Lexicon) -> list[Instance]:
        """What other detections add up to. They are given for each keyframe that was looked at."""
        keyframes, instances = self._store.keyframes(), []
        segments, atlas = self._atlas(keyframes)
        for one_map, learned in _maps(atlas, segments, keyframes):
            looked_at = [keyframe for keyframe in learned if keyframe.id in detections]
            if own := [detection for keyframe in looked_at for detection in detections[keyframe.id]]:
                instances += MapBuilder(self._store, one_map, looked_at).instances(own, lexicon)
        return self._placed(instances, atlas, self.scene().visits, lexicon)

    def _build(self) -> Scene:
        keyframes, world_maps, instances = self._store.keyframes(), [], []
        segments, atlas = self._atlas(keyframes)
        for one_map, learned in _maps(atlas, segments, keyframes):
            members = repr((sorted(one_map.depths), len(one_map.edges), [keyframe.id for keyframe in learned]))
            basis = self._method, hashlib.sha256(members.encode()).hexdigest()
            world_map, own = self._store.derived(
                f"map {min(one_map.depths)}", basis, partial(self._build_map, one_map, learned)
            )
            world_maps.append(WorldMap(**world_map))
            instances += [Instance(**fields) for fields in own]
        visits = find_visits(segments, atlas, world_maps, self._store.sources())
        loops = find_loops(keyframes, self._store.link_ends(FIRM_SPREAD), visits)
        instances = self._placed(instances, atlas, visits, self._lexicon)
        return Scene(visits, find_revisits(visits, loops), list(loops.items()), instances, world_maps)

    def _build_map(self, one_map: Map, learned: list[Keyframe]) -> tuple[Any, Any]:
        builder = MapBuilder(self._store, one_map, learned)
        detections = self._store.detections(keyframe.id for keyframe in learned)
        return builder.world_map(), builder.instances(detections, self._lexicon)

    def _placed(self, instances: list[Instance], atlas: Atlas, visits: list[Visit], lexicon: Lexicon) -> list[Instance]:
        """A thing is in the place from which it was seen best, though it may also show through a doorway."""
        by_site = defaultdict[int, list[Instance]](list)
        for instance in instances:
            by_site[atlas.site_of(instance.map_id)].append(instance)
        placed = []
        for instance in (instance for own in by_site.values() for instance in pair_by_looks(own, lexicon, self._store)):
            clearest = instance.keyframe_ids[: 1 + len(instance.keyframe_ids) // 2]
            placed.append(
                replace(
                    instance, place_id=Counter(visit_at(visits, key).place_id for key in clearest).most_common()[0][0]
                )
            )
        return sorted(placed, key=lambda instance: instance.id)

    def _atlas(self, keyframes: dict[int, Keyframe]) -> tuple[list[Segment], Atlas]:
        """The atlas of the segments that are over is kept. The last one may still be growing."""
        store, segments = self._store, self.segments(keyframes)
        if segments[: len(self._past)] != self._past:
            self._past, self._past_atlas = [], Atlas()
        for segment in segments[len(self._past) : -1]:
            self._past_atlas = self._past_atlas.extended(segment, store)
            self._past.append(segment)
        if segments != self._latest[0]:
            is_growing = len(segments) > len(self._past)
            self._latest = segments, self._past_atlas.extended(segments[-1], store) if is_growing else self._past_atlas
        return segments, self._latest[1]


def _maps(
    atlas: Atlas, segments: list[Segment], keyframes: dict[int, Keyframe]
) -> Iterator[tuple[Map, list[Keyframe]]]:
    """Each map with those of its keyframes whose detections count."""
    learned = {keyframe_id for segment in segments for keyframe_id in segment.learned}
    for one_map in sorted(atlas.maps, key=lambda one: min(one.depths)):
        if own := sorted(learned.intersection(one_map.depths)):
            yield one_map, [keyframes[key] for key in own]
