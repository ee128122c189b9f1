"""Finds the keyframes whose poses and place recognition rest on others, and so can't outlast them as they are."""

from collections.abc import Collection
from itertools import groupby

import networkx as nx

from ..storage.store import Store
from .maps import FIRM_SPREAD

# No shot has this id.
ROOT = 0


def dependents(store: Store, gone: Collection[int]) -> set[int]:
    """Whole shots, less what is gone: those with or beside a hole, and all that leaned on them in turn."""
    keyframes, replaced = store.keyframes(), store.replacements()
    shot_of = {key: one.shot_id for key, one in keyframes.items()}
    upsets = nx.DiGraph([(ROOT, shot_of[key]) for key in gone])
    upsets.add_node(ROOT)
    for _, own in groupby(keyframes.values(), lambda one: one.source_id):
        runs = [list(run) for _, run in groupby(own, lambda one: one.id in gone)]
        # With the hole between them closed, one shot may run on into the other.
        for before, hole, after in zip(runs, runs[1:], runs[2:]):
            if hole[0].id in gone:
                upsets.add_edges_from([(ROOT, before[-1].shot_id), (ROOT, after[0].shot_id)])
    # A link of less spread plays no part in any map.
    links = [(key, earlier) for key, earlier, _ in store.link_ends(FIRM_SPREAD)]
    retraces = [(one.id, one.retraces) for one in keyframes.values() if one.retraces]
    for key, earlier in (*links, *retraces, *((new, old) for old, new in replaced.items())):
        upsets.add_edge(shot_of[earlier], shot_of[key])
        # A replaced shot can't be recognised any more, so it has to be gone over first.
        if (earlier in replaced and key not in gone) or replaced.get(earlier) == key:
            upsets.add_edge(shot_of[key], shot_of[earlier])
    shots = nx.descendants(upsets, ROOT)
    return {key for key, shot_id in shot_of.items() if shot_id in shots and key not in gone}
