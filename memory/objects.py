"""Things: the groups of sightings in a map, summed up. What they are called is decided when someone asks."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..sensors.boxes import area
from ..sensors.lexicon import Lexicon
from .cameras import Cameras
from .extents import CUT_OFF_PX
from .identity import ALIKE, Group, identify
from .maps import Map
from .records import Keyframe, Sighting
from .store import Store
from .tracklets import Evidence, follow

PORTRAITS = 3
LEAST_SUPPORT = 0.14


@dataclass(frozen=True)
class Thing:
    """Every field is plain JSON, so that it can be kept between runs."""

    id: int
    """Its first clear sighting. Any of its sightings or strays leads to it as well, so an id survives a merge."""
    strays: list[int]
    """Sightings that are probably of it, but fit too poorly to count."""
    sighting_ids: list[int]
    """The clearest first."""
    keyframe_ids: list[int]
    """Of each sighting."""
    portraits: list[int]
    """A few clear sightings from different moments, whose crops help to name it."""
    appearance: list[float]
    backing: dict[str, float]
    label_peaks: dict[str, float]
    """For each label, the detector's confidence in its best few sightings."""
    peak: float
    support: float
    """How often it was seen, out of the times it was in view."""
    map_id: int
    position: list[float]
    lookalikes: int = 0
    """Things in other maps of the place that were taken for this one by their looks alone."""


def find_things(store: Store, one_map: Map, keyframes: list[Keyframe], lexicon: Lexicon) -> list[Thing]:
    """`keyframes` are those of the map whose sightings count, in order."""
    sightings = store.sightings(keyframe.id for keyframe in keyframes)
    if not sightings:
        return []
    geometry = [store.geometry(keyframe.id) for keyframe in keyframes]
    cameras = Cameras.of(one_map.map_from_camera, keyframes, geometry)
    evidence = Evidence.gather(cameras, keyframes, geometry, sightings, lexicon)
    # Something seen once or twice may be a fluke, unless once or twice is all that there was.
    caution = min(2, (len(keyframes) - 1) / 4)
    tracklets = follow(evidence, geometry, [keyframe.shot_id for keyframe in keyframes])
    supports = {group: group.strength / (group.chances() + caution) for group in identify(evidence, tracklets)}
    groups = [group for group, support in supports.items() if support > LEAST_SUPPORT]
    heirs = _heirs(evidence, groups)
    return [
        _summed_up(
            group,
            [sightings[row] for row in group.rows],
            [sightings[row].id for row in np.flatnonzero(heirs == number)],
            supports[group],
            min(one_map.depths),
        )
        for number, group in enumerate(groups)
    ]


def _heirs(evidence: Evidence, groups: list[Group]) -> np.ndarray:
    """For each sighting that no group has, the group of its kind that comes nearest to explaining it. Otherwise -1."""
    heirs, best = np.full(len(evidence.frames), -1), np.full(len(evidence.frames), 0.1)
    for group in groups:
        best[group.rows] = np.inf
    for number, group in enumerate(groups):
        rows = evidence.rows_in(group.in_sight)
        fits = group.explains(rows) * (evidence.profiles[rows] @ group.profile > ALIKE)
        better = fits > best[rows]
        heirs[rows[better]], best[rows[better]] = number, fits[better]
    return heirs


def _summed_up(group: Group, sightings: list[Sighting], strays: list[int], support: float, map_id: int) -> Thing:
    evidence = group.evidence
    boxes, scores = evidence.boxes[group.rows], evidence.scores[group.rows]
    weights = scores * area(boxes) ** 0.25
    weights /= weights.sum()
    cut_edges = (np.abs(boxes) > np.tile(evidence.cameras.half_sizes_px[group.frames], 2) - CUT_OFF_PX).sum(1)
    ids, fits = [sighting.id for sighting in sightings], group.explains(group.rows)
    order = np.argsort(-weights * 0.6**cut_edges * fits, kind="stable").tolist()
    portraits: list[int] = []
    for index in order:
        if len(portraits) < PORTRAITS and (np.abs(group.frames[portraits] - group.frames[index]) > 2).all():
            portraits.append(index)

    appearance = weights @ np.array([sighting.appearance for sighting in sightings], np.float32)
    backing, label_scores = Counter[str](), defaultdict[str, list[float]](list)
    for sighting, weight in zip(sightings, weights.tolist()):
        for label, share in sighting.backing.items():
            backing[label] += weight * share
            label_scores[label].append(sighting.score)
    few = min(PORTRAITS, len(sightings))
    return Thing(
        id=min(compress(ids, (cut_edges == 0) & (fits > 0.5)), default=min(ids)),
        strays=strays,
        sighting_ids=[sightings[index].id for index in order],
        keyframe_ids=[sightings[index].keyframe_id for index in order],
        portraits=[sightings[index].id for index in portraits],
        appearance=(appearance / np.linalg.norm(appearance)).round(4).tolist(),
        backing=dict(backing),
        label_peaks={label: sum(sorted(own)[-few:]) / few for label, own in label_scores.items()},
        peak=float(np.sort(scores)[-few:].mean()),
        support=support,
        map_id=map_id,
        position=group.extent.centre.round(3).tolist(),
    )


def pair_by_looks(known: list[Thing], others: list[Thing], lexicon: Lexicon) -> list[Thing]:
    """Two maps of one place that can't be aligned mostly show the same things, so they are paired, never just added."""
    if not known or not others:
        return known + others
    looks = [np.array([thing.appearance for thing in things]) for things in (known, others)]
    profiles = [
        lexicon.profiles(own, [thing.backing for thing in things]) for own, things in zip(looks, (known, others))
    ]
    likeness = (looks[0] @ looks[1].T) * (profiles[0] @ profiles[1].T > 0.7)
    partner = {mine: theirs for mine, theirs in zip(*linear_sum_assignment(-likeness)) if likeness[mine, theirs] > 0.7}
    paired = [
        _merged(thing, others[partner[index]]) if index in partner else thing for index, thing in enumerate(known)
    ]
    return paired + [thing for index, thing in enumerate(others) if index not in partner.values()]


def _merged(*things: Thing) -> Thing:
    worse, better = sorted(things, key=lambda thing: thing.peak * thing.support)
    return replace(
        better,
        id=min(better.id, worse.id),
        strays=better.strays + worse.strays,
        sighting_ids=better.sighting_ids + worse.sighting_ids,
        keyframe_ids=better.keyframe_ids + worse.keyframe_ids,
        portraits=(better.portraits + worse.portraits)[:PORTRAITS],
        lookalikes=better.lookalikes + worse.lookalikes + (worse.peak > 0.9),
    )
