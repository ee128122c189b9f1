"""Draws the questions of each task from a room's truth. The wordings are ours, two for each task."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice, pairwise, permutations, product
from string import ascii_uppercase
from typing import Any

from .truth import TrueBox, TrueRoom

Row = dict[str, Any]
FOR_EACH_TYPE = 5
# As in VSI-Bench, a question is left out where a small error would change its answer.
LEAST_GAP_M, LEAST_LEAD_M, LEAST_STEP_M, LEAST_DEGREES, LEAST_LAG_S = 0.25, 0.3, 0.75, 15, 1.0
SIDES = {
    "easy": {"left": 90, "right": -90},
    "medium": {"left": 90, "right": -90, "back": 180},
    "hard": {"front-left": 45, "front-right": -45, "back-left": 135, "back-right": -135},
}


def questions_of(room: TrueRoom) -> Iterator[Row]:
    """They depend on the room alone."""
    rng = random.Random(room.name)
    single = {name: own[0] for name, own in sorted(room.objects.items()) if len(own) == 1}
    tasks: dict[str, Iterator[Row]] = {
        "object_counting": _counts(room, rng),
        "object_size_estimation": _sizes(single, rng),
        "object_abs_distance": _distances(single, rng),
        "room_size_estimation": _area(room, rng),
        "object_rel_distance": _nearest(room, single, rng),
        **{f"object_rel_direction_{level}": _directions(single, SIDES[level], rng) for level in SIDES},
        "route_planning": _routes(single, rng),
        "obj_appearance_order": _orders(room, rng),
    }
    for task, rows in tasks.items():
        yield from ({"question_type": task, "options": None} | row for row in islice(rows, FOR_EACH_TYPE))


def _counts(room: TrueRoom, rng: random.Random) -> Iterator[Row]:
    for name in _shuffled([name for name, own in sorted(room.objects.items()) if len(own) > 1], rng):
        wordings = f"How many {name}(s) does this room have?", f"Count the {name}(s) in this room."
        yield _number(rng.choice(wordings), len(room.objects[name]))


def _sizes(single: dict[str, TrueBox], rng: random.Random) -> Iterator[Row]:
    for name in _shuffled(list(single), rng):
        wordings = (
            f"What is the longest dimension of the {name}, in centimeters?",
            f"In cm, what is the length of the longest side of the {name}?",
        )
        yield _number(rng.choice(wordings), round(100 * float(single[name].size.max())))


def _distances(single: dict[str, TrueBox], rng: random.Random) -> Iterator[Row]:
    for first, second in _shuffled(list(combinations(single, 2)), rng):
        if (gap := single[first].gap(single[second])) > LEAST_GAP_M:
            wordings = (
                f"Between their closest points, how far is the {first} from the {second}, in meters?",
                f"What is the distance between the {first} and the {second} (in metres), edge to edge?",
            )
            yield _number(rng.choice(wordings), round(gap, 1))


def _area(room: TrueRoom, rng: random.Random) -> Iterator[Row]:
    yield _number(
        rng.choice(
            ["How large is this room, in square meters?", "What is the floor area of the room in square metres?"]
        ),
        round(room.area_m2, 1),
    )


def _nearest(room: TrueRoom, single: dict[str, TrueBox], rng: random.Random) -> Iterator[Row]:
    for anchor in _shuffled(list(single) * 2, rng) if len(room.objects) > 4 else ():
        names = rng.sample(sorted(room.objects.keys() - {anchor}), 4)
        gaps = {name: min(single[anchor].gap(one) for one in room.objects[name]) for name in names}
        first, second, *_ = sorted(gaps, key=gaps.__getitem__)
        if gaps[second] - gaps[first] > LEAST_LEAD_M:
            wordings = (
                f"Which of these objects ({', '.join(names)}) is nearest to the {anchor}, edge to edge?",
                f"Which is closest to the {anchor}: the {', the '.join(names[:-1])} or the {names[-1]}?",
            )
            yield _choice(rng.choice(wordings), first, names, rng)


def _directions(single: dict[str, TrueBox], sides: dict[str, int], rng: random.Random) -> Iterator[Row]:
    for names in _shuffled(list(permutations(single, 3)), rng):
        standing, facing, target = (single[name] for name in names)
        if (
            _are_apart(standing, facing)
            and _are_apart(standing, target)
            and (side := _side(_heading(standing, target) - _heading(standing, facing), sides))
        ):
            choices = f"{', '.join(list(sides)[:-1])} or {list(sides)[-1]}"
            wordings = (
                f"Standing by the {names[0]} and facing the {names[1]}, is the {names[2]} to my {choices}?",
                f"I am at the {names[0]}, looking at the {names[1]}. In which direction is the {names[2]}?",
            )
            yield _choice(rng.choice(wordings), side, list(sides), rng)


def _routes(single: dict[str, TrueBox], rng: random.Random) -> Iterator[Row]:
    sides = SIDES["medium"]
    for start, facing, *stops in (
        _shuffled(list(permutations(single, min(len(single), 4))), rng) if len(single) > 2 else ()
    ):
        legs = [(single[start], single[facing]), *pairwise(single[name] for name in (start, *stops))]
        headings = [_heading(*leg) for leg in legs]
        # Going straight on isn't among the answers, so it stands here as a side that is left out.
        turns = [_side(after - before, sides | {"": 0}) for before, after in pairwise(headings)]
        if all(turns) and all(_are_apart(*leg) for leg in legs):
            steps = [step for stop in stops for step in ("[turn]", f"Go forward until the {stop}")]
            listed = " ".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
            opening = rng.choice(
                [
                    f"You start at the {start}, facing the {facing}.",
                    f"You are standing by the {start} and looking at the {facing}.",
                ]
            )
            named: Callable[[Sequence[Any]], str] = lambda own: ", ".join(f"Turn {one.capitalize()}" for one in own)  # noqa: E731
            wrong = [named(own) for own in product(sides, repeat=len(turns)) if list(own) != turns]
            yield _choice(
                f"{opening} Fill in the turns: {listed}.", named(turns), [named(turns), *_shuffled(wrong, rng)[:3]], rng
            )


def _orders(room: TrueRoom, rng: random.Random) -> Iterator[Row]:
    times_s = room.first_seen_s
    for names in _shuffled(list(combinations(sorted(times_s, key=times_s.__getitem__), 4)), rng):
        if all(times_s[after] - times_s[before] >= LEAST_LAG_S for before, after in pairwise(names)):
            asked, wrong = ", ".join(_shuffled(list(names), rng)), _shuffled(list(permutations(names))[1:], rng)[:3]
            wordings = (
                f"What is the order of first appearance of these objects: {asked}?",
                f"In what order did you see the {asked}?",
            )
            yield _choice(rng.choice(wordings), ", ".join(names), [", ".join(own) for own in (names, *wrong)], rng)


def _heading(start: TrueBox, end: TrueBox) -> float:
    x, y, _ = end.centre - start.centre
    return math.degrees(math.atan2(y, x))


def _are_apart(first: TrueBox, second: TrueBox) -> bool:
    return math.dist(first.centre[:2], second.centre[:2]) > LEAST_STEP_M


def _side(degrees: float, sides: dict[str, int]) -> str | None:
    """The nearest, unless another is nearly as near."""
    offs = sorted((abs((degrees - own + 180) % 360 - 180), side) for side, own in sides.items())
    return offs[0][1] if offs[1][0] - offs[0][0] > 2 * LEAST_DEGREES else None


def _number(question: str, truth: float) -> Row:
    return {"question": question, "ground_truth": str(truth)}


def _choice(question: str, right: str, choices: list[str], rng: random.Random) -> Row:
    choices = _shuffled(choices, rng)
    options = [f"{letter}. {one}" for letter, one in zip(ascii_uppercase, choices)]
    return {"question": question, "options": options, "ground_truth": ascii_uppercase[choices.index(right)]}


def _shuffled(items: list, rng: random.Random) -> list:
    return rng.sample(items, len(items))
