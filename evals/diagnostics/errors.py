"""Why a count of a rendered take or a labelled clip is wrong: each error is put down to the first stage that failed."""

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
from ...sensors.data.tables import read_numbers
from ...sensors.data.text_files import read_text
from ...sensors.errors import HippocamError
from ...sensors.sources.opening import open_source
from ..benchmarks.metrics import mean_relative_accuracy
from ..methods.base import Workshop
from ..real.truth import labelled_clips, labelled_truth, rendered_truth
from ..rooms.suites import CLEARLY_SEEN_PIXELS, COUNTED

SIDECARS = {"depth": ".depth.mkv", "poses": ".poses.txt", "intrinsics": ".json"}
CAUSES = ["missed region", "doubted", "wrong name", "merged", "split", "broken map", "wrong place", "false"]
# A map whose cameras are further than this from the true ones, as a root mean square, is broken.
BROKEN_M = 0.25
FEW_DETECTIONS = 3


def error_table(takes: Sequence[Path], readings: Sequence[str], workshop: Workshop) -> str:
    """Markdown. Each take is watched into a memory of its own, with the named readings from the files beside it."""
    if missing := [take for take in takes if not (take.with_suffix(".json").is_file() or _labelled_as(take))]:
        raise HippocamError(f"{missing[0]} is neither a labelled clip nor a rendered take: it has no .json beside it")
    beside: list[Any] = [{kind: take.with_suffix(SIDECARS[kind]) for kind in readings} for take in takes]
    sources = [open_source(take, **files) for take, files in zip(takes, beside)]
    errors, scores = defaultdict[str, Counter[str]](Counter), defaultdict[str, list[float]](list)
    for take, source in zip(takes, sources):
        workshop.next_video()
        with TemporaryDirectory() as folder, Agent(folder, models=workshop.perception(Settings())) as agent:
            agent.watch(source)
            with agent.snapshot() as inventory:
                judge = Judge(take, inventory)
                for category, true in judge.objects.items():
                    counted = inventory.believed(category)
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


def _labelled_as(take: Path) -> str | None:
    return next((video for video in labelled_clips() if take.absolute().as_posix().endswith(f"/{video}")), None)


class Judge:
    """Holds a memory of one take against its truth. `objects` has the ids of the true ones, by category."""

    def __init__(self, take: Path, inventory: Inventory) -> None:
        self._inventory, vocabulary = inventory, inventory.vocabulary
        self.is_tour, self._broken = False, set[int]()
        if video := _labelled_as(take):
            self._truth = labelled_truth(video, inventory.store, vocabulary)
            labels = set(self._truth.labels.values())
            # A kind can't be counted if some of it were not told apart.
            vague = {name for label in labels if not label.id for name in label.names}
            families = sorted({*map(vocabulary.family, vocabulary.names)} - vague)
            self.objects = {name: {one.id for one in labels if one.id and name in one.names} for name in families}
            return
        self._truth, facts = (
            rendered_truth([take], inventory.store, vocabulary),
            json.loads(read_text(take.with_suffix(".json"))),
        )
        seen = {key for view in facts["views"] for key, box in view["boxes"].items() if box[4] >= CLEARLY_SEEN_PIXELS}
        self.objects = {
            name: {str(one["id"]) for one in facts["objects"] if one["category"] == name} & seen for name in COUNTED
        }
        self.is_tour = len(facts["rooms"]) > 1
        self._broken = self._broken_maps(read_numbers(take.with_suffix(".poses.txt")), facts["fps"])

    def causes(self, counted: list[Instance], true: set[str]) -> Iterable[str]:
        """One for each instance counted in excess, and each true object left out."""
        first, inventory = dict[str, Instance](), self._inventory
        for instance in counted:
            if (shown := self._object_of(instance)) is None or shown not in true:
                yield "wrong name" if shown else "false"
            elif (other := first.setdefault(shown, instance)) is not instance:
                is_broken = other.map_id != instance.map_id or instance.map_id in self._broken
                yield "wrong place" if other.place_id != instance.place_id else "broken map" if is_broken else "split"
        for missed in true - first.keys():
            own = {detection for detection, label in self._truth.labels.items() if label.id == missed}
            if instances := [one for one in inventory.instances if self._object_of(one) == missed]:
                yield "wrong name" if any(one in inventory.counted for one in instances) else "doubted"
            elif len(own) < FEW_DETECTIONS:
                yield "missed region"
            else:
                is_taken = any(len(own.intersection(one.detection_ids)) >= FEW_DETECTIONS for one in inventory.counted)
                yield "merged" if is_taken else "doubted"

    def _object_of(self, instance: Instance) -> str | None:
        label = self._truth.of(instance.detection_ids)
        return label and label.id

    def _broken_maps(self, poses: np.ndarray, fps: float) -> set[int]:
        broken = set()
        for world_map in self._inventory.scene.world_maps:
            frames = [round(self._inventory.keyframes[key].time_s * fps) for key in world_map.keyframe_ids]
            true, found = (path - path.mean(0) for path in (poses[frames, 1:4], world_map.poses[:, :3, 3]))
            if len(frames) > 2:
                found = Rotation.align_vectors(true, found)[0].apply(found)
                misses = found * (found * true).sum() / (found**2).sum() - true
                broken |= {world_map.id} if np.sqrt((misses**2).sum(1).mean()) > BROKEN_M else set()
        return broken
