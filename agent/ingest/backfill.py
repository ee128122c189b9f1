"""Finds the proposals of stored keyframes that lack them: in a format 1 memory, or after a correction or `forget`."""

import logging

import numpy as np
from tqdm import tqdm

from ...memory.mapping.replacement import stored_view
from ...memory.storage.store import Store
from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.models import Models
from ...sensors.perception.proposals import LabelledBoxes, propose

log = logging.getLogger(__name__)


def backfill(store: Store, models: Models, lexicon: Lexicon) -> None:
    """Needs the writer's lock. Stored detections keep their ids, and an interruption keeps what was done."""
    quiet = not log.isEnabledFor(logging.INFO)
    for key in tqdm(store.undetected(), "Bringing the memory up to date", unit=" keyframes", delay=1, disable=quiet):
        with store.database.transaction():
            look, stored = models.look(store.image(key)), store.detections([key])
            if stored:
                boxes, scores = np.array([one.box for one in stored]), np.array([one.score for one in stored])
                labelled_boxes = LabelledBoxes(boxes, scores, np.array([one.label or "" for one in stored]))
            else:
                labelled_boxes = look.labelled_boxes
            if not store.has_vector("place", key):
                store.add_vector("place", key, look.place.astype(np.float16))
                store.add_descriptors(key, stored_view(store, store.keyframe(key)).features)
            proposals = propose(labelled_boxes, look.patch_boxes, look.describe, lexicon)
            class_embeddings = {one.id: proposal.class_embeddings for one, proposal in zip(stored, proposals)}
            store.complete_detections(key, class_embeddings, proposals[len(stored) :])
