"""Things: the groups of detections in a map, summed up. What they are called is decided when someone asks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...sensors.data.boxes import area
from ...sensors.perception.lexicon import Lexicon, Words
from ..storage.records import Detection
from .association import ALIKE, Group, associate
from .changes import Footage, Placement, lives
from .oriented_boxes import CUT_OFF_PX
from .overlaps import overlaps_of
from .people import with_people_apart
from .tracklets import Observations, follow

BEST_VIEWS = 3
LEAST_SUPPORT = 0.12


@dataclass(frozen=True, eq=False)
class Instance:
    """One object, or what may be one."""

    id: int
    """Its first clear detection. Any of its detections or strays leads to it as well, so an id survives a merge."""
    strays: list[int]
    """Detections that are probably of it, but fit too poorly to count."""
    detection_ids: list[int]
    """The clearest first."""
    keyframe_ids: list[int]
    """Of each detection."""
    best_views: list[int]
    """A few clear detections from different moments, whose crops help to name it."""
    appearance: np.ndarray
    class_embeddings: np.ndarray
    best_class_embeddings: np.ndarray
    """The mean over the few detections that the spotter was surest of."""
    backing: dict[str, float]
    label_peaks: dict[str, float]
    """For each label, the detector's confidence in its best few detections."""
    seen: float
    """The number of keyframes that saw it, each counted by its score."""
    chances: float
    """The number that could have."""
    crowding: float
    """How much of it, from 0 to 1, other things of its kind usually cover. Pieces and pairs of things score high."""
    nesting: float
    """How often, from 0 to 1, it shows within the outline of one larger thing that holds it."""
    side_px: float
    """The size of its best views."""
    caution: float
    """Something seen once or twice may be a fluke, unless once or twice is all that there was."""
    map_id: int
    position: list[float]
    """Where it was last seen, on its world map."""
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


def odds_of_instances(instances: Sequence[Instance], words: Words) -> np.ndarray:
    """(things, words) log odds, which the lexicon also takes from the detector's labels."""
    appearances = np.array([instance.appearance for instance in instances]).reshape(-1, words.vectors.shape[1])
    class_embeddings = np.array([instance.class_embeddings for instance in instances]).reshape(
        -1, words.queries.shape[1]
    )
    odds = words.odds(appearances, class_embeddings, np.array([instance.side_px for instance in instances]))
    return odds + words.backed([instance.backing for instance in instances]) if isinstance(words, Lexicon) else odds


def find_instances(
    observations: Observations, detections: list[Detection], footage: Footage, lexicon: Lexicon
) -> list[Instance]:
    """`detections` has one for each row of the evidence."""
    tracklets = follow(observations, footage.geometry, [keyframe.shot_id for keyframe in footage.keyframes])
    placements = [Placement(group, detections, footage) for group in associate(observations, tracklets)]
    caution = min(2, (len(footage.keyframes) - 1) / 4)
    found = lives([one for one in placements if one.group.strength > LEAST_SUPPORT * (one.chances + caution)])
    found = with_people_apart(found)
    heirs = _heirs(observations, [[placement.group for placement in life] for life in found])
    return [
        _summed_up(life, detections, np.flatnonzero(heirs == number), overlaps, caution, lexicon)
        for number, (life, overlaps) in enumerate(
            zip(found, overlaps_of([[one.group for one in own] for own in found]))
        )
    ]


def _heirs(observations: Observations, instances: list[list[Group]]) -> np.ndarray:
    """For each detection that no thing has, the thing of its kind that comes nearest to explaining it. Otherwise -1."""
    heirs, best = np.full(len(observations.frames), -1), np.full(len(observations.frames), 0.1)
    numbered = [(number, group) for number, groups in enumerate(instances) for group in groups]
    for _, group in numbered:
        best[group.rows] = np.inf
    for number, group in numbered:
        rows = observations.rows_in(group.in_sight)
        fits = group.explains(rows) * (observations.profiles[rows] @ group.profile > ALIKE)
        better = fits > best[rows]
        heirs[rows[better]], best[rows[better]] = number, fits[better]
    return heirs


def _summed_up(
    life: list[Placement],
    of_map: list[Detection],
    strays: np.ndarray,
    overlaps: tuple[float, float],
    caution: float,
    lexicon: Lexicon,
) -> Instance:
    last, observations = life[-1], life[-1].group.observations
    rows = np.concatenate([placement.group.rows for placement in life])
    fits = np.concatenate([placement.group.explains(placement.group.rows) for placement in life])
    detections, frames, weights = [of_map[row] for row in rows], observations.frames[rows], observations.weights(rows)
    cut_edges = (
        np.abs(observations.boxes[rows]) > np.tile(observations.cameras.half_sizes_px[frames], 2) - CUT_OFF_PX
    ).sum(1)
    # Its evidence should show it where it now is.
    clarity = weights * 0.6**cut_edges * fits + np.isin(rows, last.group.rows)
    order = np.argsort(-clarity, kind="stable").tolist()
    best_views: list[int] = []
    for index in order:
        if len(best_views) < BEST_VIEWS and (np.abs(frames[best_views] - frames[index]) > 2).all():
            best_views.append(index)

    backing, label_scores = Counter[str](), defaultdict[str, list[float]](list)
    for detection, weight in zip(detections, weights.tolist()):
        for label, share in detection.backing.items():
            backing[label] += weight * share
            label_scores[label].append(detection.score)
    ids, few = [detection.id for detection in detections], min(BEST_VIEWS, len(detections))
    class_embeddings = np.array([detection.class_embeddings for detection in detections], float)
    keyframes, usual = last.footage.keyframes, max(life, key=lambda placement: placement.group.strength)
    earlier = [placement for placement in life[:-1] if placement.takes_turns_with(last)]
    former = max(earlier, key=lambda placement: placement.group.strength, default=None)
    return Instance(
        id=min(compress(ids, (cut_edges == 0) & (fits > 0.5)), default=min(ids)),
        strays=[of_map[row].id for row in strays],
        detection_ids=[ids[index] for index in order],
        keyframe_ids=[detections[index].keyframe_id for index in order],
        best_views=[ids[index] for index in best_views],
        appearance=usual.look,
        class_embeddings=weights @ class_embeddings,
        best_class_embeddings=class_embeddings[np.argsort(-(class_embeddings @ lexicon.queries.T).max(1))[:few]].mean(
            0
        ),
        backing=dict(backing),
        label_peaks={label: sum(sorted(own)[-few:]) / few for label, own in label_scores.items()},
        seen=sum(placement.group.strength for placement in life),
        chances=sum(placement.chances for placement in life),
        crowding=overlaps[0],
        nesting=overlaps[1],
        side_px=float(np.sqrt(area(observations.boxes[rows[best_views]])).mean()),
        caution=caution,
        map_id=last.footage.map_id,
        position=last.group.box3d.centre.round(3).tolist(),
        radius=round(float(np.linalg.norm(last.group.box3d.half_size[:2])), 3),
        absent_ids=[keyframes[frame].id for absence in last.absences for frame in absence.frames],
        is_proven_absent=any(absence.is_proven and absence.before == np.inf for absence in last.absences),
        former_position=former and former.group.box3d.centre.round(3).tolist(),
        arrival_id=keyframes[last.group.frames[0]].id,
    )
