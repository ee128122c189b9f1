"""What speaks for and against two groups of detections being one object."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ...sensors.data.boxes import share_inside
from ...sensors.runtime.base import unit_vectors
from ..mapping.maps import FIRM_SPREAD
from .fitted import Features
from .groups import Group, explained, fit_boxes, membership, sampled, with_boxes
from .observations import Footage
from .tracklets import KINDRED, Matches, paired_dots

# Each group is compared with this many that look most like it, and with as many of its kind that stand nearest.
NEIGHBOURS = 4
# Of a group's detections, this many are held against the other's 3D box.
TESTED_VIEWS = 4


class Evidence:
    """What is known of the pairs of a site's detections, before any are grouped."""

    def __init__(self, matches: Matches, chances: np.ndarray) -> None:
        own = self.observations = matches.observations
        links = sparse.csr_array((chances.astype(np.float32), (matches.first, matches.second)), (len(own), len(own)))
        self.links, self.in_view = links + links.T, matches.in_view
        self.sure_links = self.links.power(4)
        self.frames = sparse.csr_array(
            (np.ones(len(own), np.float32), (np.arange(len(own)), own.frames)), self.in_view.shape
        )
        self.views = own.footage.vectors("place")
        crowds = np.zeros(own.profiles.shape[1])
        np.maximum.at(crowds, own.profiles.argmax(1), own.peers)
        self.crowds = np.log1p(crowds)
        """For each family, the most of it that any frame shows beside one."""
        self.drift = _drift(own.footage)


class Groups:
    """Groups side by side, as arrays. Pairs of them are given as two arrays of their numbers."""

    def __init__(self, evidence: Evidence, groups: Sequence[Group]) -> None:
        own = self.observations = evidence.observations
        self.groups, self.evidence, self._members = groups, evidence, membership([one.rows for one in groups], len(own))
        weights = self._members.multiply(own.weights.astype(np.float32))
        self._mean = sparse.csr_array(weights / weights.sum(1)[:, None])
        self.counts, self.strengths = self._members.sum(1), self._members @ own.scores
        self.map_ids, self.boxes = np.array([group.map_id for group in groups]), with_boxes(groups)
        self.profiles, self.appearances, self.colours, self.class_directions = (
            unit_vectors(self._mean @ values)
            for values in (own.profiles, own.appearances, own.colours, own.class_directions)
        )
        self._frames: Any = self._members @ evidence.frames
        self._links = self._between(evidence.links)
        self._overlaps = {name: self._between(values) for name, values in own.overlaps.items()}

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each group, of values given for each detection."""
        return self._mean @ values

    def kinship(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return paired_dots(self.profiles, first, second)

    def shared_frames(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that some frame shows both of, each way round."""
        first, second = (self._frames @ self._frames.T).nonzero()
        return first, second

    def candidates(self, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs worth weighing that include one of these groups, each with the stronger first."""
        touching: Any = (self._links > 0.05) + (self._overlaps["nested"] > 0)
        rows, others = touching[new].nonzero()
        pairs, families = [np.column_stack([new[rows], others])], self.profiles[new].argmax(1)
        for family in np.unique(families).tolist():
            own, kin = new[families == family], np.flatnonzero(self.profiles[:, family] > 0.25)
            likeness = self.appearances[own] @ self.appearances[kin].T + self.colours[own] @ self.colours[kin].T / 3
            distances = np.linalg.norm(self.boxes.centre[own, None] - self.boxes.centre[kin], axis=2)
            distances[self.map_ids[own, None] != self.map_ids[kin]] = np.inf
            # A well-seen group is worth finding from further off than a scrap is.
            lead = np.log(self.strengths[kin])
            for costs in (-likeness - 0.015 * lead, np.log(distances + 1e-6) - 0.25 * lead):
                nearest = np.argsort(costs, axis=1, kind="stable")[:, : NEIGHBOURS + 1]
                is_near = np.take_along_axis(costs, nearest, 1) < np.inf
                pairs.append(np.column_stack([own[np.nonzero(is_near)[0]], kin[nearest[is_near]]]))
        ranked = np.argsort(-self.strengths, kind="stable")
        first, second = ranked[np.unique(np.sort(np.argsort(ranked)[np.vstack(pairs)]), axis=0).T]
        is_worth = (first != second) & (
            (self.kinship(first, second) > KINDRED) | (_at(self._links, first, second) > 0.3)
        )
        # Two that are apart in every frame of the weaker are two.
        is_worth &= self.side_by_side(first, second)["apart share"] < 1
        return first[is_worth], second[is_worth]

    def features(self, first: np.ndarray, second: np.ndarray) -> Features:
        own, evidence = self.observations, self.evidence
        alone = {
            "strength": np.log(self.strengths),
            "score": self._mean @ own.scores,
            "side": self._mean @ own.log_sides,
            "cut": self.mean(own.is_cut.sum(1)),
            "peers": np.log1p(self._mean @ own.peers),
            "trust": self._mean @ own.trust,
        }
        likeness = ("profiles", "appearances", "colours", "class_directions")
        found = {
            **{f"{name} {end}": values[at] for name, values in alone.items() for end, at in enumerate((first, second))},
            **{name: paired_dots(getattr(self, name), first, second) for name in likeness},
            "crowd": (self.profiles[first] * self.profiles[second]) @ evidence.crowds,
            **self._by_points(first, second),
            **self.side_by_side(first, second),
            **self._by_surround(first, second),
            **self._by_geometry(first, second),
        }
        # A box round two twins joins one of them and hides it, so every member is asked whether it was seen apart.
        members = membership([group.members for group in self.groups], len(own))
        clash = _at(members @ own.clashes @ members.T, first, second)
        return found | {
            "clash": np.log1p(3 * clash),
            "clash share": (clash / self.counts[second]).clip(max=1),
            "far and well seen": found["far"] * found["strength 1"].clip(0, 2.5),
            "far and measured": found["far"] * np.minimum(found["trust 0"], found["trust 1"]),
            "far without drift": found["far"] / (1 + np.exp(found["drift"])),
            "unexplained and well seen": (1 - found["joint"]) * found["one map"] * found["strength 1"].clip(0, 2.5),
            "nested unevenly": found["together"] * (1 - found["overlap"]),
            "crowd unlinked": found["crowd"] * (found["chances"] == 0),
            "peers unlinked": np.maximum(found["peers 0"], found["peers 1"]) * (1 - found["link share"]),
        }

    def side_by_side(self, first: np.ndarray, second: np.ndarray) -> Features:
        """From the frames that show both."""
        together, overlaps = self._frames[first].multiply(self._frames[second]).sum(1), self._overlaps
        apart, shared = together - _at(overlaps["nested"], first, second), together.clip(1)
        return {
            "together": together / self.counts[second],
            "apart": np.log1p(apart),
            "apart share": apart / self.counts[second],
            "apart among shared": apart / shared,
            "overlap": _at(overlaps["iou"], first, second) / shared,
            "holds": _at(overlaps["inside"], second, first) / shared,
            "held": _at(overlaps["inside"], first, second) / shared,
        }

    def _by_points(self, first: np.ndarray, second: np.ndarray) -> Features:
        """A chance is a box of one, carried by shared points into a frame that shows the other."""
        carried: Any = self._members @ self.evidence.in_view
        chances = sum(carried[a].multiply(self._frames[b]).sum(1) for a, b in ((first, second), (second, first))) / 2
        links = _at(self._links, first, second)
        return {
            "chances": np.log1p(chances),
            "links": np.log1p(links),
            "link share": links / (np.maximum(chances, links) + 0.3),
            "best link": _at(self._between(self.evidence.sure_links), first, second).clip(max=1) ** 0.25,
        }

    def _by_surround(self, first: np.ndarray, second: np.ndarray) -> Features:
        evidence, frames = self.evidence, self.observations.frames[self._tested]
        ours, theirs = frames[first], frames[second]
        likeness = [
            np.max(evidence.views[a] @ evidence.views[b].swapaxes(1, 2), (1, 2)) for a, b in _in_pieces(ours, theirs)
        ]
        drift = evidence.drift[ours[..., None], theirs[:, None]].min((1, 2))
        return {
            "surround": np.concatenate(likeness),
            "gap": np.log1p(np.abs(ours[..., None] - theirs[:, None]).min((1, 2))),
            "drift": np.log(drift + 0.1),
        }

    def _by_geometry(self, first: np.ndarray, second: np.ndarray) -> Features:
        """All 0 for groups on different maps."""
        is_mapped = self.map_ids[first] == self.map_ids[second]
        own, first, second, found = self.observations, first[is_mapped], second[is_mapped], dict[str, np.ndarray]()
        joint = fit_boxes(own, list(np.hstack([self._mapped[first], self._mapped[second]])), self.boxes.axes[first])
        each, fits = np.arange(len(first)).repeat(TESTED_VIEWS), []
        for end, (one, other) in enumerate(((first, second), (second, first))):
            rows = self._mapped[other].ravel()
            fit, expected, in_view = explained(own, self.boxes[one[each]], rows)
            inside = share_inside(own.boxes[rows], expected)
            for name, values in {"projected": fit, "covers": inside, "in view": in_view}.items():
                found[f"{name} {end}"] = values.reshape(-1, TESTED_VIEWS).mean(1)
            fits.append(explained(own, joint[each], rows)[0].reshape(-1, TESTED_VIEWS).mean(1))
        ours, theirs, depths = self.boxes[first], self.boxes[second], self._mean @ own.depths
        offsets = ours.centre - theirs.centre
        distances, radii = (
            np.linalg.norm(offsets, axis=1),
            [np.linalg.norm(one.half_size, axis=1) for one in (ours, theirs)],
        )
        found |= {
            "joint": np.minimum(*fits),
            "joint loss": np.minimum(fits[0] - self.own_fits[second], fits[1] - self.own_fits[first]),
            "near by size": 1 / (1 + distances / (radii[0] + radii[1])),
            "near by depth": 1 / (1 + 8 * distances / (depths[first] + depths[second])),
            "level": 1 / (1 + np.abs(offsets[:, 2]) / (ours.half_size[:, 2] + theirs.half_size[:, 2])),
            "like size": np.minimum(*radii) / np.maximum(*radii),
            "own fit": np.minimum(self.own_fits[first], self.own_fits[second]),
            "far": np.log1p(distances / (radii[0] + radii[1])),
            "one map": np.ones(len(first)),
        }
        return {name: np.bincount(np.flatnonzero(is_mapped), values, len(is_mapped)) for name, values in found.items()}

    @cached_property
    def own_fits(self) -> np.ndarray:
        """How well each one's 3D box explains its own detections."""
        boxes = self.boxes[np.arange(len(self.groups)).repeat(TESTED_VIEWS)]
        return explained(self.observations, boxes, self._mapped.ravel())[0].reshape(-1, TESTED_VIEWS).mean(1)

    @cached_property
    def _tested(self) -> np.ndarray:
        return sampled([group.rows for group in self.groups], 2 * TESTED_VIEWS)

    @cached_property
    def _mapped(self) -> np.ndarray:
        return sampled([group.mapped_rows for group in self.groups], TESTED_VIEWS)

    def _between(self, values: sparse.csr_array) -> sparse.csr_array:
        """Sums over the pairs of their detections."""
        return self._members @ values @ self._members.T


def _drift(footage: Footage) -> np.ndarray:
    """(frames, frames): how far the map may have slipped between two, along the chain of poses and its loops."""
    frame_of = {keyframe.id: frame for frame, keyframe in enumerate(footage.keyframes)}
    loops = [
        (frame_of[one.earlier_id], frame_of[one.keyframe_id]) for one in footage.links if one.spread >= FIRM_SPREAD
    ]
    first, second = np.array([*pairwise(range(len(frame_of))), *loops], int).reshape(-1, 2).T
    # It slips most where few points have a depth.
    doubts = np.array([1 / (1 + own.measured.sum() / 20) for own in footage.geometry])
    graph = sparse.csr_array((doubts[second], (first, second)), (len(frame_of),) * 2)
    return dijkstra(graph, directed=False).astype(np.float16)


def _at(values: sparse.csr_array, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return values[first, second] if len(first) else np.empty(0)


def _in_pieces(*arrays: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    return list(zip(*(np.array_split(array, 1 + len(array) // 128) for array in arrays)))
