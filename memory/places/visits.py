"""Cuts each segment into visits to rooms, and finds the moments at which the camera came back to an earlier view."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from ..mapping.atlas import WIDE_SPREAD, Atlas
from ..mapping.odometry import WINDOW
from ..mapping.segments import Segment
from ..storage.records import Keyframe, SourceRecord
from .scene import Revisit, Visit, visit_at
from .world_maps import WorldMap

# A step through a doorway and back is no visit.
SHORTEST_VISIT_S = 3.0
# A loop needs a neighbour that agrees with it, within this many keyframes at each end.
NEIGHBOURS = 3

Room = tuple[int, ...]


def find_visits(
    segments: list[Segment], atlas: Atlas, world_maps: list[WorldMap], sources: Mapping[int, SourceRecord]
) -> list[Visit]:
    room_of: dict[int, Room] = {}
    first_room: dict[int, Room] = {}
    for world_map in world_maps:
        if len(set(world_map.rooms)) > 1:
            room_of |= {key: (world_map.id, room) for key, room in zip(world_map.keyframe_ids, world_map.rooms)}
            first_room.setdefault(atlas.site_of(world_map.id), room_of[world_map.keyframe_ids[0]])
    visits, place_of = [], dict[Room, int]()
    for segment in segments:
        keyframes = segment.keyframes
        site = atlas.site_of(keyframes[0].id)
        earlier = {one.id: 0 if segment.is_apart else one.retraces or 0 for one in keyframes}
        known = (room_of.get(one.id) or room_of.get(earlier[one.id]) for one in keyframes)
        room = room_of.get(segment.follows or 0) or next(filter(None, known), first_room.get(site, (site,)))
        for one in keyframes:
            room = room_of[one.id] = room_of.get(one.id) or room_of.get(earlier[one.id]) or room
        starts = _entries(keyframes, room_of, segment.end_s)
        for (room, first), end_s in zip(starts, [*(one.time_s for _, one in starts[1:]), segment.end_s]):
            if segment.follows and first is keyframes[0] and place_of.get(room) == visits[-1].place_id:
                visits[-1] = replace(visits[-1], end_s=end_s)
                continue
            number, name = len(visits) + 1, sources[first.source_id].name
            place_id = place_of.setdefault(room, number)
            visits.append(Visit(number, place_id, name, first.source_id, first.time_s, end_s, first.id))
    return visits


def _entries(keyframes: list[Keyframe], room_of: Mapping[int, Room], end_s: float) -> list[tuple[Room, Keyframe]]:
    """Each room that was entered and stayed in, with the first keyframe there."""
    runs = [(room, next(run)) for room, run in groupby(keyframes, lambda one: room_of[one.id])]
    ends_s = [*(first.time_s for _, first in runs[1:]), end_s]
    lasting = [run for run, until_s in zip(runs, ends_s) if until_s - run[1].time_s >= SHORTEST_VISIT_S] or runs[:1]
    entries = [next(run) for _, run in groupby(lasting, lambda run: run[0])]
    return [(entries[0][0], keyframes[0]), *entries[1:]]


def find_loops(
    keyframes: Mapping[int, Keyframe], links: list[tuple[int, int, float]], visits: list[Visit]
) -> dict[int, int]:
    """For each keyframe that shows an earlier view of its place again, that view. `links` come best first."""
    retraces = [(one.id, one.retraces, 1.0) for one in keyframes.values() if one.retraces]
    candidates = defaultdict[int, list[tuple[int, float]]](list)
    for key, earlier, spread in retraces + links:
        here, there = visit_at(visits, key), visit_at(visits, earlier)
        if here.place_id == there.place_id and (here != there or key - earlier > WINDOW):
            candidates[key].append((earlier, spread))

    def is_borne_out(key: int, earlier: int) -> bool:
        near = (candidates.get(key + step, []) for step in range(-NEIGHBOURS, NEIGHBOURS + 1) if step)
        return any(
            abs(other - earlier) <= NEIGHBOURS and spread >= WIDE_SPREAD for own in near for other, spread in own
        )

    loops = {key: next((one for one, _ in own if is_borne_out(key, one)), 0) for key, own in sorted(candidates.items())}
    return {key: earlier for key, earlier in loops.items() if earlier}


def find_revisits(visits: list[Visit], loops: Mapping[int, int]) -> list[Revisit]:
    views = defaultdict[int, Counter[int]](Counter)
    for key, earlier in loops.items():
        if visit_at(visits, key) != visit_at(visits, earlier):
            views[visit_at(visits, key).id][visit_at(visits, earlier).id] += 1
    return [
        Revisit(visit.id, max(views[visit.id], key=views[visit.id].__getitem__, default=visit.place_id),
                views[visit.id].total())
        for visit in visits
        if visit.id != visit.place_id
    ]  # fmt: skip
