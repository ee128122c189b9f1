"""Derives the scene from the records, doing again only the parts whose records have changed."""

import hashlib
from collections import defaultdict

from ..sensors.lexicon import Lexicon
from .atlas import WIDE_SPREAD, Atlas
from .maps import Map
from .objects import Thing, find_things, pair_by_looks
from .records import Keyframe
from .scene import Scene, Visit
from .store import Store
from .visits import Stay, split_visits

# Raise this with any change to how scenes are derived, so that stored ones are made again.
METHOD = 1


class Surveyor:
    """The scene depends on the records alone, never on when or how often it was asked for."""

    def __init__(self, store: Store, lexicon: Lexicon) -> None:
        self._store = store
        self._lexicon = lexicon
        self._method = METHOD, hashlib.sha256(lexicon.vectors.tobytes() + lexicon.families.tobytes()).hexdigest()
        self._past: list[Stay] = []
        self._past_atlas = Atlas()

    def scene(self) -> Scene:
        """Call it inside a transaction."""
        durations = [source.duration_s for source in self._store.sources().values()]
        basis = self._method, self._store.last_keyframe_id(), durations
        return Scene.from_json(self._store.derived("scene", basis, self._survey))

    def _survey(self) -> Scene:
        keyframes, sources = self._store.keyframes(), self._store.sources()
        stays = split_visits(keyframes, sources, self._store.linked(WIDE_SPREAD), self._store.replacements())
        atlas = self._atlas(stays)
        visits = []
        for visit_id, stay in enumerate(stays, 1):
            first, place_id = stay.shots[0][0], atlas.place_of_visit[visit_id]
            name = sources[first.source_id].name
            visits.append(Visit(visit_id, place_id, name, first.source_id, first.time_s, stay.end_s, first.id))

        learned = {keyframe_id for stay in stays for keyframe_id in stay.learned}
        by_place = defaultdict[int, list[Thing]](list)
        for one_map in sorted(atlas.maps, key=lambda one: min(one.depths)):
            things = self._things(one_map, [keyframes[key] for key in sorted(learned.intersection(one_map.depths))])
            place_id = atlas.place_of(min(one_map.depths))
            by_place[place_id] = pair_by_looks(by_place[place_id], things, self._lexicon)
        placed = sorted(((thing, key) for key, own in by_place.items() for thing in own), key=lambda pair: pair[0].id)
        return Scene(visits, atlas.revisits, [thing for thing, _ in placed], [place_id for _, place_id in placed])

    def _atlas(self, stays: list[Stay]) -> Atlas:
        """The atlas of the visits that are over is kept. The last one may still be growing."""
        if stays[: len(self._past)] != self._past:
            self._past, self._past_atlas = [], Atlas()
        for stay in stays[len(self._past) : -1]:
            self._past_atlas = self._past_atlas.extended(stay, self._store)
            self._past.append(stay)
        return self._past_atlas.extended(stays[-1], self._store) if len(stays) > len(self._past) else self._past_atlas

    def _things(self, one_map: Map, learned: list[Keyframe]) -> list[Thing]:
        members = repr((sorted(one_map.depths), [keyframe.id for keyframe in learned]))
        basis = self._method, hashlib.sha256(members.encode()).hexdigest()

        def find() -> list[Thing]:
            return find_things(self._store, one_map, learned, self._lexicon)

        return [Thing(**fields) for fields in self._store.derived(f"things of map {min(one_map.depths)}", basis, find)]
