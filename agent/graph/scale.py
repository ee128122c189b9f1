"""Metres from RGB: one scale for a map, from the camera's height above the floor and the usual sizes of things."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ...memory.places.boxes import Box
from ...memory.places.estimates import FACTORS, Estimate
from ...memory.places.layouts import Floor
from ...memory.places.relations import STANDS
from .usual_sizes import UsualSize

MEASURED, STATED, ESTIMATED = "measured", "stated", "estimated"
# A camera in the hand or on the head, and how far it is from what it sees indoors.
CAMERA_HEIGHT_M, USUAL_DEPTH_M = Estimate(1.45, 0.1), Estimate(2.2, 0.5)
# The drops from the camera to the floor that are tried, in usual depths.
DROPS = np.exp(np.linspace(-3, 1.2, 170))
# The lowest surface may be a table's, a foot may be hidden, and either may be a reflection below the floor.
FLOOR_CHANCE, FOOT_CHANCE, BELOW_THE_FLOOR = 0.7, 0.5, 0.05
SURFACE_ERROR = 0.04
MOST_OF_A_KIND = 4
# The errors of a box's height and of its length that no number of views removes, and what one view adds to each.
HEIGHT_ERROR, LENGTH_ERROR, ONE_VIEW_ERROR = 0.08, 0.18, 0.45
# No map keeps one scale all over.
DRIFT_ERROR = 0.04
# Beyond this error a scale is no better than a guess.
USELESS_ERROR = 0.45


@dataclass(frozen=True)
class Scale:
    metres: Estimate
    """In one unit of the map."""
    source: str
    """One of "measured", "stated" and "estimated"."""

    @property
    def is_known(self) -> bool:
        return self.metres.error < USELESS_ERROR


@dataclass(frozen=True)
class Specimen:
    """A recognised object, in its map's units."""

    box: Box
    usual: UsualSize
    views: int


@dataclass(frozen=True)
class Room:
    floor: Floor
    camera_z: float
    specimens: list[Specimen]

    def log_odds(self, metres: np.ndarray, drops: np.ndarray) -> np.ndarray:
        """For each number of metres in a unit (rows), and each drop from the camera to the floor (columns)."""
        metres, kinds = metres[:, None], defaultdict[UsualSize, list[np.ndarray]](list)
        odds = CAMERA_HEIGHT_M.log_odds(metres * drops)
        if self.floor.is_surface:
            odds = odds + _as_floor(self.camera_z - self.floor.outline.centre[2], drops, SURFACE_ERROR, FLOOR_CHANCE)
        for one in sorted(self.specimens, key=lambda one: -one.views):
            if len(kinds[one.usual]) < MOST_OF_A_KIND:
                kinds[one.usual].append(self._of_specimen(one, metres, drops))
        # Six matching chairs are no better a witness than one.
        return odds + sum(sum(own) / len(own) for own in kinds.values())

    def _of_specimen(self, one: Specimen, metres: np.ndarray, drops: np.ndarray) -> np.ndarray:
        height, length = measured_sides(one.box, one.views, None)
        if STANDS not in one.usual.traits:
            witness = min(one.usual.height_m / height, one.usual.length_m / length, key=lambda own: own.error)
            return witness.log_odds(metres)
        tops = np.maximum(one.box.top - self.camera_z + drops, 0.1 * height.value)
        by_top = (one.usual.height_m * Estimate(1, height.error)).log_odds(metres * tops)
        by_foot = _as_floor(self.camera_z - one.box.bottom, drops, height.error / 2, FOOT_CHANCE)
        return by_top + by_foot + (one.usual.length_m / length).log_odds(metres)


def _as_floor(seen: float, drops: np.ndarray, error: float, chance: float) -> np.ndarray:
    """The log odds of each drop to the floor, given a level that is the floor with this chance, or else above it."""
    shares = seen / drops
    at_floor = np.exp(-(((shares - 1) / error) ** 2) / 2) / (error * math.sqrt(2 * math.pi))
    return np.log(chance * at_floor + (1 - chance) * (shares < 1) + BELOW_THE_FLOOR)


def measured_sides(box: Box, views: int, floor_z: float | None) -> tuple[Estimate, Estimate]:
    """Its height and length. What stands on the floor is measured from there, since its foot may be hidden."""
    height = box.top - floor_z if floor_z is not None and box.centre[2] > floor_z else box.size[2]
    by_views = ONE_VIEW_ERROR / math.sqrt(views)
    return (
        Estimate(max(height, 1e-6), math.hypot(HEIGHT_ERROR, by_views)),
        Estimate(max(box.length, 1e-6), math.hypot(LENGTH_ERROR, by_views)),
    )


def estimated_scale(rooms: Iterable[Room], usual_depth: float, more: Iterable[Estimate] = ()) -> Scale:
    """Each room's floor is unknown too, and is summed over. `more` are further witnesses, such as a depth model."""
    prior = USUAL_DEPTH_M / Estimate(usual_depth)
    metres = prior.value * FACTORS
    odds = np.sum([one.log_odds(metres) for one in (prior, *more)], axis=0)
    for room in rooms:
        odds += np.asarray(logsumexp(room.log_odds(metres, usual_depth * DROPS), axis=1))
    return Scale(Estimate.of(metres, odds) * Estimate(1, DRIFT_ERROR), ESTIMATED)


def floor_z(room: Room, metres: float, usual_depth: float) -> float:
    """The likeliest level of its floor at this scale."""
    drops = usual_depth * DROPS
    return room.camera_z - float(drops[room.log_odds(np.array([metres]), drops).argmax()])
