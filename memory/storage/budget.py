"""Keeps a memory small: it thins out repeats, and gives up what it can spare to fit a disk budget."""

import json
from collections.abc import Sequence
from contextlib import suppress

from ...sensors.cache import Cache
from ...sensors.data.images import to_jpeg
from .erasure import drop_bulk
from .store import AMONG, Store

# Keyframes of one shot that repeat a view within this time of each other are one pass over it.
PASS_S = 10.0
SPARING_QUALITY = 35
# Encoding a coarse picture again would only blur it further.
WORTH_SHRINKING = 0.9


def thin(store: Store, echoes: Sequence[int], keep_a_spare: bool = True) -> None:
    """Keep only the time and the moment of keyframes that showed just what an earlier one did.

    Each source's first pass over a view stays whole as a spare, so that it can be mapped if the original is forgotten.
    """
    query = f"""
        SELECT id FROM (
            SELECT id, shot_id = first_value(shot_id) OVER repeats AND time_s - first_value(time_s) OVER repeats < ?
                AS is_spare
            FROM keyframes JOIN images ON keyframe_id = id WHERE retraces IS NOT NULL
            WINDOW repeats AS (PARTITION BY retraces, source_id ORDER BY id)
        ) WHERE NOT (is_spare AND ?) AND id {AMONG} AND id NOT IN (SELECT id FROM vectors WHERE kind = 'place')"""
    with store.database.transaction():
        rows = store.database.sql.execute(query, (PASS_S, keep_a_spare, json.dumps(echoes))).fetchall()
        drop_bulk(store, [key for (key,) in rows])


def fit(store: Store, budget_mb: float, echoes: Sequence[int], compacts: bool) -> bool:
    """Give up free pages, then spares, then picture quality, each only if it is needed. Returns whether it fits.

    Without `compacts` the file keeps its free pages, which a watcher will fill before it grows.
    """
    database, compacted_at = store.database, None

    def excess_mb() -> float:
        nonlocal compacted_at
        if compacts and database.file_mb() > budget_mb and compacted_at != database.sql.total_changes:
            database.vacuum()
            compacted_at = database.sql.total_changes
        return database.size_mb() - budget_mb

    if excess_mb() > 0:
        thin(store, echoes, keep_a_spare=False)
    while (over_mb := excess_mb()) > 0 and _shrink_pictures(store, over_mb):
        pass
    if compacts:
        database.checkpoint(waits=False)
        # A reader may have it open, which on Windows keeps it there.
        with suppress(OSError):
            if database.file_mb() + Cache.size_mb(database.folder) > budget_mb:
                Cache.remove(database.folder)
    return over_mb <= 0


def _shrink_pictures(store: Store, wanted_mb: float) -> bool:
    """Store the fewest of the oldest pictures more coarsely that save this much, or none if all of them wouldn't."""
    database, wanted = store.database, wanted_mb * 1e6
    with database.transaction():
        query = "SELECT keyframe_id, length(jpeg) FROM images WHERE keyframe_id > ? ORDER BY 1"
        sizes = dict(database.sql.execute(query, (database.fact("last shrunk") or 0,)))
        smaller, unseen = list[tuple[bytes, int]](), sum(sizes.values())
        for key, size in sizes.items():
            if not 0 < wanted < unseen:
                break
            unseen -= size
            if len(jpeg := to_jpeg(store.image(key), SPARING_QUALITY)) < WORTH_SHRINKING * size:
                smaller.append((jpeg, key))
                wanted -= size - len(jpeg)
        if wanted > 0:
            return False
        database.sql.executemany("UPDATE images SET jpeg = ? WHERE keyframe_id = ?", smaller)
        database.set_facts({"last shrunk": smaller[-1][1]})
        return True
