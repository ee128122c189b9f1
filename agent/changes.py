"""What has moved, gone or come since it was first seen."""

import math

from ..memory.things import Thing
from .answers import Change
from .inventory import PRESENT, Inventory

NEW, MOVED, PASSED = "new", "moved", "came and went"
# So few of its sightings may be of something else, and don't show that it was there all along.
STRAY_ONE_IN = 10


def changes(inventory: Inventory) -> list[Change]:
    """The latest first."""
    found = []
    for thing, listed in inventory.objects.items():
        if not (thing.absent_ids or thing.former_position):
            continue
        seen, away = inventory.seen_in(thing), inventory.away_in(thing)
        arrived = seen[len(seen) // STRAY_ONE_IN]
        is_new = bool(away) and away[0] < arrived and not thing.former_position
        if listed.status != PRESENT:
            emptied = [key for key in away if key > seen[-1]]
            shown = [listed.evidence, inventory.evidence_at(emptied[len(emptied) // 2])]
            found.append(Change(PASSED if is_new else listed.status, listed, inventory.overall_s(emptied[0]), shown))
        elif thing.former_position and thing.arrival_id in inventory.keyframes:
            is_metric = inventory.scene.chart_of[thing.map_id].is_metric
            distance_m = round(math.dist(thing.position, thing.former_position), 2) if is_metric else None
            shown = [listed.evidence, inventory.evidence_of(thing, near=0)]
            found.append(Change(MOVED, listed, inventory.overall_s(thing.arrival_id), shown, distance_m))
        elif is_new:
            first = min(key for key in seen if key > away[0])
            found.append(Change(NEW, listed, inventory.overall_s(first), [listed.evidence]))
    things = {thing.id: thing for thing in inventory.objects}
    whole = [
        change
        for change in found
        if not any(
            other.kind == change.kind and _is_part(things[change.object.id], things[other.object.id]) for other in found
        )
    ]
    return sorted(whole, key=lambda change: -change.noticed_s)


def _is_part(part: Thing, whole: Thing) -> bool:
    """A pot goes with its plant, and isn't news of its own."""
    is_within = part.map_id == whole.map_id and math.dist(part.position[:2], whole.position[:2]) < whole.radius
    return is_within and part.side_px < 0.8 * whole.side_px
