"""`forget`: takes a span out of a memory, mends what rested on it, and wipes its bytes from the disk."""

import logging
import math
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ..memory.mapping.dependents import dependents
from ..memory.storage.database import Database
from ..memory.storage.erasure import Span, erase, stand_ins
from ..memory.storage.source_names import sources_called
from ..memory.storage.store import Store
from ..sensors.cache import Cache
from ..sensors.errors import HippocamError
from .ingest.anchors import anchors_for_forget, carry
from .ingest.replay import replay_in_place
from .inventory.components import Components
from .language.text_embeddings import forget_texts
from .recording_cache import WATCHED_WHOLE, remove_cached_memories

log = logging.getLogger(__name__)

# A fact that holds from the moment that rows are erased until their bytes are gone too.
UNWIPED = "unwiped"


def span_of(store: Store, source: str | Path | int | None, start_s: float, end_s: float) -> Span:
    if not start_s <= end_s:
        raise HippocamError(f"a span can't start at {start_s} s and end at {end_s} s")
    if source is None and (start_s, end_s) == (-math.inf, math.inf):
        raise HippocamError("say what to forget: a source, a span of time, or both")
    return Span([one.id for one in sources_called(store, source)], float(start_s), float(end_s))


def forget(components: Components, span: Span) -> int:
    """All of it happens or none. Needs the writer's lock, and `wipe` after it. Returns the number of keyframes."""
    store, database = components.store, components.store.database
    database.sql.execute("PRAGMA secure_delete = ON")
    with database.transaction():
        pictures, sources = stand_ins(store, span), store.sources()
        lost = [key for key, picture in pictures.items() if picture is None]
        gone = {key for key, one in store.keyframes().items() if span.holds(one)}.union(lost)
        redone = dependents(store, gone)
        anchors = (
            anchors_for_forget(store, components.scene_builder.scene(), gone, redone) if store.corrections() else []
        )
        _tell_of_lost_repeats(store, lost)
        store.drop_borrowed_moments(gone)
        erase(store, span, gone)
        left = [one for key, one in store.keyframes().items() if key in redone]
        replay_in_place(components, [replace(one, retraces=pictures.get(one.id, one.retraces)) for one in left])
        carry(anchors, components)
        database.set_facts({"erasures": (database.fact("erasures") or 0) + 1, UNWIPED: True})
        remove_cached_memories([sources[key] for key in span.source_ids], but=database.folder)
        if not store.sources():
            (database.folder / WATCHED_WHOLE).unlink(missing_ok=True)
    return len(gone)


def wipe(database: Database, waits: bool = True) -> bool:
    """Rewrite the file and empty the caches. False if a reader's snapshot is in the way."""
    # A reader of an old snapshot could fill the caches again, so they wait until there is none.
    if not database.checkpoint(waits):
        return False
    Cache.remove(database.folder)
    forget_texts()
    database.vacuum()
    if not database.checkpoint(waits):
        return False
    database.set_facts({UNWIPED: None})
    return True


def finish_wiping(database: Database) -> None:
    """Finish a `wipe` that was killed or held up, if nothing is in the way now."""
    with suppress(HippocamError):
        if not (database.is_read_only or database.sql.in_transaction) and database.fact(UNWIPED):
            with database.as_writer():
                wipe(database, waits=False)


def _tell_of_lost_repeats(store: Store, lost: list[int]) -> None:
    for source_id, own in groupby(map(store.keyframe, lost), lambda one: one.source_id):
        times_s = [one.time_s for one in own]
        log.warning(
            "%d keyframes of %s, between %.0f and %.0f s, go too: they were repeats, with no picture but these.",
            len(times_s), store.sources()[source_id].name, times_s[0], times_s[-1],
        )  # fmt: skip
