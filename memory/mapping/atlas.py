"""Decides, segment by segment, which site each one is in, and joins their maps. A site is one room or several."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from ..storage.records import Geometry, Keyframe, Link
from ..storage.store import Store
from .maps import FIRM_SPREAD, Map, align, facing_alike, join, join_by_poses, link_edge, map_shot
from .pose_graph import Edge
from .segments import SHORT_SHOT, Segment

FEWEST_VIEWS = 8
# Of the views that should match if two maps show one place, true revisits confirm over 0.7 and look-alikes under 0.35.
CONFIRMED = 0.55
# Without a map to test, this share of a visit's keyframes must match the place over a fifth of the image.
MATCHED, WIDE_SPREAD = 0.5, 0.2
# A match this good, within this many keyframes of the end of one shot and the start of another, is proof enough.
SEAM_SPREAD, SEAM_MATCHES, SEAM = 0.33, 30, 3


@dataclass(frozen=True)
class Atlas:
    """What the segments so far add up to. Segments are numbered from 1, and a site has the number of its first."""

    site_of_segment: dict[int, int] = field(default_factory=dict)
    segment_of_keyframe: dict[int, int] = field(default_factory=dict)
    maps: list[Map] = field(default_factory=list)

    def site_of(self, keyframe_id: int) -> int:
        return self.site_of_segment[self.segment_of_keyframe[keyframe_id]]

    def extended(self, segment: Segment, store: Store) -> "Atlas":
        """This atlas with one more segment. Nothing changes in place, so a growing segment can be tried again."""
        segment_id, keyframes = len(self.site_of_segment) + 1, segment.keyframes
        atlas = replace(
            self,
            site_of_segment=self.site_of_segment | {segment_id: segment_id},
            segment_of_keyframe=self.segment_of_keyframe | {keyframe.id: segment_id for keyframe in keyframes},
        )
        atlas = atlas._recognised(segment.replaces, 0)
        atlas = atlas._recognised([(keyframes[0].id, segment.follows)] if segment.follows else [], 0)
        oldest = keyframes[0].id if segment.is_apart else 0
        retraced = [(one.id, one.retraces) for one in keyframes if one.retraces and one.retraces >= oldest]
        if not segment.learned:
            # A segment that taught nothing leaves every map, and so every count, exactly as it was.
            return atlas._recognised(retraced, len(keyframes) / 3)

        links = [link for link in store.links(keyframe.id for keyframe in keyframes) if link.earlier_id >= oldest]
        geometry = cache(store.geometry)
        atlas = atlas._recognised(retraced, max(MATCHED * len(keyframes), 1))
        if max(map(len, segment.shots)) < max(SHORT_SHOT, len(keyframes) / 2):
            wide = [(link.keyframe_id, link.earlier_id) for link in links if link.spread >= WIDE_SPREAD]
            atlas = atlas._recognised(wide, MATCHED * len(keyframes))
        for shot in segment.shots:
            atlas = atlas._with_shot(shot, segment.world, links, geometry, store)
        return atlas

    def _with_shot(
        self, shot: list[Keyframe], world: str, links: list[Link], geometry: Callable[[int], Geometry], store: Store
    ) -> "Atlas":
        own = {keyframe.id: geometry(keyframe.id) for keyframe in shot}
        links = [link for link in links if link.keyframe_id in own]
        current = map_shot(own, [link for link in links if link.earlier_id in own], world)
        atlas, apart = self, []
        for earlier in self.maps:
            between = [link for link in links if link.earlier_id in earlier.depths]
            edges = [
                edge for link in between if (edge := link_edge(link, own[link.keyframe_id], geometry(link.earlier_id)))
            ]
            same_site = bool(edges) and atlas.site_of(edges[0].first) == atlas.site_of(shot[0].id)
            fewest = 1 if same_site else min((_views_needed(link, shot, store) for link in between), default=1)
            if world in earlier.worlds and world in current.worlds:
                ends = earlier.worlds[world], next(key for key, frame in own.items() if frame.is_posed)
                current, agreeing = join_by_poses(earlier, current, {key: geometry(key) for key in ends}, edges)
                atlas = atlas._recognised([(edge.second, edge.first) for edge in agreeing] or [(ends[1], ends[0])], 0)
            elif joined := _joined(earlier, current, edges, set(own), fewest):
                current, agreeing = joined
                atlas = atlas._recognised([(edge.second, edge.first) for edge in agreeing], 0)
            else:
                apart.append(earlier)
        return replace(atlas, maps=[*apart, current])

    def _recognised(self, matches: list[tuple[int, int]], needed: float) -> "Atlas":
        """Put the last segment in the site that most (keyframe, earlier keyframe) matches lead to, if enough do."""
        segment_id, by_site = len(self.site_of_segment), defaultdict[int, set[int]](set)
        for keyframe_id, earlier_id in matches:
            if self.segment_of_keyframe[earlier_id] != segment_id:
                by_site[self.site_of(earlier_id)].add(keyframe_id)
        site_id, views = max(by_site.items(), key=lambda item: len(item[1]), default=(0, set()))
        if not views or len(views) < needed:
            return self
        same = {site_id, self.site_of_segment[segment_id]}
        sites = {segment: min(same) if site in same else site for segment, site in self.site_of_segment.items()}
        return replace(self, site_of_segment=sites)


def _views_needed(link: Link, shot: list[Keyframe], store: Store) -> int:
    """A shot's last keyframe may be a second short of its end, so a true seam may match only loosely."""
    if link.camera_from_earlier is None or link.spread < FIRM_SPREAD or not _is_seam(link, shot, store):
        return FEWEST_VIEWS
    return 1 if link.spread >= SEAM_SPREAD and len(link.pairs) >= SEAM_MATCHES else FEWEST_VIEWS // 2


def _is_seam(link: Link, shot: list[Keyframe], store: Store) -> bool:
    """Whether one shot takes up where the other left off, as the files of one recording do."""
    shot_id = store.keyframe(link.earlier_id).shot_id
    is_its_end = store.shot(shot_id, link.earlier_id + SEAM + 1 - shot_id)[-1].id < link.earlier_id + SEAM
    return (is_its_end and link.keyframe_id - shot[0].id < SEAM) or (
        link.earlier_id - shot_id < SEAM and shot[-1].id - link.keyframe_id < SEAM
    )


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
    share = max(len(agreeing) / min(len(tested), len(earlier.depths)), fewest < FEWEST_VIEWS)
    if len(agreeing) < fewest or len(agreeing & expected) + untested * share < CONFIRMED * (len(expected) + untested):
        return None
    return join(earlier, later, edges, alignment.earlier_from_later), alignment.edges
