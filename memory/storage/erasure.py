"""Takes the rows of a span out of a memory. Call these inside a transaction of the writer."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby

from ...sensors.cache import digest
from ...sensors.tracking.keyframes import LONGEST_GAP_S
from .records import Keyframe, SourceRecord
from .store import AMONG, Store

# All that is kept of a keyframe besides its own row, its moment and its detections.
BULK = ("images", "tracks", "poses", "readings", "descriptors", "links")
MENTIONS = (
    ("unspotted", "keyframe_id"), ("links", "earlier_id"),
    ("replacements", "keyframe_id"), ("replacements", "earlier_id"), ("keyframes", "id"),
)  # fmt: skip
# Digests of the recordings that were forgotten while a later one was cut off, kept until that one is finished.
PASSED_OVER = "forgotten before resuming"


@dataclass(frozen=True)
class Span:
    """A stretch of some sources, on their own clocks, with both its ends."""

    source_ids: Collection[int]
    start_s: float = -math.inf
    end_s: float = math.inf

    def holds(self, keyframe: Keyframe) -> bool:
        return keyframe.source_id in self.source_ids and self.start_s <= keyframe.time_s <= self.end_s

    @property
    def is_whole(self) -> bool:
        return (self.start_s, self.end_s) == (-math.inf, math.inf)


def stand_ins(store: Store, span: Span) -> dict[int, int | None]:
    """For each thinned keyframe outside the span, an earlier picture of its view that stays, or None if none does.

    A picture from its own source comes first, so that it outlives every other source.
    """
    keyframes, thinned = store.keyframes(), store.thinned()
    spares, found = defaultdict[int, list[Keyframe]](list), dict[int, int | None]()
    for one in keyframes.values():
        if one.retraces is None or span.holds(one):
            continue
        if one.id not in thinned:
            spares[one.retraces].append(one)
            continue
        original = keyframes[one.retraces]
        pictures = [original] * (not span.holds(original)) + spares[original.id]
        own = (other for other in pictures if other.source_id == one.source_id)
        found[one.id] = next((other.id for other in (*own, *pictures)), None)
    return found


def erase(store: Store, span: Span, gone: Collection[int]) -> None:
    """Remove these keyframes and the span's captions, and close up the sources around the holes."""
    sql = store.database.sql
    sources, touched = store.sources(), set(span.source_ids)
    for source_id, own in groupby(store.keyframes().values(), lambda one: one.source_id):
        if _mark_holes(store, sources[source_id], list(own), span, gone):
            touched.add(source_id)
    for source_id in span.source_ids:
        _drop_captions(store, source_id, span.start_s, span.end_s)
        if sources[source_id].unfinished:
            sql.execute("INSERT INTO forgotten VALUES (?, ?, ?)", (source_id, span.start_s, span.end_s))

    drop_keyframes(store, gone)
    sql.execute("DELETE FROM derived")
    for source_id in sorted(touched):
        _drop_if_empty(store, sources[source_id], span.is_whole and source_id in span.source_ids)


def inherit_forgotten(store: Store, source_id: int) -> None:
    """A recording that was cut off, and can't be resumed, starts again without what was forgotten of it."""
    query = """SELECT DISTINCT forgotten.start_s, end_s FROM forgotten JOIN sources ON id = source_id
        WHERE content = (SELECT content FROM sources WHERE id = ?)"""
    for start_s, end_s in store.database.sql.execute(query, (source_id,)).fetchall():
        store.database.sql.execute("INSERT INTO forgotten VALUES (?, ?, ?)", (source_id, start_s, end_s))
        _drop_captions(store, source_id, start_s, end_s)


def drop_keyframes(store: Store, gone: Collection[int]) -> None:
    drop_contents(store, gone)
    for table, column in MENTIONS:
        store.database.sql.execute(f"DELETE FROM {table} WHERE {column} {AMONG}", (json.dumps(sorted(gone)),))


def drop_contents(store: Store, keyframe_ids: Collection[int]) -> None:
    """The pictures of these keyframes, and all that was measured from them."""
    database = store.database
    # Ids are never given out twice.
    database.set_facts({"last keyframe": store.last_keyframe_id(), "last sighting": store.last_detection_id()})
    drop_bulk(store, keyframe_ids)
    drop_detections(store, keyframe_ids)
    database.sql.execute(f"DELETE FROM vectors WHERE kind != 'crop' AND id {AMONG}", (json.dumps(list(keyframe_ids)),))


def drop_bulk(store: Store, keyframe_ids: Iterable[int]) -> None:
    ids = (json.dumps(list(keyframe_ids)),)
    for table in BULK:
        store.database.sql.execute(f"DELETE FROM {table} WHERE keyframe_id {AMONG}", ids)


def drop_detections(store: Store, keyframe_ids: Iterable[int]) -> None:
    sql, ids, own = store.database.sql, (json.dumps(list(keyframe_ids)),), f"FROM sightings WHERE keyframe_id {AMONG}"
    sql.execute(f"DELETE FROM vectors WHERE kind = 'crop' AND id IN (SELECT id {own})", ids)
    sql.execute(f"DELETE {own}", ids)


def _mark_holes(store: Store, source: SourceRecord, own: list[Keyframe], span: Span, gone: Collection[int]) -> bool:
    """Each hole becomes a break in the frames, or at the end shortens the source. Returns whether there is any."""
    runs = [list(run) for _, run in groupby(own, lambda one: one.id in gone)]
    for run, after in zip(runs, [*(run[0] for run in runs[1:]), None]):
        if (first := run[0]).id not in gone:
            continue
        start_s = max(span.start_s, source.start_s) if span.holds(first) else first.time_s
        last_seen_s = min(start_s, first.time_s - first.gap_s)
        if after:
            query = "UPDATE keyframes SET gap_s = time_s - ? WHERE id = ?"
            store.database.sql.execute(query, (last_seen_s, after.id))
        # A still scene may go on long after its last keyframe, and that time wasn't named.
        elif not span.holds(run[-1]) or span.end_s + LONGEST_GAP_S >= source.start_s + source.duration_s:
            end_s = min(start_s, last_seen_s + min((one.gap_s for one in own if one.gap_s), default=0))
            store.set_duration(source.id, min(source.duration_s, end_s - source.start_s))
    return any(run[0].id in gone for run in runs)


def _drop_captions(store: Store, source_id: int, start_s: float, end_s: float) -> None:
    """Those that are shown on one of the span's keyframes, or lie at least half in it. Untimed narration stays."""
    store.database.sql.execute(
        """DELETE FROM captions WHERE source_id = :source AND end_s < :never AND (
            min(end_s, :end) - max(start_s, :start) >= (end_s - start_s) / 2 OR EXISTS (
                SELECT 1 FROM keyframes WHERE source_id = :source AND time_s BETWEEN :start AND :end
                AND time_s >= captions.start_s AND time_s < captions.end_s))""",
        {"source": source_id, "start": start_s, "end": end_s, "never": math.inf},
    )


def _drop_if_empty(store: Store, source: SourceRecord, is_named_whole: bool) -> None:
    database, sql = store.database, store.database.sql
    query = """SELECT 1 FROM keyframes WHERE source_id = :id
        UNION ALL SELECT 1 FROM captions WHERE source_id = :id AND end_s < :never"""
    is_in_use = source.unfinished or sql.execute(query, {"id": source.id, "never": math.inf}).fetchone()
    if is_in_use and not is_named_whole:
        return
    for table, column in (("captions", "source_id"), ("forgotten", "source_id"), ("sources", "id")):
        sql.execute(f"DELETE FROM {table} WHERE {column} = ?", (source.id,))
    left = list(store.sources().values())
    if not left:
        database.set_facts({"recording": None})
    if not (left and left[-1].unfinished):
        database.set_facts({PASSED_OVER: None})
    elif source.content:
        database.set_facts({PASSED_OVER: [*(database.fact(PASSED_OVER) or ()), digest(source.content)]})
