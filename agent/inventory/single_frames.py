"""Beliefs about one keyframe by itself: for an alert, which can't wait for a map, or for a thing that no map holds."""

from collections.abc import Sequence

import numpy as np

from ...memory.places.scene_builder import SceneBuilder
from ...memory.storage.records import Detection
from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.proposals import joint_embeddings_of, odds_of
from .crops import Crops
from .naming import BELIEVED, Namer

# A detection gets its crop only if the noun is within this of its best word, in log odds.
WORTH_A_CROP = 2.0


class SingleFrames:
    """The detections given to a method are those of one keyframe."""

    def __init__(self, scene_builder: SceneBuilder, crops: Crops, lexicon: Lexicon) -> None:
        self._scene_builder, self._crops, self._lexicon = scene_builder, crops, lexicon

    def namer(self, detections: Sequence[Detection]) -> Namer:
        return self._crops.namer_for(self._scene_builder.instances_in_frame(detections))

    def plainest(self, detections: Sequence[Detection], noun: str) -> tuple[Detection, float] | None:
        """The one most believed to be the noun, if any is. So many frames are tried that asking counts for nothing."""
        if not detections:
            return None
        meant, odds = self._crops.namer_for([]).noun(noun), odds_of(detections, self._lexicon)
        fits = np.column_stack([joint_embeddings_of(detections) @ meant.words.joint.T, odds[:, meant.own]]).max(1)
        namer = self.namer([one for one, lag in zip(detections, odds.max(1) - fits) if lag < WORTH_A_CROP])
        beliefs = namer.beliefs(noun, is_asked=False)
        if beliefs.max(initial=0) <= BELIEVED:
            return None
        best = namer.instances[beliefs.argmax()].detection_ids[0]
        return next(one for one in detections if one.id == best), float(beliefs.max())
