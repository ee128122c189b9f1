"""Things: the groups of sightings in a map, summed up. What they are called is decided when someone asks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..sensors.boxes import area
from ..sensors.lexicon import Lexicon, Words
from .changes import Footage, Station, lives
from .extents import CUT_OFF_PX
from .identity import ALIKE, Group, identify
from .overlaps import overlaps_of
from .people import with_people_apart
from .records import Sighting
from .tracklets import Evidence, follow

PORTRAITS = 3
LEAST_SUPPORT = 0.12


@dataclass(frozen=True, eq=False)
class Thing:
    """One object, or what may be one."""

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
    appearance: np.ndarray
    traits: np.ndarray
    best_traits: np.ndarray
    """The mean over the few sightings that the spotter was surest of."""
    backing: dict[str, float]
    label_peaks: dict[str, float]
    """For each label, the detector's confidence in its best few sightings."""
    seen: float
    """The number of keyframes that saw it, each counted by its score."""
    chances: float
    """The number that could have."""
    crowding: float
    """How much of it, from 0 to 1, other things of its kind usually cover. Pieces and pairs of things score high."""
    nesting: float
    """How often, from 0 to 1, it shows within the outline of one larger thing that holds it."""
    side_px: float
    """The size of its portraits."""
    caution: float
    """Something seen once or twice may be a fluke, unless once or twice is all that there was."""
    map_id: int
    position: list[float]
    """Where it was last seen, on its chart."""
    radius: float
    absent_ids: list[int]
    """The keyframes that show it not to be there."""
    is_proven_absent: bool
    former_position: list[float] | None
    arrival_id: int
    """The keyframe that first saw it at `position`."""
    place_id: int = 0
    given_name: str | None = None
    """What the user says that it is."""
    lookalikes: int = 0
    """Things in other maps of the place that were taken for this one by their looks alone."""

    @property
    def support(self) -> float:
        """How often it was seen, out of the times it was in view."""
        return self.seen / (self.chances + self.caution)


def odds_of_things(things: Sequence[Thing], words: Words) -> np.ndarray:
    """(things, words) log odds, which the lexicon also takes from the detector's labels."""
    appearances = np.array([thing.appearance for thing in things]).reshape(-1, words.vectors.shape[1])
    traits = np.array([thing.traits for thing in things]).reshape(-1, words.queries.shape[1])
    odds = words.odds(appearances, traits, np.array([thing.side_px for thing in things]))
    return odds + words.backed([thing.backing for thing in things]) if isinstance(words, Lexicon) else odds


def find_things(evidence: Evidence, sightings: list[Sighting], footage: Footage, lexicon: Lexicon) -> list[Thing]:
    """`sightings` has one for each row of the evidence."""
    tracklets = follow(evidence, footage.geometry, [keyframe.shot_id for keyframe in footage.keyframes])
    stations = [Station(group, sightings, footage) for group in identify(evidence, tracklets)]
    caution = min(2, (len(footage.keyframes) - 1) / 4)
    found = lives([one for one in stations if one.group.strength > LEAST_SUPPORT * (one.chances + caution)])
    found = with_people_apart(found)
    heirs = _heirs(evidence, [[station.group for station in life] for life in found])
    return [
        _summed_up(life, sightings, np.flatnonzero(heirs == number), overlaps, caution, lexicon)
        for number, (life, overlaps) in enumerate(
            zip(found, overlaps_of([[one.group for one in own] for own in found]))
        )
    ]


def _heirs(evidence: Evidence, things: list[list[Group]]) -> np.ndarray:
    """For each sighting that no thing has, the thing of its kind that comes nearest to explaining it. Otherwise -1."""
    heirs, best = np.full(len(evidence.frames), -1), np.full(len(evidence.frames), 0.1)
    numbered = [(number, group) for number, groups in enumerate(things) for group in groups]
    for _, group in numbered:
        best[group.rows] = np.inf
    for number, group in numbered:
        rows = evidence.rows_in(group.in_sight)
        fits = group.explains(rows) * (evidence.profiles[rows] @ group.profile > ALIKE)
        better = fits > best[rows]
        heirs[rows[better]], best[rows[better]] = number, fits[better]
    return heirs


def _summed_up(
    life: list[Station],
    of_map: list[Sighting],
    strays: np.ndarray,
    overlaps: tuple[float, float],
    caution: float,
    lexicon: Lexicon,
) -> Thing:
    last, evidence = life[-1], life[-1].group.evidence
    rows = np.concatenate([station.group.rows for station in life])
    fits = np.concatenate([station.group.explains(station.group.rows) for station in life])
    sightings, frames, weights = [of_map[row] for row in rows], evidence.frames[rows], evidence.weights(rows)
    cut_edges = (np.abs(evidence.boxes[rows]) > np.tile(evidence.cameras.half_sizes_px[frames], 2) - CUT_OFF_PX).sum(1)
    # Its evidence should show it where it now is.
    clarity = weights * 0.6**cut_edges * fits + np.isin(rows, last.group.rows)
    order = np.argsort(-clarity, kind="stable").tolist()
    portraits: list[int] = []
    for index in order:
        if len(portraits) < PORTRAITS and (np.abs(frames[portraits] - frames[index]) > 2).all():
            portraits.append(index)

    backing, label_scores = Counter[str](), defaultdict[str, list[float]](list)
    for sighting, weight in zip(sightings, weights.tolist()):
        for label, share in sighting.backing.items():
            backing[label] += weight * share
            label_scores[label].append(sighting.score)
    ids, few = [sighting.id for sighting in sightings], min(PORTRAITS, len(sightings))
    traits = np.array([sighting.traits for sighting in sightings], float)
    keyframes, usual = last.footage.keyframes, max(life, key=lambda station: station.group.strength)
    earlier = [station for station in life[:-1] if station.takes_turns_with(last)]
    former = max(earlier, key=lambda station: station.group.strength, default=None)
    return Thing(
        id=min(compress(ids, (cut_edges == 0) & (fits > 0.5)), default=min(ids)),
        strays=[of_map[row].id for row in strays],
        sighting_ids=[ids[index] for index in order],
        keyframe_ids=[sightings[index].keyframe_id for index in order],
        portraits=[ids[index] for index in portraits],
        appearance=usual.look,
        traits=weights @ traits,
        best_traits=traits[np.argsort(-(traits @ lexicon.queries.T).max(1))[:few]].mean(0),
        backing=dict(backing),
        label_peaks={label: sum(sorted(own)[-few:]) / few for label, own in label_scores.items()},
        seen=sum(station.group.strength for station in life),
        chances=sum(station.chances for station in life),
        crowding=overlaps[0],
        nesting=overlaps[1],
        side_px=float(np.sqrt(area(evidence.boxes[rows[portraits]])).mean()),
        caution=caution,
        map_id=last.footage.map_id,
        position=last.group.extent.centre.round(3).tolist(),
        radius=round(float(np.linalg.norm(last.group.extent.half_size[:2])), 3),
        absent_ids=[keyframes[frame].id for absence in last.absences for frame in absence.frames],
        is_proven_absent=any(absence.is_proven and absence.before == np.inf for absence in last.absences),
        former_position=former and former.group.extent.centre.round(3).tolist(),
        arrival_id=keyframes[last.group.frames[0]].id,
    )
