"""Which objects stand in a relation to which others."""

import math
from collections import defaultdict

from ...memory.objects.instances import Instance
from ...memory.places.boxes import bearing
from ...memory.places.relations import ABOVE, HANGS, INSIDE, NEXT_TO, NEXT_TO_M, ON, SLACK_M, STANDS, UNDER
from ..graph.scene_graph import SceneGraph
from .members import Member

NEAR_M = 1.0
# A thing is to the side of another, or in front of it or behind it, within this distance and this many degrees.
SIDE_M, SIDE_DEGREES = 2.5, 60
SIDES = {"behind": 0, "left of": 90, "in front of": 180, "right of": -90}
# What each word may mean. "Above" is also said of what lies on a thing, and "in" of what a place or a thing has at all.
MEANINGS = {
    "on": {ON},
    "inside": {INSIDE},
    "under": {UNDER},
    "above": {ABOVE, ON},
    "next to": {NEXT_TO},
    "in": {ON, INSIDE},
}
# Above a door, a thing that hangs is on the ceiling.
CEILING_M = 2.1


def pairs(
    graph: SceneGraph, members: list[Member], relation: str, others: list[Member]
) -> dict[Instance, list[Instance]]:
    """For each member that stands so to any of the others, those."""
    some, anchors = ([one.instance for one in own if one.instance] for own in (members, others))
    reach_m, found = SIDE_M if relation in SIDES else NEAR_M if relation == "near" else NEXT_TO_M, defaultdict(list)
    for one, anchor in graph.nearby(some, anchors, reach_m):
        if _stands(graph, one, relation, anchor, reach_m):
            found[one].append(anchor)
    return found


def is_on_surface(graph: SceneGraph, instance: Instance, surface: str) -> bool:
    own = graph.geometry.of(instance)
    body, elevation = own.body(instance), own.elevation(instance)
    if surface in ("floor", "ground"):
        return HANGS not in body.traits and elevation < SLACK_M * (2 if STANDS in body.traits else 1)
    others = graph.nearby([instance], graph.likely_in[instance.place_id], 0)
    is_held_up = any(graph.relations(*pair) & {ON, INSIDE} for pair in others)
    is_hung = (
        not is_held_up
        and STANDS not in body.traits
        and elevation > 4 * SLACK_M
        and (HANGS in body.traits or body.box.length > 2 * SLACK_M)
    )
    return is_hung and (elevation > CEILING_M) == (surface == "ceiling")


def is_between(graph: SceneGraph, instance: Instance, first: Instance, second: Instance) -> bool:
    """From it they lie in nearly opposite directions."""
    if instance in (first, second) or not (shared := graph.geometry.shared(instance, first, second)):
        return False
    return abs(bearing(*(shared.body(one).box.centre[:2] for one in (instance, first, second)))) > 180 - SIDE_DEGREES


def _stands(graph: SceneGraph, one: Instance, relation: str, anchor: Instance, reach_m: float) -> bool:
    if relation in MEANINGS:
        return bool(graph.relations(one, anchor) & MEANINGS[relation])
    shared = graph.geometry.shared(one, anchor)
    assert shared
    box, base = shared.body(one).box, shared.body(anchor).box
    if box.gap(base) > reach_m or relation == "near":
        return box.gap(base) <= reach_m
    # Sides are as the camera had them in its clearest view of the anchor.
    (x, y), (camera_x, camera_y) = base.centre[:2], shared.path[shared.row_of(anchor), :2].tolist()
    turn = bearing((x, y), (2 * x - camera_x, 2 * y - camera_y), box.centre[:2])
    is_apart = not graph.relations(one, anchor) & {ON, INSIDE} and math.dist(box.centre[:2], (x, y)) > SLACK_M
    return is_apart and abs((turn - SIDES[relation] + 180) % 360 - 180) < SIDE_DEGREES
