"""The graph that questions run over. Each part is worked out when a question first needs it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from ...memory.objects.instances import Instance
from ...memory.places.relations import NEXT_TO_M, relations
from ..answers import Evidence
from ..inventory.inventory import PRESENT, Inventory
from ..inventory.naming import COLOURS
from ..language.text_embeddings import embed_nouns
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
        self._qualities: dict[tuple[str, str], np.ndarray] = {}

    def nearby(
        self, some: list[Instance], others: list[Instance], reach_m: float
    ) -> Iterator[tuple[Instance, Instance]]:
        """The pairs in one place and on one map that may be this close, from a spatial index of the second list."""
        groups = defaultdict[tuple[int, int], tuple[list[Instance], list[Instance]]](lambda: ([], []))
        for side, own in enumerate((some, others)):
            for one in own:
                groups[one.map_id, one.place_id][side].append(one)
        for first, second in groups.values():
            if first and second:
                (centres, radii), (spots, own_radii) = self._circles(first), self._circles(second)
                found = KDTree(spots).query_ball_point(centres, radii + own_radii.max() + reach_m)
                yield from (
                    (one, second[at]) for one, near in zip(first, found) for at in near if second[at] is not one
                )

    def relations(self, one: Instance, other: Instance) -> set[str]:
        """Those in which the first stands to the second. They must be on one map."""
        return relations(self.geometry.body(one), self.geometry.body(other))

    def quality(self, vector: np.ndarray, noun: str, choices: list[str]) -> str:
        """The colour or material that a crop of the noun shows."""
        if (key := (noun, choices[0])) not in self._qualities:
            self._qualities[key] = embed_nouns(self.inventory.components.models, [f"{one} {noun}" for one in choices])
        return choices[int((self._qualities[key] @ vector).argmax())]

    def with_scale(self, evidence: Evidence, map_id: int) -> Evidence:
        scale = self.geometry.scale(map_id)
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
        for one, other in self.nearby(present, present, NEXT_TO_M):
            for relation in sorted(self.relations(one, other)):
                graph.add_edge(("object", one.id), ("object", other.id), relation)
        return nx.freeze(graph)

    def _circles(self, instances: Iterable[Instance]) -> tuple[np.ndarray, np.ndarray]:
        boxes = [self.geometry.body(one).box for one in instances]
        return np.array([box.centre[:2] for box in boxes]), np.hypot(*np.array([box.size[:2] for box in boxes]).T) / 2

    def _map(self, map_id: int) -> dict[str, Any]:
        world_map, scale = self.inventory.scene.world_map_of[map_id], self.geometry.scale(map_id)
        fields = {"id": map_id, "world": world_map.world or f"map {map_id}", "in_metres": world_map.is_metric}
        metres = {"metres_per_unit": round(scale.metres.value, 4), "scale_error": round(scale.metres.error, 3)}
        return fields | ({"scale": scale.source} | metres if scale.is_known else {})

    def _place(self, place_id: int) -> dict[str, Any]:
        fields: dict[str, Any] = {"kind": self.places.kind(place_id), "name": self.places.given.get(place_id)}
        if found := self.geometry.outline(place_id):
            (map_id, outline), area = found, self.geometry.area(place_id)
            fields["map_id"] = map_id
            fields["outline"] = self.geometry.to_world(
                map_id, [(*corner, outline.bottom) for corner in outline.corners]
            )
            fields["area_m2"] = round(area.value, 1) if area else None
        return fields

    def _object(self, instance: Instance) -> dict[str, Any]:
        inventory, geometry, map_id = self.inventory, self.geometry, instance.map_id
        box, scale = geometry.body(instance).box, geometry.scale(map_id)
        cos, sin = np.cos(box.yaw), np.sin(box.yaw)
        turn = inventory.scene.layout_of[map_id].world_from_level[:3, :3].astype(float)
        return {
            "centre": geometry.to_world(map_id, box.centre),
            "axes": ([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] @ turn.T).round(4).tolist(),
            "size": [round(side / scale.metres.value, 3) for side in box.size],
            "size_m": [round(side, 3) for side in box.size] if scale.is_known else None,
            "colour": self.quality(inventory.components.crops.vector(instance.detection_ids[0]), "thing", COLOURS),
            "views": inventory.seen_in(instance),
        }
