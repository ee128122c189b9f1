"""Maps of one place that can't be aligned mostly show the same things, so these are paired, never just added."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...sensors.data.boxes import share_inside
from ...sensors.perception.lexicon import Lexicon
from ..storage.store import Store
from .instances import BEST_VIEWS, Instance, odds_of_instances

KIN, ALIKE = 0.7, 0.8
CAUTION = 1.25
# A map of fewer keyframes places things too poorly to prove that they are two.
TRUSTED_MAP = 25
# The cosine that some two views of one thing reach as whole pictures. Twins at opposite ends of a room don't.
SAME_SURROUND = 0.42


def pair_by_looks(instances: list[Instance], lexicon: Lexicon, store: Store) -> list[Instance]:
    """Join the things of one site's maps, the most alike first."""
    if len({instance.map_id for instance in instances}) < 2:
        return instances
    view_of, box_of = cache(partial(store.vector, "place")), cache(lambda own: store.detection(own).box)
    frames_of = defaultdict[int, set[int]](set)
    for instance in instances:
        frames_of[instance.map_id].update(instance.keyframe_ids)
    # Each map saw little, but together they saw enough for a lone detection to be in doubt.
    instances = [replace(instance, caution=max(instance.caution, CAUTION)) for instance in instances]
    looks, profiles = (
        np.array([instance.appearance for instance in instances]),
        lexicon.profiles(odds_of_instances(instances, lexicon)),
    )
    likeness = np.triu((looks @ looks.T) * (profiles @ profiles.T > KIN), 1)
    pairs = np.argwhere(likeness > ALIKE)
    joined, owner = dict(enumerate(instances)), np.arange(len(instances))
    maps = [{instance.map_id} if len(frames_of[instance.map_id]) >= TRUSTED_MAP else set() for instance in instances]
    for pair in pairs[np.argsort(-likeness[tuple(pairs.T)], kind="stable")]:
        first, second = owner[pair].tolist()
        both = joined[first], joined[second]
        if first == second or maps[first] & maps[second] or both[0].appearance @ both[1].appearance < ALIKE:
            continue
        ours, theirs = (np.array([view_of(key) for key in instance.keyframe_ids[:30]]) for instance in both)
        if (ours @ theirs.T).max() > SAME_SURROUND and not _seen_apart(both, box_of):
            joined[first], maps[first] = merged(*both), maps[first] | maps[second]
            owner[owner == second] = first
            del joined[second]
    return list(joined.values())


def _seen_apart(instances: Sequence[Instance], box_of: Callable[[int], np.ndarray]) -> bool:
    first, second = (dict(zip(instance.keyframe_ids, instance.detection_ids)) for instance in instances)
    pairs = ((box_of(first[key]), box_of(second[key])) for key in first.keys() & second.keys())
    return any(max(share_inside(one, other), share_inside(other, one)) < 0.7 for one, other in pairs)


def merged(*instances: Instance) -> Instance:
    """It keeps the position of the better seen."""
    if len(instances) > 2:
        return merged(instances[0], merged(*instances[1:]))
    worse, better = sorted(instances, key=lambda instance: instance.seen * instance.support)
    share = worse.seen / (worse.seen + better.seen)
    appearance = (1 - share) * better.appearance + share * worse.appearance
    labels = sorted(better.backing.keys() | worse.backing.keys())
    return replace(
        better,
        id=min(better.id, worse.id),
        strays=better.strays + worse.strays,
        detection_ids=better.detection_ids + worse.detection_ids,
        keyframe_ids=better.keyframe_ids + worse.keyframe_ids,
        best_views=(better.best_views + worse.best_views)[:BEST_VIEWS],
        appearance=appearance / np.linalg.norm(appearance),
        class_embeddings=(1 - share) * better.class_embeddings + share * worse.class_embeddings,
        backing={key: (1 - share) * better.backing.get(key, 0) + share * worse.backing.get(key, 0) for key in labels},
        label_peaks=dict(Counter(better.label_peaks) | Counter(worse.label_peaks)),
        seen=better.seen + worse.seen,
        chances=better.chances + worse.chances,
        caution=max(better.caution, worse.caution),
        lookalikes=max(better.lookalikes, worse.lookalikes, int(worse.seen > 1.5)),
    )
