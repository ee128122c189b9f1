"""What a memory knows at one moment: its visits, places and things, and the graph that ties them together."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import networkx as nx

from ..objects.instances import Instance
from .layouts import Layout
from .world_maps import WorldMap


@dataclass(frozen=True)
class Visit:
    """One segment in a place. Times are on the source's clock."""

    id: int
    place_id: int
    source: str
    source_id: int
    start_s: float
    end_s: float
    keyframe_id: int
    """The first."""


def visit_at(visits: list[Visit], keyframe_id: int) -> Visit:
    return visits[bisect_right(visits, keyframe_id, key=lambda visit: visit.keyframe_id) - 1]


@dataclass(frozen=True)
class Revisit:
    visit_id: int
    earlier_visit_id: int
    views: int
    """The number of keyframes that bear it out."""


@dataclass(frozen=True)
class Place:
    id: int
    visits: list[Visit]
    revisits: list[Revisit]


@dataclass(frozen=True)
class Scene:
    visits: list[Visit]
    revisits: list[Revisit]
    loops: list[tuple[int, int]]
    """Each keyframe that shows an earlier view again, with that view."""
    instances: list[Instance]
    world_maps: list[WorldMap]
    layouts: list[Layout]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Scene":
        return cls(
            [Visit(**visit) for visit in fields["visits"]],
            [Revisit(**revisit) for revisit in fields["revisits"]],
            [(key, earlier) for key, earlier in fields["loops"]],
            [Instance(**instance) for instance in fields["instances"]],
            [WorldMap(**world_map) for world_map in fields["world_maps"]],
            [Layout(**layout) for layout in fields["layouts"]],
        )

    @cached_property
    def world_map_of(self) -> dict[int, WorldMap]:
        return {world_map.id: world_map for world_map in self.world_maps}

    @cached_property
    def layout_of(self) -> dict[int, Layout]:
        return {layout.map_id: layout for layout in self.layouts}

    @cached_property
    def graph(self) -> nx.MultiDiGraph:
        """Nodes are ("place", id) and ("visit", id). Edges have the keys "in", "transition" and "revisit"."""
        graph = nx.MultiDiGraph()
        for visit in self.visits:
            graph.add_node(("visit", visit.id), visit=visit)
            graph.add_edge(("visit", visit.id), ("place", visit.place_id), "in")
        for before, after in pairwise(self.visits):
            if before.source_id == after.source_id:
                graph.add_edge(("visit", before.id), ("visit", after.id), "transition", time_s=after.start_s)
        for revisit in self.revisits:
            graph.add_edge(("visit", revisit.visit_id), ("visit", revisit.earlier_visit_id), "revisit", revisit=revisit)
        return nx.freeze(graph)

    def places(self) -> list[Place]:
        graph, places = self.graph, []
        for place_id in sorted({visit.place_id for visit in self.visits}):
            nodes = sorted(graph.predecessors(("place", place_id)))
            revisits = [edge["revisit"] for _, _, edge in graph.out_edges(nodes, data=True) if "revisit" in edge]
            places.append(Place(place_id, [graph.nodes[node]["visit"] for node in nodes], revisits))
        return places
