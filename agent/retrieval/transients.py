"""Things that showed for a moment where they were not just before or after."""

from collections import defaultdict

import numpy as np

from .search import STEADY, WORTH_A_CROP, Glimpse, Search

CANDIDATES = 150
# For a thing of one frame and one of a few seconds: how long before and after it must be gone, and what that is worth.
BREVITY = ((0.9, 8.0, 0.0), (3.0, 12.0, -2.0))
NEIGHBOURS = 20
LEAST_SPIKE = 1.0
FAMILIAR = 5.0


def transients(search: Search) -> list[Glimpse]:
    """The plainest first. Their crops are yet to be checked."""
    inventory, odds, names = search.inventory, search.word_odds, search.inventory.vocabulary.names
    usual = np.median(odds, axis=0)
    spikes = np.max(
        [odds - _around(odds, usual, search.times_s, *gaps_s) + worth for *gaps_s, worth in BREVITY], axis=0
    )
    spikes[:, inventory.components.lexicon.is_background] = -np.inf
    places_of = defaultdict[str, set[int]](set)
    # What stands about elsewhere is more likely to have been passed quickly than to have come and gone.
    for instance, one in inventory.likely.items():
        if len(instance.keyframe_ids) >= STEADY and not instance.absent_ids:
            places_of[one.name].add(one.place_id)
    place_ids = [inventory.visit_at(key).place_id for key in inventory.keyframes]
    for name, own in places_of.items():
        spikes[:, inventory.vocabulary.mask(name)] -= np.where(np.isin(place_ids, list(own)), np.inf, FAMILIAR)[:, None]
    found = []
    for at in np.argsort(-spikes.max(1))[:CANDIDATES].tolist():
        words = (word for word in np.argsort(-spikes[at])[:3].tolist() if spikes[at, word] > LEAST_SPIKE)
        tried = {word: search.glimpses(names[word], search.keyframe_ids[at : at + 1])[0] for word in words}
        # The narrowest word spikes most, and makes the best bridge.
        best = max(tried, key=lambda word: tried[word].score + spikes[at, word], default=None)
        if best is not None and tried[best].score > WORTH_A_CROP:
            found.append(tried[best])
    kept: list[Glimpse] = []
    for one in sorted(found, key=lambda one: -one.score):
        if not any(search.runs_on(one.keyframe_id, other.keyframe_id) for other in kept):
            kept.append(one)
    return kept


def _around(odds: np.ndarray, usual: np.ndarray, times_s: np.ndarray, near_s: float, far_s: float) -> np.ndarray:
    """The most that each word scores between these many seconds away, and never less than it usually does."""
    most = np.tile(usual, (len(odds), 1))
    for step in range(1, min(NEIGHBOURS, len(odds))):
        gaps_s = times_s[step:] - times_s[:-step]
        pairs = np.flatnonzero((gaps_s > near_s) & ((gaps_s < far_s) | (step == 1)))
        most[pairs] = np.maximum(most[pairs], odds[pairs + step])
        most[pairs + step] = np.maximum(most[pairs + step], odds[pairs])
    return most
