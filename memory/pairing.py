"""Maps of one place that can't be aligned mostly show the same things, so these are paired, never just added."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ..sensors.boxes import share_inside
from ..sensors.lexicon import Lexicon
from .store import Store
from .things import PORTRAITS, Thing, odds_of_things

KIN, ALIKE = 0.7, 0.8
CAUTION = 1.25
# A map of fewer keyframes places things too poorly to prove that they are two.
TRUSTED_MAP = 25
# The cosine that some two views of one thing reach as whole pictures. Twins at opposite ends of a room don't.
SAME_SURROUND = 0.42


def pair_by_looks(things: list[Thing], lexicon: Lexicon, store: Store) -> list[Thing]:
    """Join the things of one site's maps, the most alike first."""
    if len({thing.map_id for thing in things}) < 2:
        return things
    view_of, box_of = cache(partial(store.vector, "place")), cache(lambda own: store.sighting(own).box)
    frames_of = defaultdict[int, set[int]](set)
    for thing in things:
        frames_of[thing.map_id].update(thing.keyframe_ids)
    # Each map saw little, but together they saw enough for a lone sighting to be in doubt.
    things = [replace(thing, caution=max(thing.caution, CAUTION)) for thing in things]
    looks, profiles = (
        np.array([thing.appearance for thing in things]),
        lexicon.profiles(odds_of_things(things, lexicon)),
    )
    likeness = np.triu((looks @ looks.T) * (profiles @ profiles.T > KIN), 1)
    pairs = np.argwhere(likeness > ALIKE)
    joined, owner = dict(enumerate(things)), np.arange(len(things))
    maps = [{thing.map_id} if len(frames_of[thing.map_id]) >= TRUSTED_MAP else set() for thing in things]
    for pair in pairs[np.argsort(-likeness[tuple(pairs.T)], kind="stable")]:
        first, second = owner[pair].tolist()
        both = joined[first], joined[second]
        if first == second or maps[first] & maps[second] or both[0].appearance @ both[1].appearance < ALIKE:
            continue
        ours, theirs = (np.array([view_of(key) for key in thing.keyframe_ids[:30]]) for thing in both)
        if (ours @ theirs.T).max() > SAME_SURROUND and not _seen_apart(both, box_of):
            joined[first], maps[first] = merged(*both), maps[first] | maps[second]
            owner[owner == second] = first
            del joined[second]
    return list(joined.values())


def _seen_apart(things: Sequence[Thing], box_of: Callable[[int], np.ndarray]) -> bool:
    first, second = (dict(zip(thing.keyframe_ids, thing.sighting_ids)) for thing in things)
    pairs = ((box_of(first[key]), box_of(second[key])) for key in first.keys() & second.keys())
    return any(max(share_inside(one, other), share_inside(other, one)) < 0.7 for one, other in pairs)


def merged(*things: Thing) -> Thing:
    """It keeps the position of the better seen."""
    if len(things) > 2:
        return merged(things[0], merged(*things[1:]))
    worse, better = sorted(things, key=lambda thing: thing.seen * thing.support)
    share = worse.seen / (worse.seen + better.seen)
    appearance = (1 - share) * better.appearance + share * worse.appearance
    labels = sorted(better.backing.keys() | worse.backing.keys())
    return replace(
        better,
        id=min(better.id, worse.id),
        strays=better.strays + worse.strays,
        sighting_ids=better.sighting_ids + worse.sighting_ids,
        keyframe_ids=better.keyframe_ids + worse.keyframe_ids,
        portraits=(better.portraits + worse.portraits)[:PORTRAITS],
        appearance=appearance / np.linalg.norm(appearance),
        traits=(1 - share) * better.traits + share * worse.traits,
        backing={key: (1 - share) * better.backing.get(key, 0) + share * worse.backing.get(key, 0) for key in labels},
        label_peaks=dict(Counter(better.label_peaks) | Counter(worse.label_peaks)),
        seen=better.seen + worse.seen,
        chances=better.chances + worse.chances,
        caution=max(better.caution, worse.caution),
        lookalikes=max(better.lookalikes, worse.lookalikes, int(worse.seen > 1.5)),
    )
