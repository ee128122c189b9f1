"""Object instances: groups of detections, summed up. What they are called is decided when someone asks."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from ...sensors.runtime.base import unit_vectors


@dataclass(frozen=True, eq=False)
class Instance:
    """One object, or what may be one."""

    id: int
    """Its first clear detection. Any of its detections or strays leads to it as well, so an id survives a merge."""
    strays: list[int]
    """Further boxes on it, or on its parts, in frames that have a better one."""
    detection_ids: list[int]
    """The clearest first."""
    keyframe_ids: list[int]
    """Of each detection."""
    appearance: np.ndarray
    surround: np.ndarray
    """The mean of its keyframes as whole pictures, in the space of words."""
    class_embeddings: np.ndarray
    """(2, width): the mean over all its detections, and over the few that the detector was surest of."""
    backing: dict[str, float]
    """How far its detections bear out each label of the closed-set detector, from 0 to 1."""
    label_peaks: dict[str, float]
    """For each label, the detector's confidence in its best few detections."""
    features: dict[str, float]
    """How often, how large and how steadily it was seen. They know no noun."""
    map_id: int
    position: list[float]
    """Where it was last seen, on its world map."""
    radius: float
    half_height: float
    absent_ids: list[int] = field(default_factory=list)
    """The keyframes that show it not to be there."""
    is_proven_absent: bool = False
    former_position: list[float] | None = None
    arrival_id: int = 0
    """The keyframe that first saw it at `position`."""
    neighbours: np.ndarray = field(default_factory=lambda: np.empty((0, len(RELATIONS)), np.float16))
    """A row of RELATIONS for each of `neighbour_ids`."""
    neighbour_ids: list[int] = field(default_factory=list)
    place_id: int = 0
    given_name: str | None = None
    """What the user says that it is."""

    @property
    def side_px(self) -> float:
        """Its usual size in the picture."""
        return float(np.exp(self.features["side"]))


# The chance that the two are one object; the share of the other in this one's box, and of this one in the other's,
# where a frame shows both; and the share of such frames that show them apart.
RELATIONS = ("double", "holds", "held", "apart")


def merged(*instances: Instance) -> Instance:
    """It keeps the position of the best seen."""
    ranked = sorted(instances, key=lambda instance: -instance.features["strength"])
    shares = np.exp([one.features["strength"] for one in ranked])
    shares, backing, peaks = shares / shares.sum(), Counter[str](), Counter[str]()
    for share, one in zip(shares.tolist(), ranked):
        backing.update({label: share * own for label, own in one.backing.items()})
        peaks |= Counter(one.label_peaks)
    lists = ("strays", "detection_ids", "keyframe_ids")
    return replace(
        ranked[0],
        id=min(one.id for one in ranked),
        **{name: [own for one in ranked for own in getattr(one, name)] for name in lists},
        appearance=unit_vectors(shares @ np.array([one.appearance for one in ranked])),
        backing=dict(backing),
        label_peaks=dict(peaks),
    )
