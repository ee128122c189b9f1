"""What has moved, gone or come since it was first seen."""

import math

from ...memory.objects.instances import Instance
from ..answers import Change
from .inventory import PRESENT, Inventory

NEW, MOVED, PASSED = "new", "moved", "came and went"
# So few of its detections may be of something else, and don't show that it was there all along.
STRAY_ONE_IN = 10


def changes(inventory: Inventory) -> list[Change]:
    """The latest first."""
    found = []
    for instance, listed in inventory.likely.items():
        if not (instance.absent_ids or instance.former_position):
            continue
        seen, away = inventory.seen_in(instance), inventory.away_in(instance)
        arrived = seen[len(seen) // STRAY_ONE_IN]
        is_new = bool(away) and away[0] < arrived and not instance.former_position
        if listed.status != PRESENT:
            emptied = [key for key in away if key > seen[-1]]
            shown = [listed.evidence, inventory.evidence_at(emptied[len(emptied) // 2])]
            found.append(Change(PASSED if is_new else listed.status, listed, inventory.overall_s(emptied[0]), shown))
        elif instance.former_position and instance.arrival_id in inventory.keyframes:
            is_metric = inventory.scene.world_map_of[instance.map_id].is_metric
            distance_m = round(math.dist(instance.position, instance.former_position), 2) if is_metric else None
            shown = [listed.evidence, inventory.evidence_of(instance, near=0)]
            found.append(Change(MOVED, listed, inventory.overall_s(instance.arrival_id), shown, distance_m))
        elif is_new:
            first = min(key for key in seen if key > away[0])
            found.append(Change(NEW, listed, inventory.overall_s(first), [listed.evidence]))
    instances = {instance.id: instance for instance in inventory.likely}
    whole = [
        change
        for change in found
        if not any(
            other.kind == change.kind and _is_part(instances[change.object.id], instances[other.object.id])
            for other in found
        )
    ]
    return sorted(whole, key=lambda change: -change.noticed_s)


def _is_part(part: Instance, whole: Instance) -> bool:
    """A pot goes with its plant, and isn't news of its own."""
    is_within = part.map_id == whole.map_id and math.dist(part.position[:2], whole.position[:2]) < whole.radius
    return is_within and part.side_px < 0.8 * whole.side_px
