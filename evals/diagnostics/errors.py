"""Why a count of a rendered take is wrong: each error is put down to the first stage that failed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ...agent.agent import Agent
from ...agent.inventory.inventory import Inventory
from ...agent.settings import Settings
from ...memory.objects.instances import Instance
from ...sensors.data.boxes import iou
from ...sensors.data.tables import read_numbers
from ...sensors.data.text_files import read_text
from ...sensors.errors import HippocamError
from ...sensors.sources.opening import open_source
from ..benchmarks.metrics import mean_relative_accuracy
from ..methods.base import Workshop
from ..rooms.suites import CLEARLY_SEEN_PIXELS, COUNTED

SIDECARS = {"depth": ".depth.mkv", "poses": ".poses.txt", "intrinsics": ".json"}
CAUSES = ["missed region", "doubted", "wrong name", "merged", "split", "broken map", "wrong place", "false"]
COVERED_IOU = 0.4
# A map whose cameras are further than this from the true ones, as a root mean square, is broken.
BROKEN_M = 0.25


def error_table(takes: Sequence[Path], readings: Sequence[str], workshop: Workshop) -> str:
    """Markdown. Each take is watched into a memory of its own, with the named readings from the files beside it."""
    if missing := [take for take in takes if not take.with_suffix(".json").is_file()]:
        raise HippocamError(f"{missing[0]} is not a rendered take: it has no .json beside it")
    beside: list[Any] = [{kind: take.with_suffix(SIDECARS[kind]) for kind in readings} for take in takes]
    sources = [open_source(take, **files) for take, files in zip(takes, beside)]
    errors, scores = defaultdict[str, Counter[str]](Counter), defaultdict[str, list[float]](list)
    for take, source in zip(takes, sources):
        workshop.next_video()
        with TemporaryDirectory() as folder, Agent(folder, models=workshop.perception(Settings())) as agent:
            agent.watch(source)
            with agent.snapshot() as inventory:
                judge = Judge(take, inventory)
                for category in COUNTED:
                    counted, true = inventory.believed(category), judge.objects_of(category)
                    errors[category].update(judge.causes(counted, true), objects=len(true))
                    # As in the count suite, a tour isn't asked about what it has only one of.
                    if len(true) > judge.is_tour:
                        scores[category].append(100 * mean_relative_accuracy(len(counted), len(true)))
    errors["all"], scores["all"] = sum(errors.values(), Counter()), [one for own in scores.values() for one in own]
    columns = ["objects", *CAUSES]
    rows = [["Category", "MRA", *columns], ["---"] * (2 + len(columns))]
    for category, own in errors.items():
        if own.total():
            score = f"{np.mean(scores[category]):.1f}" if scores[category] else ""
            rows.append([category, score, *(str(own[column]) for column in columns)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


class Judge:
    """Holds a memory of one take against the take's truth."""

    def __init__(self, take: Path, inventory: Inventory) -> None:
        self._truth = json.loads(read_text(take.with_suffix(".json")))
        self.is_tour = len(self._truth["rooms"]) > 1
        self._inventory = inventory
        self._shows: dict[int, int] = {}
        for key, keyframe in inventory.keyframes.items():
            if boxes := self._boxes_at(keyframe.time_s):
                for detection in inventory.store.detections([key]):
                    overlaps = iou(detection.box, np.array(list(boxes.values())))
                    if overlaps.max() > COVERED_IOU:
                        self._shows[detection.id] = list(boxes)[int(overlaps.argmax())]
        self._broken = self._broken_maps(read_numbers(take.with_suffix(".poses.txt")))

    def objects_of(self, category: str) -> set[int]:
        views = self._truth["views"]
        seen = {int(key) for view in views for key, box in view["boxes"].items() if box[4] >= CLEARLY_SEEN_PIXELS}
        return {one["id"] for one in self._truth["objects"] if one["category"] == category} & seen

    def causes(self, counted: list[Instance], true: set[int]) -> Iterable[str]:
        """One for each thing counted in excess, and each true object left out."""
        first: dict[int, Instance] = {}
        for instance in counted:
            number = self._object_of(instance)
            if number not in true:
                yield "wrong name" if number else "false"
            elif (other := first.setdefault(number, instance)) is not instance:
                is_broken = other.map_id != instance.map_id or instance.map_id in self._broken
                yield "wrong place" if other.place_id != instance.place_id else "broken map" if is_broken else "split"
        for number in true - first.keys():
            own = {detection for detection, shown in self._shows.items() if shown == number}
            instances = [instance for instance in self._inventory.instances if self._object_of(instance) == number]
            if len(own) < 3:
                yield "missed region"
            elif instances:
                yield "wrong name" if any(instance in self._inventory.objects for instance in instances) else "doubted"
            else:
                is_taken = any(
                    len(own.intersection(instance.detection_ids)) >= 3 for instance in self._inventory.objects
                )
                yield "merged" if is_taken else "doubted"

    def _object_of(self, instance: Instance) -> int:
        """The true object that its detections mostly show, or 0."""
        shown = Counter(self._shows[own] for own in instance.detection_ids if own in self._shows).most_common(1)
        return shown[0][0] if shown and shown[0][1] >= 0.3 * len(instance.detection_ids) else 0

    def _boxes_at(self, time_s: float) -> dict[int, np.ndarray]:
        views = self._truth["views"]
        at = time_s * self._truth["fps"] / views[1]["frame"]
        index = min(int(at), len(views) - 2)
        before, after, share = views[index]["boxes"], views[index + 1]["boxes"], at - index
        return {
            int(key): (1 - share) * np.array(before[key][:4]) + share * np.array(after[key][:4])
            for key in before.keys() & after.keys()
        }

    def _broken_maps(self, poses: np.ndarray) -> set[int]:
        broken = set()
        for world_map in self._inventory.scene.world_maps:
            frames = [
                round(self._inventory.keyframes[key].time_s * self._truth["fps"]) for key in world_map.keyframe_ids
            ]
            true, found = (path - path.mean(0) for path in (poses[frames, 1:4], world_map.poses[:, :3, 3]))
            if len(frames) > 2:
                found = Rotation.align_vectors(true, found)[0].apply(found)
                misses = found * (found * true).sum() / (found**2).sum() - true
                broken |= {world_map.id} if np.sqrt((misses**2).sum(1).mean()) > BROKEN_M else set()
        return broken
