"""All that the page draws of one snapshot, as JSON."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from ...memory.places.world_maps import WorldMap
from ...sensors.tracking.keyframes import CUT
from ..inventory.inventory import Inventory
from ..retrieval.places import PlaceNames

MOST_PATH_POINTS = 600


def overview(inventory: Inventory, names: PlaceNames) -> dict[str, Any]:
    visits, keyframes = inventory.visits, inventory.keyframes
    usual = np.median([one.surprise for one in keyframes.values()] or [0])
    ways = Counter(
        (*sorted((one.place_id, after.place_id)), keyframes[after.keyframe_id].shot_id == after.keyframe_id)
        for one, after in pairwise(visits)
        if one.source_id == after.source_id and one.place_id != after.place_id
    )
    return {
        "name": inventory.store.database.folder.resolve().name,
        "length_s": inventory.length_s,
        "keyframes": [[key, round(inventory.overall_s(key), 2)] for key in keyframes],
        "surprises": [
            key for key, one in keyframes.items() if one.surprise > CUT / 2 + 4 * usual and key != min(keyframes)
        ],
        "sources": [
            {"id": one.id, "name": one.name, "offset_s": one.overall_s(0)} for one in inventory.sources.values()
        ],
        "visits": [
            {"id": one.id, "place_id": one.place_id, "keyframe_id": one.keyframe_id}
            | {key: inventory.sources[one.source_id].overall_s(getattr(one, key)) for key in ("start_s", "end_s")}
            for one in visits
        ],
        "places": [
            {
                "id": one.id,
                "name": names.given.get(one.id) or names.kind(one.id),
                "keyframe_id": names.best_view(one.id),
            }
            for one in visits
            if one.id == one.place_id
        ],
        "ways": [{"places": [first, second], "is_cut": is_cut} for first, second, is_cut in ways],
        "maps": [_map(world_map, inventory) for world_map in inventory.scene.world_maps],
        "objects": [one.to_json() for one in inventory.objects.values()],
        "corrections": [{"id": one.id, "kind": one.kind, "words": one.words} for one in inventory.corrections],
    }


def _map(world_map: WorldMap, inventory: Inventory) -> dict[str, Any]:
    """`axes` turn a position into east and north. A caller's world may have any axis up."""
    up = -world_map.poses[:, :3, 1].mean(0)
    up = np.eye(3)[np.abs(up).argmax()] * np.sign(up[np.abs(up).argmax()])
    east = np.roll(np.abs(up), 1)
    axes, step = np.array([east, np.cross(up, east)]), 1 + len(world_map.poses) // MOST_PATH_POINTS
    spots, headings = (world_map.poses[::step, :3, column] @ axes.T for column in (3, 2))
    path = zip(world_map.keyframe_ids[::step], np.hstack([spots, headings]).round(3).tolist())
    return {
        "id": world_map.id,
        "in_metres": world_map.is_metric,
        "axes": axes.tolist(),
        "path": [[key, inventory.visit_at(key).id, *pose] for key, pose in path],
    }
