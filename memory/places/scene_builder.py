"""Derives the scene from the records, doing again only the parts whose records have changed."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ...sensors.cache import digest
from ...sensors.perception.lexicon import Lexicon
from ..mapping.atlas import WIDE_SPREAD, Atlas
from ..mapping.maps import FIRM_SPREAD, Map
from ..mapping.segments import Segment, split_segments
from ..objects.coverage import adds_little, is_in_one_period
from ..objects.derivation import find_instances
from ..objects.fitted import Fitted
from ..objects.instances import Instance
from ..objects.observations import Observations
from ..storage.records import Detection, Keyframe
from ..storage.store import Store
from .layouts import Layout, lay_out
from .scene import Scene, Visit, visit_at
from .visits import find_loops, find_revisits, find_visits
from .world_maps import MapBuilder, WorldMap, footage_of

# Raise this with any change to how scenes are derived, so that stored ones are made again.
METHOD = 7

# Its maps, each with those of its keyframes whose detections count.
Site = list[tuple[Map, list[Keyframe]]]


class SceneBuilder:
    """The scene depends on the records alone, never on when or how often it was asked for.

    Call its methods inside a transaction.
    """

    def __init__(self, store: Store, lexicon: Lexicon, fitted: Fitted) -> None:
        self._store = store
        self._lexicon = lexicon
        self._fitted = fitted
        self._method = METHOD, digest(lexicon.vectors, lexicon.family_ids), fitted.digest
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

    def observations(self) -> Iterator[Observations]:
        """Of each site that has detections."""
        for maps in self._sites(self._store.keyframes()):
            builders = [MapBuilder(self._store, *one) for one in maps]
            if found := self._observed(builders, self._stored(builders), self._lexicon):
                yield found

    def instances_among(self, detections: Mapping[int, list[Detection]], lexicon: Lexicon) -> list[Instance]:
        """What other detections add up to. They are given for each keyframe that was looked at."""
        instances = []
        for maps in self._sites(self._store.keyframes()):
            if any(detections.get(keyframe.id) for _, learned in maps for keyframe in learned):
                instances += self._instances([MapBuilder(self._store, *one) for one in maps], detections, lexicon)
        return _in_places(instances, self.scene().visits)

    def instances_in_frame(self, detections: Sequence[Detection]) -> list[Instance]:
        """What some detections of one keyframe add up to by themselves."""
        if not detections:
            return []
        key = detections[0].keyframe_id
        alone = MapBuilder(self._store, Map({key: np.eye(4)}, {key: 1.0}, []), [self._store.keyframe(key)])
        return self._instances([alone], {key: list(detections)}, self._lexicon)

    def _build(self) -> Scene:
        keyframes, world_maps, instances, layouts = self._store.keyframes(), [], [], []
        for maps in self._sites(keyframes):
            members = [(sorted(one.depths), len(one.edges), [each.id for each in learned]) for one, learned in maps]
            basis = self._method, hashlib.sha256(repr(members).encode()).hexdigest()
            site = self._store.derived(f"site {min(maps[0][0].depths)}", basis, partial(self._build_site, maps))
            world_maps += [WorldMap(**fields) for fields in site["world_maps"]]
            instances += [Instance(**fields) for fields in site["instances"]]
            layouts += [Layout(**fields) for fields in site["layouts"]]
        segments, atlas = self._atlas(keyframes)
        world_maps.sort(key=lambda world_map: world_map.id)
        visits = find_visits(segments, atlas, world_maps, self._store.sources())
        loops = find_loops(keyframes, self._store.link_ends(FIRM_SPREAD), visits)
        revisits = find_revisits(visits, loops)
        return Scene(visits, revisits, list(loops.items()), _in_places(instances, visits), world_maps, layouts)

    def _build_site(self, maps: Site) -> dict[str, Any]:
        builders = [MapBuilder(self._store, *one) for one in maps]
        observations = self._observed(builders, self._stored(builders), self._lexicon)
        instances = self._placed(builders, observations, self._lexicon)
        world_maps = [builder.world_map() for builder in builders]
        layouts = [lay_out(*one, observations, instances) for one in zip(builders, world_maps)]
        return {"world_maps": world_maps, "instances": instances, "layouts": layouts}

    def _instances(
        self, maps: list[MapBuilder], detections: Mapping[int, list[Detection]], lexicon: Lexicon
    ) -> list[Instance]:
        return self._placed(maps, self._observed(maps, detections, lexicon), lexicon)

    def _placed(self, maps: list[MapBuilder], observations: Observations | None, lexicon: Lexicon) -> list[Instance]:
        if observations is None:
            return []
        by_id = {one.id: one for one in maps}
        return [by_id[one.map_id].placed(one) for one in find_instances(observations, lexicon, self._fitted)]

    def _stored(self, maps: list[MapBuilder]) -> dict[int, list[Detection]]:
        """For each keyframe that the detectors saw, even if they found nothing."""
        found: dict[int, list[Detection]] = {}
        for one in maps:
            covered = {
                now.id
                for (last, before), (now, geometry) in pairwise(zip(one.keyframes, one.geometry))
                if now.id != now.shot_id
                and is_in_one_period(now.time_s, last.time_s)
                and adds_little(geometry, before, now.surprise)
            }
            for keyframe in one.keyframes:
                if (own := self._store.detections([keyframe.id])) or keyframe.id not in covered:
                    found[keyframe.id] = own
        return found

    def _observed(
        self, maps: list[MapBuilder], detections: Mapping[int, list[Detection]], lexicon: Lexicon
    ) -> Observations | None:
        footage = footage_of(self._store, maps, detections)
        own = [one for keyframe in footage.keyframes for one in detections.get(keyframe.id, ())]
        return Observations(footage, own, lexicon) if own else None

    def _sites(self, keyframes: dict[int, Keyframe]) -> Iterable[Site]:
        segments, atlas = self._atlas(keyframes)
        learned = {keyframe_id for segment in segments for keyframe_id in segment.learned}
        sites = defaultdict[int, Site](list)
        for one in sorted(atlas.maps, key=lambda one: min(one.depths)):
            if own := sorted(learned.intersection(one.depths)):
                sites[atlas.site_of(min(one.depths))].append((one, [keyframes[key] for key in own]))
        return sites.values()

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


def _in_places(instances: list[Instance], visits: list[Visit]) -> list[Instance]:
    """An object is in the place from which it was seen best, though it may also show through a doorway."""

    def place_of(instance: Instance) -> int:
        clearest = instance.keyframe_ids[: 1 + len(instance.keyframe_ids) // 2]
        return Counter(visit_at(visits, key).place_id for key in clearest).most_common()[0][0]

    return [replace(one, place_id=place_of(one)) for one in sorted(instances, key=lambda one: one.id)]
