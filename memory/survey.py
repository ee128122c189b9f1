"""Derives the scene from the records, doing again only the parts whose records have changed."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..sensors.lexicon import Lexicon
from .atlas import WIDE_SPREAD, Atlas
from .charts import Chart, Draughtsman
from .maps import FIRM_SPREAD, Map
from .pairing import pair_by_looks
from .places import find_loops, find_revisits, find_visits
from .records import Keyframe, Sighting
from .scene import Scene, Visit, visit_at
from .stays import Stay, split_stays
from .store import Store
from .things import Thing

# Raise this with any change to how scenes are derived, so that stored ones are made again.
METHOD = 2


class Surveyor:
    """The scene depends on the records alone, never on when or how often it was asked for.

    Call its methods inside a transaction.
    """

    def __init__(self, store: Store, lexicon: Lexicon) -> None:
        self._store = store
        self._lexicon = lexicon
        self._method = METHOD, hashlib.sha256(lexicon.vectors.tobytes() + lexicon.families.tobytes()).hexdigest()
        self._past: list[Stay] = []
        self._past_atlas = Atlas()
        self._latest: tuple[list[Stay], Atlas] = [], Atlas()
        self._scene: tuple[object, Scene] | None = None

    def scene(self) -> Scene:
        store = self._store
        durations = [source.duration_s for source in store.sources().values()]
        basis = self._method, store.last_keyframe_id(), store.last_sighting_id(), durations, store.kept_apart()
        if self._scene is None or self._scene[0] != basis:
            self._scene = basis, Scene.from_json(store.derived("scene", basis, self._survey))
        return self._scene[1]

    def stays(self, keyframes: dict[int, Keyframe] | None = None) -> list[Stay]:
        store = self._store
        matched, apart = {key for key, _, _ in store.link_ends(WIDE_SPREAD)}, set(store.kept_apart())
        return split_stays(
            keyframes or store.keyframes(), store.sources(), matched, store.replacements(), apart, store.thinned()
        )

    def things_among(self, sightings: Mapping[int, list[Sighting]], lexicon: Lexicon) -> list[Thing]:
        """What other sightings add up to. They are given for each keyframe that was looked at."""
        keyframes, things = self._store.keyframes(), []
        stays, atlas = self._atlas(keyframes)
        for one_map, learned in _maps(atlas, stays, keyframes):
            looked_at = [keyframe for keyframe in learned if keyframe.id in sightings]
            if own := [sighting for keyframe in looked_at for sighting in sightings[keyframe.id]]:
                things += Draughtsman(self._store, one_map, looked_at).things(own, lexicon)
        return self._placed(things, atlas, self.scene().visits, lexicon)

    def _survey(self) -> Scene:
        keyframes, charts, things = self._store.keyframes(), [], []
        stays, atlas = self._atlas(keyframes)
        for one_map, learned in _maps(atlas, stays, keyframes):
            members = repr((sorted(one_map.depths), len(one_map.edges), [keyframe.id for keyframe in learned]))
            basis = self._method, hashlib.sha256(members.encode()).hexdigest()
            chart, own = self._store.derived(f"map {min(one_map.depths)}", basis, partial(self._draw, one_map, learned))
            charts.append(Chart(**chart))
            things += [Thing(**fields) for fields in own]
        visits = find_visits(stays, atlas, charts, self._store.sources())
        loops = find_loops(keyframes, self._store.link_ends(FIRM_SPREAD), visits)
        things = self._placed(things, atlas, visits, self._lexicon)
        return Scene(visits, find_revisits(visits, loops), list(loops.items()), things, charts)

    def _draw(self, one_map: Map, learned: list[Keyframe]) -> tuple[Any, Any]:
        draughtsman = Draughtsman(self._store, one_map, learned)
        sightings = self._store.sightings(keyframe.id for keyframe in learned)
        return draughtsman.chart(), draughtsman.things(sightings, self._lexicon)

    def _placed(self, things: list[Thing], atlas: Atlas, visits: list[Visit], lexicon: Lexicon) -> list[Thing]:
        """A thing is in the place from which it was seen best, though it may also show through a doorway."""
        by_site = defaultdict[int, list[Thing]](list)
        for thing in things:
            by_site[atlas.site_of(thing.map_id)].append(thing)
        placed = []
        for thing in (thing for own in by_site.values() for thing in pair_by_looks(own, lexicon, self._store)):
            clearest = thing.keyframe_ids[: 1 + len(thing.keyframe_ids) // 2]
            placed.append(
                replace(thing, place_id=Counter(visit_at(visits, key).place_id for key in clearest).most_common()[0][0])
            )
        return sorted(placed, key=lambda thing: thing.id)

    def _atlas(self, keyframes: dict[int, Keyframe]) -> tuple[list[Stay], Atlas]:
        """The atlas of the stays that are over is kept. The last one may still be growing."""
        store, stays = self._store, self.stays(keyframes)
        if stays[: len(self._past)] != self._past:
            self._past, self._past_atlas = [], Atlas()
        for stay in stays[len(self._past) : -1]:
            self._past_atlas = self._past_atlas.extended(stay, store)
            self._past.append(stay)
        if stays != self._latest[0]:
            is_growing = len(stays) > len(self._past)
            self._latest = stays, self._past_atlas.extended(stays[-1], store) if is_growing else self._past_atlas
        return stays, self._latest[1]


def _maps(atlas: Atlas, stays: list[Stay], keyframes: dict[int, Keyframe]) -> Iterator[tuple[Map, list[Keyframe]]]:
    """Each map with those of its keyframes whose sightings count."""
    learned = {keyframe_id for stay in stays for keyframe_id in stay.learned}
    for one_map in sorted(atlas.maps, key=lambda one: min(one.depths)):
        if own := sorted(learned.intersection(one_map.depths)):
            yield one_map, [keyframes[key] for key in own]
