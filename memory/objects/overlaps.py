"""How things cover one another in the picture, which gives away the pieces and parts among them."""

from collections.abc import Iterator

import numpy as np

from ...sensors.data.boxes import share_inside
from .association import ALIKE, CLOSE_KIN, Group

DOUBLE_SHARE = 0.7


def overlaps_of(instances: list[list[Group]]) -> Iterator[tuple[float, float]]:
    """For each thing: the share of it that its kind usually cover, and how often one larger thing holds it."""
    groups = [group for own in instances for group in own]
    owner = np.full(len(groups[0].observations.frames) if groups else 0, -1)
    for number, group in enumerate(groups):
        owner[group.rows] = number
    profiles = np.array([group.profile for group in groups])
    covers = [_cover(max(own, key=lambda one: one.strength), groups, owner, profiles) for own in instances]
    # What is itself a part of something else casts little doubt.
    wholeness = np.repeat([1 - nesting for _, _, nesting in covers], list(map(len, instances)))
    for shares, owners, nesting in covers:
        yield float((shares * wholeness[owners]).sum(1).clip(0, 1).mean()), nesting


def _cover(
    group: Group, groups: list[Group], owner: np.ndarray, profiles: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """How far each of its detections is covered by each other of its kind, whose those others are, and its nesting."""
    observations, rows = group.observations, group.rows[:: 1 + len(group.rows) // 40]
    others = np.setdiff1d(observations.rows_in(np.unique(observations.frames[rows])), group.rows)
    # A weaker double of a thing must not cast doubt on the thing itself.
    doubles = [number for number in np.unique(owner[others]).tolist() if number < 0 or _doubles(groups[number], group)]
    others = others[~np.isin(owner[others], doubles)]
    shares = share_inside(observations.boxes[rows, None], observations.boxes[others])
    shares *= observations.frames[rows, None] == observations.frames[others]
    # A loose box on a cupboard may take in a sofa, and so look like one.
    kinship = np.minimum(
        observations.profiles[rows] @ observations.profiles[others].T, profiles[owner[others]] @ group.profile
    )
    around = np.bincount(owner[others], (shares > 0.85).sum(0), len(groups)) / len(rows)
    wholes = (number for number in np.flatnonzero(around > 0.3) if _holds(groups[number], group))
    nesting = float(max((min(around[number], 1) for number in wholes), default=0))
    return shares * ((kinship - ALIKE) / 0.25).clip(0, 1), owner[others], nesting


def _doubles(other: Group, group: Group) -> bool:
    is_weaker = other.strength < DOUBLE_SHARE * group.strength
    return is_weaker and float(other.profile @ group.profile) > CLOSE_KIN and other.box3d.crowds(group.box3d)


def _holds(whole: Group, part: Group) -> bool:
    return whole.strength > 0.5 * part.strength and whole.box3d.crowds(part.box3d)
