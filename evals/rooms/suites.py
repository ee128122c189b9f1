"""Joins the takes into benchmark videos and questions."""

import itertools
import json
import random
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pyarrow.parquet

from ...sensors.errors import HippocamError
from .ffmpeg import ffmpeg, join

COUNTED = ["chair", "table", "sofa", "bed", "tv", "plant", "lamp",
           "stool", "trash bin", "radiator", "bookshelf", "washing machine"]  # fmt: skip
ONE_OF_A_KIND = ["bed", "sofa", "refrigerator", "bathtub", "toilet", "piano",
                 "fireplace", "washing machine", "water cooler"]  # fmt: skip
CLEARLY_SEEN_PIXELS = 1200


@cache
def truth(take: Path) -> dict:
    return json.loads(take.with_suffix(".json").read_text())


def first_seen(takes: list[Path]) -> tuple[dict[tuple[str, int, str], float], float]:
    """The second at which each (scene, id, category) is first clearly seen, and the total length."""
    seen, start = {}, 0.0
    for take in takes:
        facts = truth(take)
        for view in facts["views"]:
            for number, box in view["boxes"].items():
                if box[4] >= CLEARLY_SEEN_PIXELS:
                    key = take.parent.name, int(number), facts["objects"][int(number) - 1]["category"]
                    seen.setdefault(key, start + view["frame"] / facts["fps"])
        start += facts["frames"] / facts["fps"]
    return seen, start


def playlists(root: Path) -> Iterator[tuple[str, list[Path]]]:
    rooms = sorted(root.glob("room*"))
    yield from (("scan", [room / "a.mp4"]) for room in rooms)
    for part in (rooms, rooms[::2], rooms[1::2]):
        first = [room / "a.mp4" for room in part]
        mixed, rng = list(first), random.Random(1)
        # Some rooms again, among the new ones. The last is new.
        for room in rng.sample(part[:-1], len(part) * 2 // 3):
            mixed.insert(rng.randrange(mixed.index(room / "a.mp4") + 1, len(mixed)), room / "b.mp4")
        yield from (("once", first), ("revisit", mixed), ("revisit_streaming", mixed))
    yield from ((f"repeat{extra}", [room / "a.mp4" for room in rooms[1::2]] * (1 + extra)) for extra in (0, 1, 2, 5))
    yield from (
        ("twins", [root / twin.name.replace("twin", "room") / "a.mp4", twin / "a.mp4"])
        for twin in sorted(root.glob("twin*"))
    )
    yield from (("tour", [home / "a.mp4"]) for home in sorted(root.glob("home*")))


def count(root: Path, out: Path) -> Iterator[dict]:
    made: dict[tuple[Path, ...], str] = {}
    for split, takes in playlists(root):
        if tuple(takes) not in made:
            made[tuple(takes)] = f"{split}/{len(made):08}.mp4"
            join(takes, out / made[tuple(takes)])
        seen, length = first_seen(takes)
        for category in COUNTED:
            times = [t for key, t in seen.items() if key[2] == category]
            if len(times) < (1 if split == "scan" else 2):
                continue
            asked = [int(min(times) + (length - 1 - min(times)) * i / 10) for i in range(1, 11)] * split.endswith(
                "streaming"
            )
            yield {
                "video_path": made[tuple(takes)],
                "split": split,
                "answer": float(len(times)),
                "question": f"How many different {category}(s) are there in the video?",
                "query_times": asked,
                "answers": [float(sum(t <= at for t in times)) for at in asked] or None,
            }


def needles(root: Path) -> list[tuple[str, str, Path]]:
    stills = sorted(root.glob("room*/needles/*.jpg"))
    names = [still.stem.replace("_", " ").split("@") for still in stills]
    return [(thing, landmark, still) for (thing, landmark, _), still in zip(names, stills)]


@cache
def seconds(take: Path, scratch: Path) -> list[Path]:
    folder = scratch / f"{take.parent.name}-{take.stem}"
    folder.mkdir(parents=True)
    ffmpeg(
        "-i",
        take,
        "-vf",
        f"select=not(mod(n\\,{truth(take)['fps']}))",
        "-fps_mode",
        "passthrough",
        "-q:v",
        3,
        folder / "%05d.jpg",
    )
    return sorted(folder.iterdir())


def haystack(
    root: Path, stills: list[Path], minutes: int, target: Path, scratch: Path, rng: random.Random
) -> list[int]:
    """Write a 1 fps video in which each still replaces one frame of its room. Return the seconds of the stills."""
    frames, spare = [], sorted(root.glob("*/[ab].mp4"))
    rng.shuffle(spare)
    padding = itertools.cycle(spare)
    for number, still in enumerate(stills, 1):
        frames += seconds(next(padding), scratch)[: rng.randrange(10, 50)]
        room = list(seconds(still.parents[1] / "a.mp4", scratch))
        room[int(still.stem.split("@")[2])] = still
        frames += room
        while len(frames) < minutes * 60 * number / len(stills) - 30:
            frames += seconds(next(padding), scratch)[:90]
    join(frames, target, stills=True)
    return [frames.index(still) for still in stills]


def lettered(right: str, wrong: list[str], rng: random.Random) -> dict:
    options = rng.sample([right, *wrong], 4)
    return {
        "options": [f"{letter}. {text}" for letter, text in zip("ABCD", options)],
        "answer": "ABCD"[options.index(right)],
    }


def recall(root: Path, out: Path) -> Iterator[dict]:
    rng, found = random.Random(2), needles(root)
    places = {name: {place: still for n, place, still in found if n == name} for name, _, _ in found}
    names = itertools.cycle(places)
    cases = [("10mins", 10, 4)] * 18 + [("open", 5, times) for times in (2, 3, 6) * 2] + [("60mins", 60, 4)] * 2
    with tempfile.TemporaryDirectory() as scratch:
        for number, (split, minutes, times) in enumerate(cases):
            name, path = next(n for n in names if len(places[n]) >= times), f"{split}/{number:08}.mp4"
            order = rng.sample(sorted(places[name]), times)
            at = haystack(root, [places[name][place] for place in order], minutes, out / path, Path(scratch), rng)
            right, *others = (
                ", ".join(place.capitalize() for place in (order[0], *rest))
                for rest in itertools.permutations(order[1:])
            )
            row = {"video_path": path, "type": split, "needle_times": at}
            if split == "open":
                yield row | {"options": [], "answer": right, "question": f"Where did the {name} appear, in order?"}
            else:
                yield (
                    row
                    | lettered(right, rng.sample(others, 3), rng)
                    | {
                        "question": "These are frames of a video.\nWhich of the following correctly represents "
                        f"the order in which the {name} appeared in the video?"
                    }
                )


def two_needle(root: Path, out: Path) -> Iterator[dict]:
    """Three things each appear twice, at six different places. The question never names the thing."""
    rng, found = random.Random(3), needles(root)
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(10):
            shown = rng.sample(found, 6)
            while len({place for _, place, _ in shown}) < 6 or {
                [n for n, _, _ in shown].count(n) for n, _, _ in shown
            } != {2}:
                shown = rng.sample(found, 6)
            path = f"{number:08}.mp4"
            at = haystack(root, [still for _, _, still in shown], 8, out / path, Path(scratch), rng)
            for i, j in (rng.sample(pair, 2) for pair in itertools.combinations(range(6), 2)):
                if shown[i][0] == shown[j][0]:
                    wrong = rng.sample([place for name, place, _ in shown if name != shown[i][0]], 3)
                    yield {
                        "video_path": path,
                        "bridge": shown[i][0],
                        "needle_times": [at[i], at[j]],
                        **lettered(shown[j][1], wrong, rng),
                        "question": f"Something appeared for a moment beside the {shown[i][1]}. "
                        "Where else did that same thing appear?",
                    }


def order(root: Path, out: Path) -> Iterator[dict]:
    """Pairs in the manner of CLAVI: two rooms in both orders, each question with before and with after."""
    rng, takes = random.Random(4), sorted(root.glob("room*/a.mp4"))
    elsewhere = {key[2] for key in first_seen(takes)[0]}
    for pair, (one, two) in enumerate(itertools.pairwise(takes)):
        has = [{key[2] for key in first_seen([take])[0]} for take in (one, two)]
        a, b, absent = (
            [c for c in ONE_OF_A_KIND if c in elsewhere and (c in has[0], c in has[1]) == want]
            for want in ((1, 0), (0, 1), (0, 0))
        )
        if not (a and b and absent):
            continue
        a, b, absent = map(rng.choice, (a, b, absent))
        for number, swapped in enumerate(rng.sample([False, True], 2), 1):
            path = f"{pair:02}_{number}.mp4"
            join([two, one] if swapped else [one, two], out / path)
            asked = [("existence", f"Was a {a} seen?", True), ("existence", f"Was a {absent} seen?", False)]
            for word, holds in (("before", not swapped), ("after", swapped)):
                asked += [
                    ("before_after", f"Was the {a} seen {word} the {b}?", holds),
                    ("negative_control", f"Was the {a} seen {word} the {absent}?", False),
                ]
            for kind, question, answer in asked:
                yield {
                    "video_path": path,
                    "pair": pair,
                    "kind": kind,
                    "question": question,
                    "answer": "yes" if answer else "no",
                }


SUITES = {suite.__name__: suite for suite in (count, recall, two_needle, order)}


def build_suites(takes: Path, out: Path, names: list[str]) -> Iterator[tuple[str, int]]:
    """Yields each suite's name and number of questions once it is written."""
    if not any(takes.glob("room*/a.mp4")):
        raise HippocamError(f"{takes} holds no takes; make them with `hippocam-eval render`")
    for name in names or SUITES:
        rows = list(SUITES[name](takes, out / name))
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), out / name / "test.parquet")
        yield name, len(rows)
