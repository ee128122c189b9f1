"""Decides, visit by visit, which place each one is in, and joins their maps."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from .maps import Map, align, facing_alike, join, link_edge, map_shot
from .pose_graph import Edge
from .records import Geometry, Keyframe, Link
from .store import Store
from .visits import SHORT_SHOT, Stay

FEWEST_VIEWS = 8
# Of the views that should match if two maps show one place, true revisits confirm over 0.7 and look-alikes under 0.35.
CONFIRMED = 0.55
# Without a map to test, this share of a visit's keyframes must match the place over a fifth of the image.
MATCHED, WIDE_SPREAD = 0.5, 0.2


@dataclass(frozen=True)
class Revisit:
    visit_id: int
    earlier_visit_id: int
    views: int
    """The number of keyframes that bear it out."""


@dataclass(frozen=True)
class Atlas:
    """What the visits so far add up to. Visits are numbered from 1, and a place has the number of its first."""

    place_of_visit: dict[int, int] = field(default_factory=dict)
    visit_of_keyframe: dict[int, int] = field(default_factory=dict)
    maps: list[Map] = field(default_factory=list)
    revisits: list[Revisit] = field(default_factory=list)

    def place_of(self, keyframe_id: int) -> int:
        return self.place_of_visit[self.visit_of_keyframe[keyframe_id]]

    def extended(self, stay: Stay, store: Store) -> "Atlas":
        """This atlas with one more visit. Nothing is changed in place, so a visit still going on can be tried again."""
        visit_id, keyframes = len(self.place_of_visit) + 1, stay.keyframes
        atlas = replace(
            self,
            place_of_visit=self.place_of_visit | {visit_id: visit_id},
            visit_of_keyframe=self.visit_of_keyframe | {keyframe.id: visit_id for keyframe in keyframes},
        )
        atlas = atlas._recognised(stay.replaces, 0)
        retraced = [(keyframe.id, keyframe.retraces) for keyframe in keyframes if keyframe.retraces]
        if not stay.learned:
            # A visit that taught nothing leaves every map, and so every count, exactly as it was.
            return atlas._recognised(retraced, len(keyframes) / 3)

        links, geometry = store.links(keyframe.id for keyframe in keyframes), cache(store.geometry)
        atlas = atlas._recognised(retraced, max(MATCHED * len(keyframes), 1))
        if max(map(len, stay.shots)) < max(SHORT_SHOT, len(keyframes) / 2):
            wide = [(link.keyframe_id, link.earlier_id) for link in links if link.spread >= WIDE_SPREAD]
            atlas = atlas._recognised(wide, MATCHED * len(keyframes))
        for shot in stay.shots:
            atlas = atlas._with_shot(shot, links, geometry)
        return atlas

    def _with_shot(self, shot: list[Keyframe], links: list[Link], geometry: Callable[[int], Geometry]) -> "Atlas":
        own = {keyframe.id: geometry(keyframe.id) for keyframe in shot}
        links = [link for link in links if link.keyframe_id in own]
        current = map_shot(own, [link for link in links if link.earlier_id in own])
        atlas, apart = self, []
        for earlier in self.maps:
            between = (link for link in links if link.earlier_id in earlier.depths)
            edges = [
                edge for link in between if (edge := link_edge(link, own[link.keyframe_id], geometry(link.earlier_id)))
            ]
            same_place = bool(edges) and atlas.place_of(edges[0].first) == atlas.place_of(shot[0].id)
            if joined := _joined(earlier, current, edges, set(own), 1 if same_place else FEWEST_VIEWS):
                current, agreeing = joined
                atlas = atlas._recognised([(edge.second, edge.first) for edge in agreeing], 0)
            else:
                apart.append(earlier)
        return replace(atlas, maps=[*apart, current])

    def _recognised(self, matches: list[tuple[int, int]], needed: float) -> "Atlas":
        """Put the last visit in the place that most (keyframe, earlier keyframe) matches lead to, if enough do."""
        visit_id = len(self.place_of_visit)
        by_place = defaultdict[int, dict[int, int]](dict)
        for keyframe_id, earlier_id in matches:
            if self.visit_of_keyframe[earlier_id] != visit_id:
                by_place[self.place_of(earlier_id)].setdefault(keyframe_id, self.visit_of_keyframe[earlier_id])
        place_id, views = max(by_place.items(), key=lambda item: len(item[1]), default=(0, {}))
        if not views or len(views) < needed or place_id == self.place_of_visit[visit_id]:
            return self
        same = {place_id, self.place_of_visit[visit_id]}
        places = {visit: min(same) if place in same else place for visit, place in self.place_of_visit.items()}
        revisit = Revisit(visit_id, Counter(views.values()).most_common(1)[0][0], len(views))
        return replace(self, place_of_visit=places, revisits=[*self.revisits, revisit])


def _joined(
    earlier: Map, later: Map, edges: list[Edge], tested: set[int], fewest: int
) -> tuple[Map, list[Edge]] | None:
    """The joint map and the edges that prove it, unless too many views that ought to match fail to."""
    if len({edge.second for edge in edges}) < fewest:
        return None
    alignment = align(earlier, later, edges)
    agreeing = {edge.second for edge in alignment.edges}
    expected = tested.intersection(facing_alike(earlier, later, alignment.earlier_from_later).tolist())
    # Where the paths hardly meet, few views can be tested, and the rest of the case rests on the share that agrees.
    untested = max(FEWEST_VIEWS - len(expected), 0)
    share = max(len(agreeing) / min(len(tested), len(earlier.depths)), fewest == 1)
    if len(agreeing) < fewest or len(agreeing & expected) + untested * share < CONFIRMED * (len(expected) + untested):
        return None
    return join(earlier, later, edges, alignment.earlier_from_later), alignment.edges
