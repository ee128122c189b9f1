"""The graph that questions run over. Each part is worked out when a question first needs it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from ...memory.mapping.replacement import successors
from ...memory.objects.instances import Instance
from ...memory.places.relations import NEXT_TO_M, relations
from ..answers import Change, Evidence
from ..inventory.changes import changes
from ..inventory.inventory import PRESENT, Inventory
from ..inventory.naming import BELIEVED
from ..language.selections import COLOURS
from ..language.text_embeddings import embed_nouns
from ..language.wording import folded
from ..retrieval.places import PlaceNames
from ..retrieval.search import Search
from .geometry import Geometry
from .walks import Walks


class SceneGraph:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.search = Search(inventory)
        self.places = PlaceNames(inventory, self.search)
        self.geometry = Geometry(inventory)
        self.walks = Walks(inventory, self.geometry)
        self._views: dict[Instance, list[int]] = {}
        self._qualities: dict[tuple[str, str], np.ndarray] = {}

    def nearby(
        self, some: Iterable[Instance], others: Iterable[Instance], reach_m: float
    ) -> set[tuple[Instance, Instance]]:
        """The pairs in one place and on one map that may be this close, from a spatial index of the second list."""
        groups, pairs = defaultdict[tuple[int, int], tuple[list[Instance], list[Instance]]](lambda: ([], [])), set()
        for side, own in enumerate((some, others)):
            for one in own:
                for map_id in self.geometry.maps_of(one):
                    groups[map_id, one.place_id][side].append(one)
        for (map_id, _), (first, second) in groups.items():
            if first and second:
                (centres, radii), (spots, own_radii) = self._circles(map_id, first), self._circles(map_id, second)
                found = KDTree(spots).query_ball_point(centres, radii + own_radii.max() + reach_m)
                pairs.update(
                    (one, second[at]) for one, near in zip(first, found) for at in near if second[at] is not one
                )
        return pairs

    def relations(self, one: Instance, other: Instance) -> set[str]:
        """Those in which the first stands to the second. There are none unless some map shows both."""
        shared = self.geometry.shared(one, other)
        return relations(shared.body(one), shared.body(other)) if shared else set()

    def seen_in(self, instance: Instance) -> list[int]:
        if instance not in self._views:
            self._views[instance] = self.inventory.seen_in(instance)
        return self._views[instance]

    def name(self, instance: Instance) -> str | None:
        """The user's name for it, or else its family's."""
        listing = self.inventory.counted.get(instance)
        return instance.given_name or (listing and self.inventory.vocabulary.family(listing.name))

    def holder(self, object_id: int) -> Instance | None:
        """What now stands for an id that was given out earlier."""
        return self.inventory.holder(set(successors(self.inventory.store, object_id)))

    @cached_property
    def changes(self) -> list[Change]:
        return changes(self.inventory)

    @cached_property
    def given_names(self) -> dict[str, list[Instance]]:
        """The objects that the user has named. A word of the vocabulary says only what kind of thing one is."""
        found = defaultdict[str, list[Instance]](list)
        for one in self.inventory.instances:
            if one.given_name and one.given_name not in self.inventory.vocabulary.meanings:
                found[folded(one.given_name)].append(one)
        return dict(found)

    @cached_property
    def likely_in(self) -> dict[int, list[Instance]]:
        """By place, the objects that are more likely than not what they are called."""
        found = defaultdict[int, list[Instance]](list)
        for instance, listing in self.inventory.counted.items():
            if listing.confidence > BELIEVED:
                found[instance.place_id].append(instance)
        return found

    def quality(self, vector: np.ndarray, noun: str, choices: list[str]) -> str:
        """The colour or material that a crop of the noun shows."""
        if (key := (noun, choices[0])) not in self._qualities:
            self._qualities[key] = embed_nouns(self.inventory.components.models, [f"{one} {noun}" for one in choices])
        return choices[int((self._qualities[key] @ vector).argmax())]

    def with_scale(self, evidence: Evidence, map_id: int) -> Evidence:
        scale = self.geometry.on(map_id).scale
        return (
            replace(evidence, scale=scale.source, metres_per_unit=round(scale.metres.value, 4))
            if scale.is_known
            else evidence
        )

    @cached_property
    def graph(self) -> nx.MultiDiGraph:
        """The scene's places and visits, with the listed objects."""
        inventory, graph = self.inventory, nx.MultiDiGraph(self.inventory.scene.graph)
        graph.graph["maps"] = [self._map(one.id) for one in inventory.scene.world_maps]
        for place_id in self.walks.doorways:
            graph.add_node(("place", place_id), **self._place(place_id))
        for first, second, key in self.walks.doorways.edges(data="keyframe_id"):
            for ends in ((first, second), (second, first)):
                graph.add_edge(("place", ends[0]), ("place", ends[1]), "doorway", keyframe_id=key)
        for instance, one in inventory.objects.items():
            graph.add_node(("object", one.id), object=one, **self._object(instance))
            graph.add_edge(("object", one.id), ("place", one.place_id), "in")
        present = [instance for instance, one in inventory.objects.items() if one.status == PRESENT]
        for one, other in sorted(self.nearby(present, present, NEXT_TO_M), key=lambda pair: (pair[0].id, pair[1].id)):
            for relation in sorted(self.relations(one, other)):
                graph.add_edge(("object", one.id), ("object", other.id), relation)
        return nx.freeze(graph)

    def _circles(self, map_id: int, instances: Iterable[Instance]) -> tuple[np.ndarray, np.ndarray]:
        boxes = [self.geometry.on(map_id).body(one).box for one in instances]
        return np.array([box.centre[:2] for box in boxes]), np.hypot(*np.array([box.size[:2] for box in boxes]).T) / 2

    def _map(self, map_id: int) -> dict[str, Any]:
        world_map, scale = self.inventory.scene.world_map_of[map_id], self.geometry.on(map_id).scale
        fields = {"id": map_id, "world": world_map.world or f"map {map_id}", "in_metres": world_map.is_metric}
        metres = {"metres_per_unit": round(scale.metres.value, 4), "scale_error": round(scale.metres.error, 3)}
        return fields | ({"scale": scale.source} | metres if scale.is_known else {})

    def _place(self, place_id: int) -> dict[str, Any]:
        fields: dict[str, Any] = {"kind": self.places.kind(place_id), "name": self.places.given.get(place_id)}
        if found := self.geometry.room(place_id):
            own, room = found
            fields |= {"map_id": own.id, "outline": own.to_world(own.polygon(room))}
            fields["area_m2"] = round(own.area(room, fields["kind"]).value, 1) if own.scale.is_known else None
        return fields

    def _object(self, instance: Instance) -> dict[str, Any]:
        own, crop = self.geometry.of(instance), self.inventory.components.crops.vector(instance.detection_ids[0])
        box, turn = own.body(instance).box, own.layout.world_from_level[:3, :3].astype(float)
        cos, sin = np.cos(box.yaw), np.sin(box.yaw)
        return {
            "centre": own.to_world(box.centre),
            "axes": ([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] @ turn.T).round(4).tolist(),
            "size": [round(side / own.scale.metres.value, 3) for side in box.size],
            "size_m": [round(side, 3) for side in box.size] if own.scale.is_known else None,
            "colour": self.quality(crop, "thing", COLOURS),
            "views": self.seen_in(instance),
        }
