"""On which side something is, the way to it, and the turns along a walk."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import networkx as nx

from ...memory.places.boxes import Point, bearing
from ..answers import Answer
from ..graph.metric_maps import MetricMap
from ..graph.sketches import Sketch
from ..language.nouns import counted
from ..language.phrasing import listed
from ..language.queries import Direction, Route, Turns
from ..language.selections import Camera, Selection
from .inquiry import Inquiry
from .locating import with_goal
from .measures import CAMERA
from .measuring import SKETCHED
from .members import Member, UnanswerableError

DEGREES = {
    "front": 0, "front-left": 45, "left": 90, "back-left": 135, "back": 180, "back-right": -135, "right": -90,
    "front-right": -45,
}  # fmt: skip
TURNS = {"left": 90, "right": -90, "back": 180}
TOLD = {"front": "straight ahead", "back": "behind"}
# Within this of the line between two answers, a bearing doesn't settle which.
CLOSE_DEGREES = 8
# Less than this is no turn.
STRAIGHT_DEGREES = 20
APART = "They are not on one map, so I can't tell the direction."


def direction(inquiry: Inquiry[Direction]) -> Answer:
    plan = inquiry.plan
    own, (target, standing, facing) = _placed(
        inquiry, [plan.of, plan.standing, plan.facing or plan.standing], from_any_view=plan.facing is not None
    )
    start, ahead = _viewpoint(inquiry, own, standing, facing if plan.facing else None)
    turn = bearing(start, ahead, _spot(inquiry, own, target))
    inquiry.topic = [target]
    inquiry.steps.append(f"On map {own.id} it is {abs(turn):.0f} degrees to the {'left' if turn > 0 else 'right'}.")
    ranked = sorted(plan.choices if len(plan.choices) > 1 else DEGREES, key=lambda side: _off(turn, DEGREES[side]))
    if len(plan.choices) > 1 and _off(turn, DEGREES[ranked[1]]) - _off(turn, DEGREES[ranked[0]]) < 2 * CLOSE_DEGREES:
        inquiry.notes.append(f"It is close to being {ranked[1]}.")
    view = (
        f"Standing by {inquiry.the(standing)}"
        if standing is not CAMERA
        else "As the camera saw it"
        if plan.facing
        else "From the camera's last position"
    )
    view += f"{' and' if standing is not CAMERA else ','} facing {inquiry.the(facing)}" if plan.facing else ""
    text = f"{view}, {inquiry.the(target)} is {TOLD.get(ranked[0], f'to the {ranked[0]}')}."
    evidence = [inquiry.evidence(one) for one in dict.fromkeys((target, standing, facing)) if one is not CAMERA]
    if len(plan.choices) == 1:
        is_so = _off(turn, DEGREES[plan.choices[0]]) < (90 if plan.choices[0] in ("left", "right") else 60)
        return inquiry.answer(f"{'Yes' if is_so else 'No'}. {text}", is_so, evidence)
    return inquiry.answer(text, ranked[0], evidence)


def turns(inquiry: Inquiry[Turns]) -> Answer:
    plan = inquiry.plan
    stops = [step for step in plan.steps if isinstance(step, Selection)]
    own, (standing, facing, *members) = _placed(inquiry, [plan.standing, plan.facing or plan.standing, *stops])
    (position, ahead), angles, told = _viewpoint(inquiry, own, standing, facing if plan.facing else None), [], []
    inquiry.topic, coming = members[::-1], list(members)
    for step in plan.steps:
        target = _spot(inquiry, own, coming[0])
        if step == "?":
            angles.append(bearing(position, ahead, target))
            told.append("go straight on" if abs(angles[-1]) < STRAIGHT_DEGREES else f"turn {_nearest_turn(angles[-1])}")
            ahead = target
        elif isinstance(step, Selection):
            told.append(f"walk to {inquiry.the(coming.pop(0))}")
            position, ahead = target, (2 * target[0] - position[0], 2 * target[1] - position[1])
        else:
            told.append(f"turn {step}")
            ahead = target
    inquiry.steps.append(f"The turns are of {listed([f'{one:.0f}' for one in angles])} degrees, with left above 0.")
    value, text = ", ".join(f"turn {_nearest_turn(one)}" for one in angles), f"{', '.join(told)}."
    offered = {
        letter: [TURNS[word] for word in re.findall("left|right|back", words.casefold())]
        for letter, words in plan.options.items()
    }
    if offered := {letter: own for letter, own in offered.items() if len(own) == len(angles)}:
        value = min(offered, key=lambda letter: sum(map(_off, angles, offered[letter])))
        text = f"{value}. {text[:1].upper()}{text[1:]}"
    return inquiry.answer(
        text, value, [inquiry.evidence(one) for one in dict.fromkeys((*members, standing, facing)) if one is not CAMERA]
    )


def route(inquiry: Inquiry[Route]) -> Answer:
    plan, places, doors = inquiry.plan, inquiry.places, inquiry.graph.walks.doorways
    start = None if isinstance(plan.start, Camera) else inquiry.selector.needed(plan.start)[0]
    origin = start.place_id if start else inquiry.inventory.visits[-1].place_id
    goals, paths = inquiry.selector.needed(plan.of), nx.single_source_shortest_path(doors, origin)
    inquiry.steps.append(f"Searched the {counted(doors.number_of_edges(), 'doorway')} that I have walked through.")
    if (
        goal := min(
            (one for one in goals if one.place_id in paths), key=lambda one: len(paths[one.place_id]), default=None
        )
    ) is None:
        raise UnanswerableError(
            f"I haven't seen a way from {places.label(origin)} to {places.label(goals[0].place_id)}."
        )
    inquiry.topic, path = [goal], paths[goal.place_id]
    labels = list(map(places.label, path))
    text = f"That is in {labels[0]}, where the way starts."
    if len(path) > 1:
        text = (
            f"From {labels[0]}, go "
            + f"through {listed(labels[1:-1] or [''])} " * (len(path) > 2)
            + f"to {labels[-1]}."
        )
    keys = [doors.edges[door]["keyframe_id"] for door in pairwise(path)]
    evidence = [inquiry.inventory.evidence_at(key) for key in keys if key in inquiry.scope.moments]
    if goal.instance:
        is_from_a_spot = start is None or start.instance is not None
        evidence.append(
            with_goal(inquiry, goal, start=start and start.instance) if is_from_a_spot else inquiry.scaled(goal)
        )
        if (way := evidence[-1].route) and (metres := evidence[-1].metres_per_unit):
            way_m = metres * sum(math.dist(*step) for step in pairwise(way))
            text += f" It is about {way_m:.1f} m along where I have walked to a spot by {inquiry.the(goal)}."
    return inquiry.answer(text, ", ".join(labels), evidence or [inquiry.evidence(goal)])


def _placed(
    inquiry: Inquiry, parts: Sequence[Selection | Camera], from_any_view: bool = False
) -> tuple[MetricMap | Sketch, list[Member]]:
    """One member for each part, the surest that a map shows together, with the camera unless any view will do."""
    choices = {part: [CAMERA] if isinstance(part, Camera) else inquiry.likeliest(part) for part in parts}
    needed = [own for part, own in choices.items() if not (from_any_view and isinstance(part, Camera))]
    maps = inquiry.selector.measures.maps_of
    common = set.intersection(*({map_id for one in own for map_id in maps(one)} for own in needed))
    if not common:
        raise UnanswerableError(APART)

    def surest(map_id: int) -> list[Member]:
        # One thing can't play two parts, and things that are named together are most likely in one place.
        chosen = dict[Selection | Camera, Member]()
        for part, own in sorted(choices.items(), key=lambda item: len(item[1])):
            here, taken = [one for one in own if one is CAMERA or map_id in maps(one)], chosen.values()
            chosen[part] = max(
                here,
                key=lambda one: (
                    all(one.key != other.key for other in taken),
                    any(one.place_id == other.place_id for other in taken),
                ),
            )
        return [chosen[part] for part in parts]

    def views(map_id: int) -> float:
        layout = inquiry.inventory.scene.layout_of.get(map_id)
        return min(
            (one.belief * (layout.views_of(one.instance) if layout else 0.5) for one in surest(map_id) if one.instance),
            default=0,
        )

    # A sketch has no camera on it.
    best = max(sorted(common), key=lambda own: (own > 0 or len(needed) == len(choices), views(own)))
    own = inquiry.graph.geometry.on(best) if best > 0 else inquiry.graph.geometry.sketch(-best)
    assert own
    inquiry.notes.extend([SKETCHED] * (best < 0))
    return own, surest(best)


def _viewpoint(
    inquiry: Inquiry, own: MetricMap | Sketch, standing: Member, facing: Member | None
) -> tuple[Point, Point]:
    """Where one stands, and a point straight ahead."""
    camera = inquiry.graph.geometry.camera
    if standing is not CAMERA:
        if facing is None:
            raise UnanswerableError(
                f'Say what is faced from {inquiry.the(standing)}, as in "standing by the bed and facing the door".'
            )
        return _spot(inquiry, own, standing), _spot(inquiry, own, facing)
    if isinstance(own, Sketch):
        raise UnanswerableError(APART)
    row = (
        own.row_of(facing.instance)
        if facing and facing.instance and isinstance(inquiry.plan, Direction)
        else camera[1]
        if camera and camera[0] is own
        else None
    )
    if row is None:
        raise UnanswerableError(APART)
    (x, y), (step_x, step_y) = own.path[row, :2].tolist(), own.heading(row).tolist()
    return (x, y), _spot(inquiry, own, facing) if facing else (x + step_x, y + step_y)


def _spot(inquiry: Inquiry, own: MetricMap | Sketch, member: Member) -> Point:
    return inquiry.selector.measures.box(member, own).centre[:2]


def _nearest_turn(degrees: float) -> str:
    return min(TURNS, key=lambda name: _off(degrees, TURNS[name]))


def _off(degrees: float, other: float) -> float:
    return abs((degrees - other + 180) % 360 - 180)
