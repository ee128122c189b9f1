"""Makes a memory again from its record, with other models or today's method."""

import logging
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from ..memory.corrections import OF_THINGS
from ..memory.database import Database, is_memory
from ..memory.replacement import stored_view
from ..memory.store import Store
from ..sensors.boxes import iou
from ..sensors.cache import Cache
from ..sensors.errors import HippocamError
from ..sensors.models import Models
from .agent import Agent
from .faculties import Faculties
from .settings import DEFAULT_MODELS, Settings
from .watcher import Watcher

log = logging.getLogger(__name__)


def rebuild(memory: str | Path, settings: Settings | None = None, models: Models | None = None) -> None:
    """A model that isn't named stays as it is. The old memory stands until the new one is whole."""
    folder, settings = Path(memory).expanduser(), settings or Settings()
    if not is_memory(folder):
        raise HippocamError(f"{folder} is not a memory")
    with closing(Database(folder)) as old, TemporaryDirectory(prefix=".rebuilding-", dir=folder) as scratch:
        old.become_writer()
        facts, store = old.facts(), Store(old)
        kept = {
            role: one
            for role, one in facts.get("models", {}).items()
            if role in DEFAULT_MODELS and not getattr(settings, role)
        }
        models = models or Models(settings.checkpoints(kept), settings.device)
        with closing(Database(Path(scratch))) as new:
            carried = {key: facts[key] for key in ("vocabulary", "disk_mb", "recording") if key in facts}
            # An old object's id must not come to stand for another.
            new.set_facts(
                carried | {"erasures": facts.get("erasures", 0) + 1, "last sighting": store.last_sighting_id()}
            )
        with Agent(scratch, settings, models) as agent:
            agent.get_ready()
            with agent.snapshot() as inventory:
                faculties = inventory.faculties
            new_ids = _replay(store, faculties)
            _carry_corrections(store, faculties.store, new_ids)
        with closing(Database(Path(scratch))) as new:
            new.sql.backup(old.sql)
        old.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    Cache.remove(folder)


def _replay(old: Store, faculties: Faculties) -> dict[int, int]:
    """Returns each keyframe's new id."""
    new = faculties.store
    sources, thinned, new_ids, watcher = old.sources(), old.thinned(), dict[int, int](), None
    with new.database.transaction():
        for table in ("sources", "captions"):
            for row in old.database.sql.execute(f"SELECT * FROM {table}").fetchall():
                new.database.sql.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    last_id = 0
    for keyframe in tqdm(
        old.keyframes().values(), "Rebuilding", unit=" keyframes", disable=not log.isEnabledFor(logging.INFO)
    ):
        if watcher is None or watcher.source_id != keyframe.source_id:
            watcher = Watcher(
                new, keyframe.source_id, sources[keyframe.source_id].start_s, faculties.models, faculties.lexicon
            )
        if keyframe.id in thinned:
            new_ids[keyframe.id] = watcher.take_thinned(keyframe, new_ids[keyframe.retraces or 0])
        else:
            view = stored_view(old, keyframe)
            view = replace(view, follows=view.follows and last_id == keyframe.id - 1)
            new_ids[keyframe.id], last_id = watcher.take(view, keyframe.gap_s).id, keyframe.id
    return new_ids


def _carry_corrections(old: Store, new: Store, new_ids: Mapping[int, int]) -> None:
    """Each sighting is taken over by the one that now covers the same ground."""

    def heirs(sighting_ids: list[int]) -> list[int]:
        found = []
        for sighting in map(old.sighting, filter(old.has_sighting, sighting_ids)):
            others = new.sightings([new_ids[sighting.keyframe_id]])
            overlaps = iou(sighting.box, np.array([other.box for other in others]).reshape(-1, 4))
            found += [others[int(overlaps.argmax())].id] if overlaps.max(initial=0) > 0.5 else []
        return found

    for one in old.corrections():
        subject = list(map(heirs, one.subject)) if one.kind in OF_THINGS else [[new_ids[one.subject[0][0]]]]
        new.add_correction(one.kind, subject, one.words)
