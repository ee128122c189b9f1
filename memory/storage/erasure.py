"""Takes things out of a memory: what the user wants forgotten, and what it can spare. Needs the writer's lock."""

import json
import math
from collections.abc import Iterable
from pathlib import PurePath

from ...sensors.data.images import from_jpeg, to_jpeg
from ...sensors.errors import HippocamError
from .store import AMONG, Store

# All that is kept of a keyframe besides its own row, its moment and its detections.
BULK = ("images", "tracks", "poses", "readings", "descriptors", "links")
MENTIONS = (
    ("sightings", "keyframe_id"), ("unspotted", "keyframe_id"), ("links", "earlier_id"),
    ("replacements", "keyframe_id"), ("replacements", "earlier_id"), ("keyframes", "id"),
)  # fmt: skip
SPARING_QUALITY = 35
BATCH = 200


def sources_called(store: Store, name: str | int | None) -> list[int]:
    """By number, by name, or by the last part of a name. None will do where there is only one."""
    sources = store.sources().values()
    found = [one for one in sources if name in (one.id, str(one.id), one.name) or name is None]
    found = found or [one for one in sources if one.short_name == PurePath(str(name)).name]
    if len({one.name for one in found}) != 1:
        listing = ", ".join(f"{one.id} ({one.name})" for one in sources) or "none"
        raise HippocamError(f"{'name one source' if found else f'there is no source {name}'}; the memory has {listing}")
    return [one.id for one in found]


def forget(store: Store, source_id: int, start_s: float = -math.inf, end_s: float = math.inf) -> int:
    """Remove a span of a source, on its own clock, and leave no trace in the file. Returns the number of keyframes."""
    database, sql = store.database, store.database.sql
    sql.execute("PRAGMA secure_delete = ON")
    with database.transaction():
        keyframes, thinned = store.keyframes().values(), store.thinned()
        gone = {one.id for one in keyframes if one.source_id == source_id and start_s <= one.time_s <= end_s}
        # A thinned keyframe has no picture but the one that it retraced.
        gone |= {one.id for one in keyframes if one.retraces in gone and one.id in thinned}
        orphans = [one.id for one in keyframes if one.retraces in gone and one.id not in gone]
        orphans += [old for old, new in store.replacements().items() if new in gone and old not in gone]
        erasures = database.facts().get("erasures", 0) + 1
        # Ids are never given out twice.
        floors = {"last keyframe": store.last_keyframe_id(), "last sighting": store.last_detection_id()}
        database.set_facts({"erasures": erasures, **floors})

        ids = (json.dumps(sorted(gone)),)
        _drop_bulk(store, gone)
        detections = f"SELECT id FROM sightings WHERE keyframe_id {AMONG}"
        sql.execute(f"DELETE FROM vectors WHERE kind = 'crop' AND id IN ({detections})", ids)
        sql.execute(f"DELETE FROM vectors WHERE kind != 'crop' AND id {AMONG}", ids)
        for table, column in MENTIONS:
            sql.execute(f"DELETE FROM {table} WHERE {column} {AMONG}", ids)
        sql.execute(f"UPDATE keyframes SET retraces = NULL WHERE retraces {AMONG}", ids)
        sql.execute(
            f"DELETE FROM corrections WHERE kind IN ('name', 'separate') AND json_extract(subject, '$[0][0]') {AMONG}",
            ids,
        )
        store.mark_undetected(orphans)
        sql.execute(
            "DELETE FROM captions WHERE source_id = ? AND end_s > ? AND start_s < ?", (source_id, start_s, end_s)
        )
        sql.execute("DELETE FROM derived")
        _mend(store, source_id, start_s, end_s)
    sql.execute("VACUUM")
    sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return len(gone)


def thin(store: Store, echoes: Iterable[int], keep_a_spare: bool = True) -> None:
    """Keep only the time and the moment of keyframes that showed just what an earlier one did.

    The first repeat of each view stays whole as a spare, so that the view outlives a `forget` of the original.
    """
    query = f"""
        SELECT id FROM (
            SELECT id, row_number() OVER (PARTITION BY retraces ORDER BY id) AS repeat
            FROM keyframes JOIN images ON keyframe_id = id WHERE retraces IS NOT NULL
        ) WHERE repeat > ? AND id {AMONG}"""
    rows = store.database.sql.execute(query, (int(keep_a_spare), json.dumps(list(echoes)))).fetchall()
    _drop_bulk(store, [key for (key,) in rows])


def shrink_images(store: Store, budget_mb: float) -> None:
    """Store the oldest pictures more coarsely until the memory fits. No object loses its evidence."""
    database = store.database
    while database.size_mb() > budget_mb:
        query = "SELECT keyframe_id, jpeg FROM images WHERE keyframe_id > ? ORDER BY 1 LIMIT ?"
        if not (rows := database.sql.execute(query, (database.facts().get("last shrunk", 0), BATCH)).fetchall()):
            return
        for key, jpeg in rows:
            smaller = to_jpeg(from_jpeg(jpeg), SPARING_QUALITY)
            database.sql.execute("UPDATE images SET jpeg = ? WHERE keyframe_id = ?", (smaller, key))
        database.set_facts({"last shrunk": rows[-1][0]})


def _drop_bulk(store: Store, keyframe_ids: Iterable[int]) -> None:
    ids = (json.dumps(list(keyframe_ids)),)
    for table in BULK:
        store.database.sql.execute(f"DELETE FROM {table} WHERE keyframe_id {AMONG}", ids)


def _mend(store: Store, source_id: int, start_s: float, end_s: float) -> None:
    """Close up the shots and the source around the hole, and record it as a gap."""
    sql = store.database.sql
    sql.execute(
        """UPDATE keyframes SET shot_id = heirs.first
        FROM (SELECT shot_id, min(id) AS first FROM keyframes GROUP BY 1) AS heirs
        WHERE keyframes.shot_id = heirs.shot_id AND heirs.first != heirs.shot_id"""
    )
    source = store.sources()[source_id]
    hole_s = max(start_s, source.start_s)
    query = "SELECT min(id) FROM keyframes WHERE source_id = ? AND time_s > ?"
    if (after := sql.execute(query, (source_id, end_s)).fetchone()[0]) is not None:
        sql.execute("UPDATE keyframes SET gap_s = time_s - ? WHERE id = ?", (hole_s, after))
    else:
        store.set_duration(source_id, min(source.duration_s, hole_s - source.start_s))
    sql.execute("UPDATE sources SET unfinished = NULL WHERE id = ?", (source_id,))
    sql.execute("DELETE FROM sources WHERE id NOT IN (SELECT source_id FROM keyframes)")
    sql.execute("DELETE FROM captions WHERE source_id NOT IN (SELECT id FROM sources)")
