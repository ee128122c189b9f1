"""Finds the regions of stored keyframes that lack them: in a format 1 memory, or after a correction or `forget`."""

import logging

import numpy as np
from tqdm import tqdm

from ..memory.replacement import stored_view
from ..memory.store import Store
from ..sensors.lexicon import Lexicon
from ..sensors.models import Models
from ..sensors.regions import Detections, propose_regions

log = logging.getLogger(__name__)


def spot_stored(store: Store, models: Models, lexicon: Lexicon) -> None:
    """Needs the writer's lock. Stored sightings keep their ids, and an interruption keeps what was done."""
    quiet = not log.isEnabledFor(logging.INFO)
    for key in tqdm(store.unspotted(), "Bringing the memory up to date", unit=" keyframes", delay=1, disable=quiet):
        with store.database.transaction():
            look, stored = models.look(store.image(key)), store.sightings([key])
            if stored:
                boxes, scores = np.array([one.box for one in stored]), np.array([one.score for one in stored])
                detections = Detections(boxes, scores, np.array([one.label or "" for one in stored]))
            else:
                detections = look.detections
            if not store.has_vector("place", key):
                store.add_vector("place", key, look.place.astype(np.float16))
                store.add_descriptors(key, stored_view(store, store.keyframe(key)).features)
            regions = propose_regions(detections, look.spots, look.describe, lexicon)
            traits = {one.id: region.traits for one, region in zip(stored, regions)}
            store.complete_sightings(key, traits, regions[len(stored) :])
