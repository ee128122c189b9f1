"""What each detection truly shows: by a real clip's labels, or by a rendered take's boxes."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, product
from pathlib import Path
from typing import Any

import numpy as np

from ...agent.language.vocabulary import Vocabulary
from ...memory.storage.store import Store
from ...sensors.data.boxes import iou
from ...sensors.data.text_files import read_text
from ..rooms.suites import COUNTED

LABELS = Path(__file__).with_name("labels")
# A labelled box was a detection itself, while a rendered one is exact and may be wider than any detector's.
LABELLED_IOU, RENDERED_IOU = 0.7, 0.45
# A rendered box is round the visible part alone, so a detection that overlaps it a little may be of it or not.
RENDERED_MISS_IOU = 0.12
# A detection that fits a second box this nearly as well is of either, or of both.
NEARLY = 0.7
SAME_FRAME_S = 0.011
# A group of detections has a truth if this much of it is labelled.
LABELLED_SHARE = 0.4


@dataclass(frozen=True)
class Label:
    kind: str
    """"object", "part", "several", "nothing", or "unknown" for a real thing without a known name."""
    names: frozenset[str] = frozenset()
    """All that it counts as."""
    id: str | None = None
    """None where it isn't known which of its kind it is."""
    maybe: frozenset[tuple[str, str]] = frozenset()
    """For an unknown one, the id and each name of the objects that it may be of."""

    def is_same(self, other: "Label") -> bool | None:
        """None if the labels don't say."""
        if self.id and other.id:
            # A part may join its whole or stay apart, and is not counted either way.
            return self.id == other.id and (None if "part" in (self.kind, other.kind) else True)
        if self.names and other.names:
            return None if self.names & other.names else False
        named, unnamed = (self, other) if self.names else (other, self)
        return False if named.names and unnamed.kind != "unknown" else None


@dataclass(frozen=True)
class Truth:
    labels: Mapping[int, Label]
    """By detection id."""
    nouns: Sequence[str] | None = None
    """If the labels cover only some nouns, those."""

    def of(self, detection_ids: Sequence[int]) -> Label | None:
        """What most of them show. Those of a mixture are of "several"."""
        known = [self.labels[own] for own in detection_ids if own in self.labels]
        labels, fewest = [one for one in known if not one.maybe], LABELLED_SHARE * len(detection_ids)
        if len(labels) < fewest:
            near = Counter(pair for one in known for pair in one.maybe or product([one.id or ""], one.names))
            maybe = frozenset(pair for pair, count in near.items() if count >= fewest / 2)
            return Label("unknown", maybe=maybe) if len(known) >= fewest else None
        ((key, count),) = Counter(one.id or one for one in labels).most_common(1)
        own = [one for one in labels if (one.id or one) == key]
        if 2 * count <= len(labels) and not frozenset.intersection(*(one.names for one in labels)):
            return Label("several")
        return Counter(own).most_common(1)[0][0]

    def firsts(self, groups: Iterable[Sequence[int]]) -> set[int]:
        """The numbers of the groups that each stand for an object best."""
        best: dict[str, tuple[float, int]] = {}
        for number, ids in enumerate(groups):
            if (label := self.of(ids)) and label.id:
                own = (self.labels[one] for one in ids if one in self.labels)
                worth = sum(1 if one.kind == "object" else 0.2 for one in own if one.id == label.id)
                best[label.id] = max(best.get(label.id, (0.0, 0)), (worth, -number))
        return {-number for _, number in best.values()}


def labelled_clips() -> dict[str, tuple[dict[str, Any], Path]]:
    """The heading and the file of each clip's labels, by its path in the footage."""
    headings = ((json.loads(read_text(path).partition("\n")[0]), path) for path in sorted(LABELS.glob("*.jsonl")))
    return {heading["video"]: (heading, path) for heading, path in headings}


def labelled_truth(video: str, store: Store, vocabulary: Vocabulary) -> Truth:
    rows = [json.loads(line) for line in read_text(labelled_clips()[video][1]).splitlines()[1:]]
    labels = [
        Label(row["is"], _kinds(row.get("names", ()), vocabulary), row.get("id")) for row in rows for _ in row["boxes"]
    ]
    table, found = np.array([box for row in rows for box in row["boxes"]]), {}
    for key, keyframe in store.keyframes().items():
        if len(own := np.flatnonzero(np.abs(table[:, 0] - keyframe.time_s) < SAME_FRAME_S)):
            for detection in store.detections([key]):
                if (overlaps := iou(detection.box, table[own, 1:])).max() > LABELLED_IOU:
                    found[detection.id] = labels[own[overlaps.argmax()]]
    return Truth(found)


def rendered_truth(takes: Sequence[Path], store: Store, vocabulary: Vocabulary) -> Truth:
    """The takes are the memory's sources, all of one room. It has more in it than its truth lists."""
    truths, found = dict(zip(store.sources(), (json.loads(read_text(take.with_suffix(".json"))) for take in takes))), {}
    for key, keyframe in store.keyframes().items():
        truth = truths[keyframe.source_id]
        numbers, boxes = _boxes_at(truth, keyframe.time_s)
        shown = (truth["objects"][number - 1] for number in numbers)
        labels = [Label("object", _kinds([one["category"]], vocabulary), str(one["id"])) for one in shown]
        for detection in store.detections([key]):
            overlaps = iou(detection.box, boxes)
            best = overlaps.max(initial=0)
            if best > RENDERED_IOU and (overlaps > NEARLY * best).sum() == 1:
                found[detection.id] = labels[overlaps.argmax()]
            else:
                near = compress(labels, overlaps > max(RENDERED_MISS_IOU, NEARLY * best))
                maybe = frozenset((one.id or "", name) for one in near for name in one.names)
                found[detection.id] = Label("unknown", maybe=maybe)
    there = {one["category"] for truth in truths.values() for one in truth["objects"]} & vocabulary.meanings.keys()
    return Truth(found, sorted({*COUNTED, *map(vocabulary.meanings.__getitem__, there)}))


def _kinds(names: Iterable[str], vocabulary: Vocabulary) -> frozenset[str]:
    return frozenset(kind for name in names for kind in vocabulary.kinds(vocabulary.meanings.get(name, name)))


def _boxes_at(truth: dict[str, Any], time_s: float) -> tuple[list[int], np.ndarray]:
    views = truth["views"]
    at = time_s * truth["fps"] / views[1]["frame"]
    index = min(int(at), len(views) - 2)
    before, after, share = views[index]["boxes"], views[index + 1]["boxes"], at - index
    keys = sorted(before.keys() & after.keys())
    boxes = [(1 - share) * np.array(before[key][:4]) + share * np.array(after[key][:4]) for key in keys]
    return list(map(int, keys)), np.reshape(boxes, (-1, 4))
