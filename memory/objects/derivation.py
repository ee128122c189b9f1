"""From the detections of a site to its object instances."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import logit

from ...sensors.perception.lexicon import Lexicon
from ...sensors.runtime.base import unit_vectors
from .affinity import Evidence, Groups
from .association import Association, associate
from .changes import Placement, lives
from .fitted import Features, Fitted
from .groups import Group
from .instances import Instance
from .observations import Observations
from .people import with_people_apart
from .tracklets import Matches

# A group that is less likely than this to be an object of its own is given no crop and no name.
LEAST_REAL = 0.17
# A peak is the mean of this many of the best detections, since any one may be a fluke.
FEW = 3


def find_instances(observations: Observations, lexicon: Lexicon, fitted: Fitted) -> list[Instance]:
    """Positions are in the levelled coordinates of each instance's map."""
    association = fitted_association(Matches.of(observations), fitted)
    features = group_features(association, lexicon)
    return instances_of(association, features, fitted["real"](features) > LEAST_REAL, lexicon)


def fitted_association(matches: Matches, fitted: Fitted) -> Association:
    chances = matches.chances(fitted)
    return associate(
        Evidence(matches, chances),
        matches.tracklets(chances),
        lambda groups, first, second: fitted["same"](groups.features(first, second)),
    )


def group_features(association: Association, lexicon: Lexicon) -> Features:
    """What says that each group is an object of its own, whatever it is called."""
    table, own = association.groups, association.groups.observations
    number_of, doubles = {group: number for number, group in enumerate(table.groups)}, np.zeros(len(table.groups))
    for (_, weaker), chance in association.doubles.items():
        doubles[number_of[weaker]] = max(doubles[number_of[weaker]], chance)
    missed = np.array([group.misses[2].sum() for group in table.groups])
    odds = own.class_embeddings @ lexicon.queries.T
    open_odds, is_labelled = (
        odds[:, ~lexicon.is_background].max(1),
        np.array([bool(one.label) for one in own.detections]),
    )
    by_looks = table.appearances @ lexicon.vectors.T
    return {
        "strength": np.log(table.strengths),
        "score": table.mean(own.scores),
        "support": table.counts / (table.counts + missed + 1),
        "missed": np.log1p(missed),
        "frames": np.full(len(missed), np.log(own.footage.is_detected.sum()).clip(max=4)),
        "map frames": np.log([own.footage.is_detected[own.footage.map_ids == one].sum() for one in table.map_ids]).clip(
            max=3
        ),
        "side": table.mean(own.log_sides),
        "cut": table.mean(own.is_cut.sum(1)),
        "least cut": np.array([own.is_cut[group.rows].sum(1).min() for group in table.groups]),
        "fit": table.own_fits,
        "labelled": table.mean(is_labelled),
        "label score": table.mean(is_labelled * logit(own.scores.clip(0.5, 0.999))),
        "open score": table.mean(open_odds),
        "open peak": np.array([open_odds[group.rows].max() for group in table.groups]),
        "lead": 100
        * (by_looks[:, ~lexicon.is_background].max(1) - by_looks[:, lexicon.is_background].max(1, initial=0)),
        "agreement": np.linalg.norm(table.mean(own.profiles), axis=1),
        "peers": np.log1p(table.mean(own.peers)),
        "double": doubles,
    }


def instances_of(association: Association, features: Features, is_kept: np.ndarray, lexicon: Lexicon) -> list[Instance]:
    groups = association.groups.groups
    found = with_people_apart(lives(compress(groups, is_kept)))
    if not found:
        return []
    group_of_row = {row: number for number, group in enumerate(groups) for row in group.members.tolist()}
    moments, instances = association.groups.observations.footage.vectors("moment"), []
    wholes = [
        Group(life[0].group.observations, np.unique(np.concatenate([one.group.members for one in life])))
        for life in found
    ]
    number_of: dict[Group, int] = {}
    for life, whole in zip(found, wholes):
        sources = Counter(map(group_of_row.__getitem__, whole.rows.tolist()))
        number_of |= {groups[source]: len(instances) for source in sources}
        source = sources.most_common()[0][0]
        own = {name: round(float(values[source]), 3) for name, values in features.items()}
        instances.append(_summed_up(life, whole, own | {"strength": float(np.log(whole.strength))}, moments, lexicon))
    doubles = {
        (number_of[a], number_of[b]): chance
        for (a, b), chance in association.doubles.items()
        if a in number_of and b in number_of
    }
    return _with_neighbours(instances, Groups(association.groups.evidence, wholes), doubles)


def _with_neighbours(instances: list[Instance], table: Groups, doubles: dict[tuple[int, int], float]) -> list[Instance]:
    """Those that may pass for the same noun, and that share a frame with it or may be it again."""
    doubles = {pair: chance for (a, b), chance in doubles.items() for pair in ((a, b), (b, a)) if chance > 0.02}
    first, second = np.unique(np.vstack([np.column_stack(table.shared_frames()), *doubles]), axis=0).T
    found = table.side_by_side(first, second)
    double = np.array([doubles.get(pair, 0) for pair in zip(first.tolist(), second.tolist())])
    relations = np.column_stack([double, found["holds"], found["held"], found["apart among shared"]]).astype(np.float16)
    is_kept = (first != second) & ((table.kinship(first, second) > 0.25) | (relations[:, :3].max(1) > 0.5))
    ends = np.searchsorted(first[is_kept], np.arange(1, len(instances)))
    ids = np.array([instance.id for instance in instances])[second[is_kept]]
    return [
        replace(instance, neighbours=own, neighbour_ids=others.tolist())
        for instance, own, others in zip(instances, np.split(relations[is_kept], ends), np.split(ids, ends))
    ]


def _summed_up(
    life: Sequence[Placement], whole: Group, features: dict[str, float], moments: np.ndarray, lexicon: Lexicon
) -> Instance:
    own, last, rows = whole.observations, life[-1], whole.rows
    detections, frames, cuts = [own.detections[row] for row in rows], whole.frames, own.is_cut[rows].sum(1)
    weights = own.weights[rows] / own.weights[rows].sum()
    # Its evidence should be typical of it, and show it where it now is.
    clarity = weights * (own.profiles[rows] @ whole.profile) ** 2 + np.isin(rows, last.group.rows)
    order = np.argsort(-clarity, kind="stable").tolist()
    backing, label_scores = Counter[str](), defaultdict[str, list[float]](list)
    for detection, weight in zip(detections, weights.tolist()):
        for label, share in detection.backing.items():
            backing[label] += weight * share
            label_scores[label].append(detection.score)
    ids, few, classes = [one.id for one in detections], min(FEW, len(rows)), own.class_embeddings[rows]
    surest = np.argsort(-(classes @ lexicon.queries[~lexicon.is_background].T).max(1))[:few]
    keyframes, earlier = own.footage.keyframes, [one for one in life[:-1] if one.takes_turns_with(last)]
    former = max(earlier, key=lambda placement: placement.group.strength, default=None)
    return Instance(
        id=min(compress(ids, cuts == 0), default=min(ids)),
        strays=[own.detections[row].id for row in np.setdiff1d(whole.members, rows)],
        detection_ids=[ids[index] for index in order],
        keyframe_ids=[detections[index].keyframe_id for index in order],
        appearance=whole.look.astype(np.float16),
        surround=unit_vectors(weights @ moments[frames]).astype(np.float16),
        class_embeddings=np.array([weights @ classes, classes[surest].mean(0)], np.float16),
        backing=dict(backing),
        label_peaks={label: sum(sorted(scores)[-few:]) / few for label, scores in label_scores.items()},
        features=features,
        map_id=last.group.map_id,
        position=last.group.box3d.centre.round(3).tolist(),
        radius=round(float(np.linalg.norm(last.group.box3d.half_size[:2])), 3),
        half_height=round(float(last.group.box3d.half_size[2]), 3),
        absent_ids=[keyframes[frame].id for absence in last.absences for frame in absence.frames],
        is_proven_absent=any(absence.is_proven and absence.before == np.inf for absence in last.absences),
        former_position=former and former.group.box3d.centre.round(3).tolist(),
        arrival_id=keyframes[last.group.frames[0]].id,
    )
