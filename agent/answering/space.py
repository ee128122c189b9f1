"""Where things are, what is around them, and how to get there."""

import math
from collections import Counter
from itertools import pairwise

import networkx as nx

from ...memory.objects.instances import Instance
from ..answers import Answer
from ..inventory.inventory import PRESENT
from ..language.nouns import counted, indefinite
from ..retrieval.landmarks import landmark_of
from ..retrieval.search import Glimpse
from .inquiry import Inquiry, UnanswerableError, listed

MOST_NEIGHBOURS = 4
# Without metres, "near" is this many of the thing's own radii.
NEAR_M, NEAR_RADII = 1.0, 3.0


def where(inquiry: Inquiry) -> Answer:
    is_first, subject = inquiry.plan.relation == "first", inquiry.plan.subjects[0]
    if inquiry.places.is_room(subject) and (place_ids := inquiry.places.called(subject)):
        return _way(inquiry, inquiry.inventory.visits[-1].place_id, place_ids)
    found = inquiry.needed(subject)
    chosen = found[0] if is_first else found[-1]
    glimpse = inquiry.topic = chosen.best
    evidence, landmark = inquiry.evidence(glimpse), landmark_of(inquiry.search, glimpse)
    spot = f"by the {landmark} " * bool(landmark) + f"in {inquiry.places.label(evidence.place_id)}"
    moment = inquiry.when(chosen.first_id if is_first else chosen.last_id)
    text = f"I {'first' if is_first else 'last'} saw {indefinite(glimpse.noun)} {spot}, at {moment}."
    if glimpse.instance and (status := inquiry.inventory.status(glimpse.instance)) != PRESENT:
        text += f" It is no longer there ({status})."
    others = {
        one.best.instance: one.best for one in found if one.best.instance and one.best.instance is not glimpse.instance
    }
    if others:
        text += f" I know of {len(others)} more."
    return inquiry.answer(text, spot, [evidence, *map(inquiry.evidence, others.values())])


def near(inquiry: Inquiry) -> Answer:
    inventory = inquiry.inventory
    glimpse = inquiry.topic = max(
        (one.best for one in inquiry.needed(inquiry.plan.subjects[0])), key=lambda one: one.score
    )
    if (instance := glimpse.instance) is None:
        if (landmark := landmark_of(inquiry.search, glimpse)) is None:
            raise UnanswerableError(f"I saw nothing that I could name near the {glimpse.noun}.")
        return inquiry.answer(f"The {glimpse.noun} was by the {landmark}.", landmark, [inquiry.evidence(glimpse)])
    is_metric = inventory.scene.world_map_of[instance.map_id].is_metric
    reach = NEAR_M if is_metric else NEAR_RADII * instance.radius
    others = (one for one in inventory.objects if one is not instance and inquiry.holds(one))
    gaps = {
        one: math.dist(one.position, instance.position) - (one.radius + instance.radius) / 2
        for one in others
        if (one.map_id, one.place_id) == (instance.map_id, instance.place_id) and inventory.status(one) == PRESENT
    }
    ranked = sorted(gaps, key=gaps.__getitem__)
    nearest = [one for one in ranked if gaps[one] < reach][:MOST_NEIGHBOURS] or ranked[:1]
    inquiry.steps.append(f"Measured from it to the {counted(len(gaps), 'other object')} of its place.")
    if not nearest:
        return inquiry.answer(f"I saw nothing near the {glimpse.noun}.", "nothing", [inquiry.evidence(glimpse)])
    names = [inventory.objects[one].name for one in nearest]
    phrases = [
        indefinite(name) + f" ({math.dist(one.position, instance.position):.1f} m)" * is_metric
        for name, one in zip(names, nearest)
    ]
    evidence = [*map(inventory.evidence_of, nearest), inquiry.evidence(glimpse)]
    return inquiry.answer(f"Nearest to the {glimpse.noun} I saw {listed(phrases)}.", ", ".join(names), evidence)


def contents(inquiry: Inquiry) -> Answer:
    objects = [one for instance, one in inquiry.inventory.objects.items() if inquiry.holds(instance)]
    if not inquiry.plan.time:
        objects = [one for one in objects if one.status == PRESENT]
    if not objects:
        return inquiry.answer(f"I saw nothing that I could name{inquiry.scope_text}.", "nothing")
    phrases = [counted(count, name) for name, count in Counter(one.name for one in objects).most_common()]
    evidence = [one.evidence for one in sorted(objects, key=lambda one: -one.confidence)]
    return inquiry.answer(f"I saw {listed(phrases)}{inquiry.scope_text}.", ", ".join(phrases), evidence)


def distance(inquiry: Inquiry) -> Answer:
    inventory, subjects = inquiry.inventory, inquiry.plan.subjects
    choices = [_instances(inquiry, subject) for subject in subjects]
    nouns = list(map(inquiry.noun, subjects))
    if len(subjects) == 2:
        pairs = [(one, other) for one in choices[0] for other in choices[1] if one is not other]
        measured = {
            pair: math.dist(pair[0].position, pair[1].position) for pair in pairs if pair[0].map_id == pair[1].map_id
        }
    else:
        last = inventory.keyframes[max(inventory.keyframes)]
        poses = {one: inventory.scene.world_map_of[one.map_id].pose_of(last.retraces or last.id) for one in choices[0]}
        measured = {
            (one,): math.dist(one.position, [row[3] for row in pose[:3]]) for one, pose in poses.items() if pose
        }
    if not measured:
        raise UnanswerableError("They are not on one map, so I can't measure between them.")
    measured = {
        instances: far
        for instances, far in measured.items()
        if inventory.scene.world_map_of[instances[0].map_id].is_metric
    }
    if not measured:
        raise UnanswerableError("I don't know the scale. With depth or poses I could answer in metres.")
    instances = min(measured, key=measured.__getitem__)
    value, other = (
        f"{measured[instances]:.1f} m",
        f"the {nouns[1]}" if len(nouns) == 2 else "the camera's last position",
    )
    inquiry.steps.append(f"Measured between centres, and took the nearest of {counted(len(measured), 'pair')}.")
    return inquiry.answer(f"The {nouns[0]} is {value} from {other}.", value, map(inventory.evidence_of, instances))


def route(inquiry: Inquiry) -> Answer:
    *origins, goal = inquiry.plan.subjects
    start = _places_of(inquiry, origins[0])[0] if origins else inquiry.inventory.visits[-1].place_id
    return _way(inquiry, start, _places_of(inquiry, goal))


def been_here(inquiry: Inquiry) -> Answer:
    inventory = inquiry.inventory
    now, last = inventory.visits[-1], max(inventory.keyframes)
    loops = [(key, old) for key, old in inventory.scene.loops if now.keyframe_id <= key <= last]
    earlier = [visit for visit in inventory.visits[:-1] if visit.place_id == now.place_id]
    inquiry.steps.append(
        f"Found {counted(len(earlier), 'earlier visit')} to this place, and {len(loops)} matching views."
    )
    if not earlier and not (loops and last - loops[-1][0] < 3):
        return inquiry.answer("No, this place is new to me.", False, [inventory.evidence_at(last)])
    key, old = loops[-1] if loops else (last, earlier[-1].keyframe_id)
    text = f"Yes. This is {inquiry.places.label(now.place_id)}, and I was here at {inquiry.when(old)}."
    return inquiry.answer(text, True, map(inventory.evidence_at, (old, key)))


def _instances(inquiry: Inquiry, subject: str) -> list[Instance]:
    glimpses: list[Glimpse] = [one.best for one in inquiry.needed(subject)]
    instances = inquiry.inventory.believed(subject, look_again=False) if subject == glimpses[0].noun else []
    if not (instances := instances or [one.instance for one in glimpses if one.instance]):
        raise UnanswerableError(f"I saw the {glimpses[0].noun} too briefly to place it.")
    return instances


def _places_of(inquiry: Inquiry, subject: str) -> list[int]:
    if found := inquiry.places.called(subject):
        return found
    if inquiry.places.is_room(subject) or not inquiry.is_noun(subject):
        raise UnanswerableError(f"I don't know of a place called {subject!r}.")
    return [inquiry.evidence(one.best).place_id for one in reversed(inquiry.needed(subject))]


def _way(inquiry: Inquiry, start: int, goals: list[int]) -> Answer:
    inventory, doors = inquiry.inventory, nx.Graph()
    doors.add_node(start)
    for before, after in pairwise(inventory.visits):
        # A cut in a video is no door.
        if inventory.keyframes[after.keyframe_id].shot_id < after.keyframe_id:
            doors.add_edge(before.place_id, after.place_id, keyframe_id=after.keyframe_id)
    paths = nx.single_source_shortest_path(doors, start)
    inquiry.steps.append(f"Searched the {counted(doors.number_of_edges(), 'way')} between places that I have walked.")
    if (path := min((paths[goal] for goal in goals if goal in paths), key=len, default=None)) is None:
        ends = inquiry.places.label(start), inquiry.places.label(goals[0])
        raise UnanswerableError("I haven't seen a way from {} to {}.".format(*ends))
    labels = list(map(inquiry.places.label, path))
    if len(path) == 1:
        return inquiry.answer(f"That is in {labels[0]}, where the way starts.", labels[0])
    text = f"From {labels[0]}, go " + f"through {listed(labels[1:-1] or [''])} " * (len(path) > 2) + f"to {labels[-1]}."
    return inquiry.answer(
        text, ", ".join(labels), (inventory.evidence_at(doors.edges[door]["keyframe_id"]) for door in pairwise(path))
    )
