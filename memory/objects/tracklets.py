"""Carries each box along the points that two keyframes share, and chains the detections that are plainly one object."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...sensors.data.boxes import area, contains, iou, near_iou, share_inside
from .fitted import Features, Fitted
from .observations import Footage, Observations

# Each keyframe is compared with this many before it, and with as many that place recognition has tied it to.
LOOK_BACK = 3
# A similarity has four unknowns, and a robust fit needs a few points to spare.
FEWEST_POINTS = 6
# Points that are spread less widely than this say more of their noise than of a turn or a zoom.
STIFFNESS_PX = 20
# Boxes that overlap less are not put to the classifier.
LEAST_IOU = 0.15
# A tracklet is never taken apart again, so only near certainties join one.
SURE = 0.9
# Profiles that agree less than this are of different kinds of thing.
KINDRED = 0.35


@dataclass(frozen=True, eq=False)
class Matches:
    """Pairs of detections, in keyframes that share points, whose boxes those points bring near each other."""

    observations: Observations
    first: np.ndarray
    second: np.ndarray
    carried: Features
    in_view: sparse.csr_array
    """(detections, frames): where each box was carried to, and lay mostly within the picture."""

    @classmethod
    def of(cls, observations: Observations) -> "Matches":
        points, pairs, seen = _Points(observations.footage), [], [(np.empty(0, int), np.empty(0, int))]
        for old, new, is_loop in _frame_pairs(observations):
            if len((shared := points.shared(old, new))[0]) >= FEWEST_POINTS:
                found, in_view = _compared(observations, old, new, *shared)
                pairs.append(found | {"is loop": np.full(len(found["first"]), is_loop)})
                seen += in_view
        rows, frames = map(np.concatenate, zip(*seen))
        shape = len(observations), len(observations.footage.keyframes)
        in_view = sparse.csr_array((np.ones(len(rows), np.float32), (rows, frames)), shape)
        carried = {name: np.concatenate([one[name] for one in pairs]) for name in (pairs[0] if pairs else ())}
        return cls(observations, carried.pop("first", rows), carried.pop("second", rows), carried, in_view)

    @cached_property
    def features(self) -> Features:
        own, first, second = self.observations, self.first, self.second
        likeness = {
            name: paired_dots(getattr(own, name), first, second)
            for name in ("appearances", "class_directions", "profiles", "colours")
        }
        return {
            **self.carried,
            **likeness,
            "lower score": np.minimum(own.scores[first], own.scores[second]),
            "side": (own.log_sides[first] + own.log_sides[second]) / 2,
            "peers": np.log1p(own.peers[first] + own.peers[second]),
        }

    def chances(self, fitted: Fitted) -> np.ndarray:
        """That each pair is one object."""
        if not len(self.first):
            return np.empty(0)
        # People step in front of things, so a box that stays put may hold a person now and something else before.
        is_person = self.observations.is_person
        is_hiding = (is_person[self.first] != is_person[self.second]) & (self.features["profiles"] < KINDRED)
        return fitted["link"](self.features) * ~is_hiding

    def tracklets(self, chances: np.ndarray) -> list[np.ndarray]:
        """The rows of each chain, which has at most one in a frame. The surest pairs are joined first."""
        chains = [{frame: row} for row, frame in enumerate(self.observations.frames.tolist())]
        order = np.argsort(-chances, kind="stable")[: (chances > SURE).sum()]
        for first, second in zip(self.first[order].tolist(), self.second[order].tolist()):
            short, long = sorted((chains[first], chains[second]), key=len)
            if long.keys().isdisjoint(short):
                long |= short
                for row in short.values():
                    chains[row] = long
        return [np.sort(list(chain.values())) for chain in {id(chain): chain for chain in chains}.values()]


def paired_dots(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In pieces, since the rows of all pairs at once would be many times the size of the vectors."""
    pieces = (slice(start, start + 512) for start in range(0, len(first) + 1, 512))
    return np.concatenate([np.vecdot(vectors[first[piece]], vectors[second[piece]]) for piece in pieces])


class _Points:
    """The points of each keyframe under ids that hold across loop closures, as complex pixels."""

    def __init__(self, footage: Footage) -> None:
        frame_of = {keyframe.id: frame for frame, keyframe in enumerate(footage.keyframes)}
        tracks = [own.track_ids + np.int64(one.shot_id << 33) for one, own in zip(footage.keyframes, footage.geometry)]
        starts = np.cumsum([0, *map(len, tracks)])
        distinct, ids = np.unique(np.concatenate(tracks), return_inverse=True)
        tied = [np.empty((0, 2), int)] + [
            ids[link.pairs + starts[[frame_of[link.keyframe_id], frame_of[link.earlier_id]]]] for link in footage.links
        ]
        ends = np.vstack(tied).T
        graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(distinct),) * 2)
        self._ids = np.split(connected_components(graph, directed=False)[1][ids], starts[1:-1])
        self._pixels = [own.points.astype(np.float32) @ np.array([1, 1j], np.complex64) for own in footage.geometry]

    def shared(self, old: int, new: int) -> tuple[np.ndarray, np.ndarray]:
        _, there, here = np.intersect1d(self._ids[old], self._ids[new], return_indices=True)
        return self._pixels[old][there], self._pixels[new][here]


def _frame_pairs(observations: Observations) -> Iterator[tuple[int, int, bool]]:
    """An earlier and a later frame with detections, and whether a loop closure is what ties them."""
    frames, footage = np.unique(observations.frames), observations.footage
    keys = np.array([keyframe.id for keyframe in footage.keyframes])[frames]
    tied = [dict[int, None]() for _ in frames]
    for link in sorted(footage.links, key=lambda link: -len(link.pairs)):
        # A keyframe that the detectors skipped is stood in for by the one before it.
        old, new = (np.searchsorted(keys, [link.earlier_id, link.keyframe_id], "right") - 1).tolist()
        if 0 <= old < new - LOOK_BACK and len(tied[new]) < LOOK_BACK:
            tied[new][old] = None
    for new, loops in enumerate(tied):
        for old in (*range(max(new - LOOK_BACK, 0), new), *loops):
            yield int(frames[old]), int(frames[new]), old in loops


def _compared(
    observations: Observations, old: int, new: int, there: np.ndarray, here: np.ndarray
) -> tuple[dict[str, np.ndarray], list[tuple[np.ndarray, np.ndarray]]]:
    """The features of the pairs of two frames' detections, and the rows of each that the other frame has in view."""
    rows = [observations.rows_in(frame) for frame in (old, new)]
    boxes = [observations.boxes[own] for own in rows]
    pictures = [np.tile(observations.cameras.half_sizes_px[frame], 2) * [-1, -1, 1, 1] for frame in (old, new)]
    holds = [
        contains(own, np.column_stack([np.real(z), np.imag(z)])).astype(np.float32)
        for own, z in zip(boxes, (there, here))
    ]
    moved = [_carried(boxes[0], there, here), _carried(boxes[1], here, there)]
    shown = [share_inside(moved[0], pictures[1]), share_inside(moved[1], pictures[0])]
    # Only what lies in both pictures can be compared, so each box is cut to the other frame, and carried back.
    cut = [_cut(own, picture) for own, picture in zip(moved, pictures[::-1])]
    common = [_mapped(own, start, end) for own, start, end in zip(cut, moved, boxes)]
    overlap = (near_iou(cut[0][:, None], common[1][None]) + near_iou(common[0][:, None], cut[1][None])) / 2
    overlap *= np.outer(shown[0] > 0, shown[1] > 0)
    i, j = np.nonzero(overlap > LEAST_IOU)
    worth = overlap * (observations.profiles[rows[0]] @ observations.profiles[rows[1]].T + 0.5)
    both, either = (holds[0] @ holds[1].T)[i, j], holds[0].sum(1)[i] + holds[1].sum(1)[j]
    features = {
        "first": rows[0][i],
        "second": rows[1][j],
        "iou": overlap[i, j],
        "whole iou": iou(moved[0][i], boxes[1][j]),
        "nested": np.maximum(share_inside(cut[0][i], boxes[1][j]), share_inside(cut[1][j], boxes[0][i])),
        "shown": np.minimum(shown[0][i], shown[1][j]),
        "growth": np.abs(np.log((area(cut[0][i]) + 1) / (area(common[1][j]) + 1))),
        "points": np.log1p(both),
        "share of points": (both + 0.5) / (either - both + 1),
        "frame points": np.full(len(i), np.log(len(here))),
        "lead": np.minimum(_leads(worth)[i, j], _leads(worth.T)[j, i]),
    }
    in_view = [own[share > 0.5] for own, share in zip(rows, shown)]
    return features, [(own, np.full(len(own), frame)) for own, frame in zip(in_view, (new, old))]


def _carried(boxes: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Each box moves by the similarity that fits the points on it and near it, stiffened by the whole frame's."""
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    across, down = (
        (part - centres[:, [axis]]) / halves[:, [axis]] for axis, part in enumerate((np.real(start), np.imag(start)))
    )
    reach = (across**2 + down**2).astype(np.float32)
    nearness = np.vstack([1 / (1 + reach**2), np.ones(len(start), np.float32)])
    weights, factors, shifts = nearness, np.ones(len(nearness)), np.zeros(len(nearness))
    for tolerance_px in (12, 4, 0):
        weights = weights / weights.sum(1, keepdims=True)
        middle, target = weights @ start, weights @ end
        spread = weights @ np.abs(start) ** 2 - np.abs(middle) ** 2
        product = weights @ (end * start.conj()) - target * middle.conj()
        factors = (product + STIFFNESS_PX**2 * product[-1] / (spread[-1] + 1)) / (spread + STIFFNESS_PX**2)
        shifts = target - factors * middle
        if tolerance_px:
            weights = nearness / (1 + (np.abs(factors[:, None] * start + shifts[:, None] - end) / tolerance_px) ** 2)
    moved = factors[:-1] * (centres @ [1, 1j]) + shifts[:-1]
    centres, halves = np.column_stack([moved.real, moved.imag]), halves * np.abs(factors[:-1, None]).clip(0.2, 5)
    return np.hstack([centres - halves, centres + halves])


def _cut(boxes: np.ndarray, picture: np.ndarray) -> np.ndarray:
    return boxes.clip(picture[[0, 1, 0, 1]], picture[[2, 3, 2, 3]])


def _mapped(boxes: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Each box, under the shift and stretch that take one of `start` to one of `end`."""
    stretch = (end[:, 2:] - end[:, :2]) / (start[:, 2:] - start[:, :2])
    return np.tile(end[:, :2], 2) + (boxes - np.tile(start[:, :2], 2)) * np.tile(stretch, 2)


def _leads(worth: np.ndarray) -> np.ndarray:
    """How far each entry is ahead of the best other in its row."""
    second, best = np.sort(np.pad(worth, ((0, 0), (1, 0))))[:, -2:].T
    return worth - np.where(worth == best[:, None], second[:, None], best[:, None])
