"""Which detections are one object: tracklets are joined in rounds, the likeliest pairs first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .affinity import Evidence, Groups
from .changes import has_moved
from .groups import Group

# A round takes only the pairs that are nearly as likely as its best, so that doubtful ones wait for fuller groups.
PATIENCE = 0.15

# The chance that each pair is one object.
Judge = Callable[[Groups, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Association:
    groups: Groups
    doubles: dict[tuple[Group, Group], float]
    """For pairs that were left apart, the chance that they are one object after all."""


def associate(evidence: Evidence, tracklets: list[np.ndarray], judge: Judge) -> Association:
    """Pairs are joined while they are more likely one object than two."""
    groups = [Group(evidence.observations, rows) for rows in tracklets]
    chances, known = dict[tuple[Group, Group], float](), 0
    while True:
        table = Groups(evidence, groups)
        first, second = table.candidates(np.arange(known, len(groups)))
        if len(first):
            judged = judge(table, first, second).tolist()
            chances |= {(groups[a], groups[b]): chance for a, b, chance in zip(first.tolist(), second.tolist(), judged)}
        taken, joined, bar = set[Group](), [], 0.5
        for pair in sorted(
            (pair for pair, chance in chances.items() if chance > 0.5), key=chances.__getitem__, reverse=True
        ):
            if chances[pair] < bar:
                break
            if not taken.isdisjoint(pair):
                continue
            if has_moved(*pair):
                # It is one object, but no one 3D box would explain it.
                del chances[pair]
                continue
            bar = max(bar, chances[pair] - PATIENCE)
            taken.update(pair)
            joined.append(pair[0].with_(pair[1]))
        if not joined:
            return Association(table, chances)
        chances = {pair: chance for pair, chance in chances.items() if taken.isdisjoint(pair)}
        groups = [group for group in groups if group not in taken]
        known, groups = len(groups), groups + joined
