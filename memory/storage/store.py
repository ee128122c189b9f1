"""Reads and writes the records of a memory."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple
from typing import Any

import numpy as np

from ...sensors.arrays import to_npy
from ...sensors.data.captions import Caption
from ...sensors.data.frames import Source
from ...sensors.data.framing import Framing
from ...sensors.data.images import from_jpeg
from ...sensors.data.measurements import Measurements
from ...sensors.perception.proposals import Proposal
from ...sensors.sources.fingerprints import content_of, full_path
from ...sensors.tracking.features import Features
from .database import Database
from .packing import from_json, pack_half, to_json, unpack, unpacked
from .records import Correction, Detection, Geometry, Keyframe, Link, SourceRecord

DETECTIONS = "SELECT box, score, label, appearance, traits, id, keyframe_id FROM sightings"
AMONG = "IN (SELECT value FROM json_each(?))"

Write = tuple[str, tuple[Any, ...]]


class Store:
    def __init__(self, database: Database, device: str = "cpu") -> None:
        self.database = database
        self.device = device
        """Where its vectors are searched."""
        self.unsaved: list[Write] | None = None
        """Given a list, a reader puts there what it derives, for the writer to `save`."""
        self._derived: dict[str, tuple[str, Any]] = {}

    @property
    def _sql(self) -> sqlite3.Connection:
        return self.database.sql

    def add_source(self, source: Source, start_s: float) -> int:
        started = source.started_at.astimezone().isoformat() if source.started_at else None
        name = source.name.encode(errors="replace").decode()
        path, content = (full_path(source.path), content_of(source.path)) if source.path else (None, None)
        row = name, started, start_s, source.world, source.fingerprint, path, content
        source_id = self._sql.execute("INSERT INTO sources VALUES (NULL, ?, ?, ?, 0, ?, ?, ?, ?)", row).lastrowid or 0
        rows = ((source_id, *astuple(caption)) for caption in source.captions)
        self._sql.executemany("INSERT INTO captions VALUES (NULL, ?, ?, ?, ?)", rows)
        return source_id

    def set_finished(self, source_id: int) -> None:
        self._sql.execute("UPDATE sources SET unfinished = NULL WHERE id = ?", (source_id,))
        self._sql.execute("DELETE FROM forgotten WHERE source_id = ?", (source_id,))

    def forgotten(self, source_id: int) -> list[tuple[float, float]]:
        """The spans of an unfinished recording that are not to be watched."""
        return self._sql.execute("SELECT start_s, end_s FROM forgotten WHERE source_id = ?", (source_id,)).fetchall()

    def set_duration(self, source_id: int, duration_s: float) -> None:
        self._sql.execute("UPDATE sources SET duration_s = ? WHERE id = ?", (duration_s, source_id))

    def sources(self) -> dict[int, SourceRecord]:
        rows = self._sql.execute(
            """SELECT id, name, started_at, start_s, duration_s, world, unfinished,
            sum(duration_s) OVER (ORDER BY id) - duration_s, path, content FROM sources"""
        )
        return {row[0]: SourceRecord(*row) for row in rows}

    def last_keyframe_id(self) -> int:
        """Counting any that were forgotten."""
        return max(
            self._sql.execute("SELECT max(id) FROM keyframes").fetchone()[0] or 0,
            self.database.fact("last keyframe") or 0,
        )

    def add_thinned(self, keyframe: Keyframe) -> None:
        *row, framing = vars(keyframe).values()
        row.append(framing and framing.to_json())
        self._sql.execute("INSERT OR REPLACE INTO keyframes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def thinned(self) -> set[int]:
        """The keyframes that have kept only their time and their moment."""
        return {row[0] for row in self._sql.execute("SELECT id FROM keyframes EXCEPT SELECT keyframe_id FROM tracks")}

    def add_keyframe(self, keyframe: Keyframe, jpeg: bytes, geometry: Geometry, links: Iterable[Link] = ()) -> None:
        tracks = map(to_npy, (geometry.points, geometry.track_ids, geometry.weights))
        self.add_thinned(keyframe)
        self._sql.execute("INSERT OR IGNORE INTO images VALUES (?, ?)", (keyframe.id, jpeg))
        self._sql.execute("INSERT OR REPLACE INTO tracks VALUES (?, ?, ?, ?)", (keyframe.id, *tracks))
        if geometry.measurements.kinds:
            measurements = (None if value is None else to_npy(value) for value in vars(geometry.measurements).values())
            self._sql.execute("INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?)", (keyframe.id, *measurements))
        for link in links:
            self._add_link(link)

    def keyframe(self, keyframe_id: int) -> Keyframe:
        return _keyframe(*self._sql.execute("SELECT * FROM keyframes WHERE id = ?", (keyframe_id,)).fetchone())

    def keyframes(self) -> dict[int, Keyframe]:
        return {row[0]: _keyframe(*row) for row in self._sql.execute("SELECT * FROM keyframes ORDER BY id")}

    def shot(self, shot_id: int, most: int) -> list[Keyframe]:
        """Its first keyframes."""
        query = "SELECT * FROM keyframes WHERE id BETWEEN ?1 AND ?1 + ?2 - 1 AND shot_id = ?1 ORDER BY id"
        return [_keyframe(*row) for row in self._sql.execute(query, (shot_id, most))]

    def join_shot(self, shot_id: int, earlier_shot_id: int) -> None:
        self._sql.execute(
            "UPDATE keyframes SET shot_id = ?2 WHERE id >= ?1 AND shot_id = ?1", (shot_id, earlier_shot_id)
        )

    def latest_keyframes(self, most: int) -> list[Keyframe]:
        """The last one first."""
        return [
            _keyframe(*row) for row in self._sql.execute("SELECT * FROM keyframes ORDER BY id DESC LIMIT ?", (most,))
        ]

    def last_shot(self, source_id: int) -> list[Keyframe]:
        query = "SELECT shot_id, id FROM keyframes WHERE source_id = ? AND id = (SELECT max(id) FROM keyframes)"
        row = self._sql.execute(query, (source_id,)).fetchone()
        return self.shot(row[0], row[1] + 1 - row[0]) if row else []

    def retraced_in_shot(self, keyframe_id: int) -> list[int]:
        """Those in this keyframe's shot that retrace another, and have a picture of their own."""
        query = "SELECT id FROM keyframes JOIN images ON keyframe_id = id WHERE shot_id = ? AND retraces IS NOT NULL"
        return [row[0] for row in self._sql.execute(query, (self.keyframe(keyframe_id).shot_id,))]

    def forget_recognition(self, keyframe_ids: Iterable[int]) -> None:
        """Remove what ties these keyframes to earlier ones, and what lets later ones find them."""
        ids = (json.dumps(list(keyframe_ids)),)
        self._sql.execute(f"DELETE FROM links WHERE keyframe_id {AMONG}", ids)
        self._sql.execute(f"DELETE FROM descriptors WHERE keyframe_id {AMONG}", ids)
        self._sql.execute(f"DELETE FROM vectors WHERE kind = 'place' AND id {AMONG}", ids)

    def add_replacements(self, replacements: Mapping[int, int]) -> None:
        self._sql.executemany("INSERT OR REPLACE INTO replacements VALUES (?, ?)", replacements.items())

    def remove_replacements(self, keyframe_ids: Iterable[int]) -> None:
        """Those that these keyframes have a part in."""
        ids = json.dumps(list(keyframe_ids))
        self._sql.execute(f"DELETE FROM replacements WHERE earlier_id {AMONG} OR keyframe_id {AMONG}", (ids, ids))

    def replacements(self) -> dict[int, int]:
        """For each keyframe of a shot that a fuller one has replaced, the keyframe that stands for it."""
        return dict(self._sql.execute("SELECT * FROM replacements"))

    def jpeg(self, keyframe_id: int) -> bytes:
        """A thinned keyframe has the picture that it retraced."""
        query = "SELECT jpeg FROM images WHERE keyframe_id IN (?1, (SELECT retraces FROM keyframes WHERE id = ?1))"
        return self._sql.execute(f"{query} ORDER BY keyframe_id DESC", (keyframe_id,)).fetchone()[0]

    def image(self, keyframe_id: int) -> np.ndarray:
        try:
            return from_jpeg(self.jpeg(keyframe_id))
        except OSError as error:
            raise sqlite3.DatabaseError(f"the picture of keyframe {keyframe_id} can't be read") from error

    def set_pose(self, keyframe_id: int, geometry: Geometry) -> None:
        pose, depths, measured = map(to_npy, (geometry.camera_from_shot, geometry.depths, geometry.measured))
        row = keyframe_id, pose, geometry.focal_px, depths, measured, geometry.depth_gain, geometry.is_posed
        self._sql.execute("INSERT OR REPLACE INTO poses VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def geometry(self, keyframe_id: int) -> Geometry:
        row = self._sql.execute(
            """SELECT time_s, points, track_ids, weights, camera_from_shot, focal_px, depths, measured,
            depth_m, world_from_camera, intrinsics, depth_gain, is_posed
            FROM keyframes JOIN tracks ON keyframe_id = id JOIN poses USING (keyframe_id)
            LEFT JOIN readings USING (keyframe_id) WHERE id = ?""",
            (keyframe_id,),
        ).fetchone()
        *seen, depth_m, world_from_camera, intrinsics, depth_gain, is_posed = unpacked(row)
        measurements = Measurements(depth_m, world_from_camera, intrinsics)
        return Geometry(*seen, measurements=measurements, depth_gain=depth_gain, is_posed=bool(is_posed))

    def add_descriptors(self, keyframe_id: int, features: Features) -> None:
        self._sql.execute(
            "INSERT OR REPLACE INTO descriptors VALUES (?, ?)", (keyframe_id, to_npy(features.descriptors))
        )

    def features(self, keyframe_id: int) -> Features:
        """With points measured from the image centre."""
        query = "SELECT points, descriptors FROM tracks JOIN descriptors USING (keyframe_id) WHERE keyframe_id = ?"
        points, descriptors = unpacked(self._sql.execute(query, (keyframe_id,)).fetchone())
        return Features(points[: len(descriptors)], descriptors)

    def _add_link(self, link: Link) -> None:
        pose = None if link.camera_from_earlier is None else to_npy(link.camera_from_earlier)
        row = link.keyframe_id, link.earlier_id, to_npy(link.pairs.astype(np.int16)), link.spread, pose
        self._sql.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?)", row)

    def links(self, keyframe_ids: Iterable[int]) -> list[Link]:
        """The links from these keyframes back to earlier ones."""
        query = f"SELECT * FROM links WHERE keyframe_id {AMONG} ORDER BY keyframe_id, earlier_id"
        return [Link(*unpacked(row)) for row in self._sql.execute(query, (json.dumps(list(keyframe_ids)),))]

    def link_ends(self, spread: float) -> list[tuple[int, int, float]]:
        """The keyframe, earlier keyframe and spread of each link that has at least this spread, most matches first."""
        query = "SELECT keyframe_id, earlier_id, spread FROM links WHERE spread >= ? ORDER BY -length(pairs), 1, 2"
        return self._sql.execute(query, (spread,)).fetchall()

    def corrections(self) -> list[Correction]:
        rows = self._sql.execute("SELECT * FROM corrections ORDER BY id")
        return [Correction(number, kind, from_json(subject), words) for number, kind, subject, words in rows]

    def add_correction(self, kind: str, subject: list[list[int]], words: str | None = None) -> int:
        row = kind, json.dumps(subject), words
        return self._sql.execute("INSERT INTO corrections VALUES (NULL, ?, ?, ?)", row).lastrowid or 0

    def set_correction(self, correction: Correction) -> None:
        row = correction.id, correction.kind, json.dumps(correction.subject), correction.words
        self._sql.execute("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?)", row)

    def remove_correction(self, correction_id: int) -> bool:
        return self._sql.execute("DELETE FROM corrections WHERE id = ?", (correction_id,)).rowcount > 0

    def kept_apart(self) -> list[int]:
        return [key for one in self.corrections() if one.kind == "separate" for (key,) in one.subject]

    def undetected(self) -> list[int]:
        """The keyframes whose proposals are still to be found."""
        return [row[0] for row in self._sql.execute("SELECT keyframe_id FROM unspotted ORDER BY 1")]

    def mark_undetected(self, keyframe_ids: Iterable[int]) -> None:
        self._sql.executemany("INSERT OR IGNORE INTO unspotted VALUES (?)", zip(keyframe_ids))

    def complete_detections(
        self, keyframe_id: int, class_embeddings: Mapping[int, np.ndarray], proposals: Iterable[Proposal]
    ) -> None:
        """Give its stored detections their class embeddings, and add the proposals that it lacked."""
        rows = ((pack_half(own), detection_id) for detection_id, own in class_embeddings.items())
        self._sql.executemany("UPDATE sightings SET traits = ? WHERE id = ?", rows)
        self.add_detections(keyframe_id, proposals)
        self._sql.execute("DELETE FROM unspotted WHERE keyframe_id = ?", (keyframe_id,))

    def add_detections(self, keyframe_id: int, proposals: Iterable[Proposal]) -> None:
        rows = (
            (
                number,
                keyframe_id,
                to_npy(one.box),
                one.score,
                one.label,
                pack_half(one.appearance),
                pack_half(one.class_embeddings),
            )
            for number, one in enumerate(proposals, self.last_detection_id() + 1)
        )
        self._sql.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def last_detection_id(self) -> int:
        """Counting any that were forgotten."""
        return max(
            self._sql.execute("SELECT max(id) FROM sightings").fetchone()[0] or 0,
            self.database.fact("last sighting") or 0,
        )

    def has_detection(self, detection_id: int) -> bool:
        is_id = 0 < detection_id < 2**63
        return is_id and bool(self._sql.execute("SELECT 1 FROM sightings WHERE id = ?", (detection_id,)).fetchone())

    def detection(self, detection_id: int) -> Detection:
        return Detection(*unpacked(self._sql.execute(f"{DETECTIONS} WHERE id = ?", (detection_id,)).fetchone()))

    def detections(self, keyframe_ids: Iterable[int]) -> list[Detection]:
        rows = self._sql.execute(
            f"{DETECTIONS} WHERE keyframe_id {AMONG} ORDER BY keyframe_id, id", (json.dumps(list(keyframe_ids)),)
        )
        return [Detection(*unpacked(row)) for row in rows]

    def people(self) -> list[tuple[int, int, np.ndarray]]:
        """The id, keyframe and box of each detection that the detector calls a person."""
        rows = self._sql.execute("SELECT id, keyframe_id, box FROM sightings WHERE label = 'person'")
        return [(own, key, unpack(box)) for own, key, box in rows]

    def detections_after(self, detection_id: int, most: int) -> list[Detection]:
        rows = self._sql.execute(f"{DETECTIONS} WHERE id > ? ORDER BY id LIMIT ?", (detection_id, most))
        return [Detection(*unpacked(row)) for row in rows]

    def captions(self) -> list[tuple[int, Caption]]:
        """Each with its source, in order."""
        rows = self._sql.execute("SELECT source_id, start_s, end_s, text FROM captions ORDER BY source_id, start_s, id")
        return [(source_id, Caption(*caption)) for source_id, *caption in rows]

    def add_vector(self, kind: str, owner_id: int, vector: np.ndarray) -> None:
        self._keep("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", (kind, owner_id, to_npy(vector)))

    def drop_borrowed_moments(self, keyframe_ids: Iterable[int]) -> None:
        """A rebuild gives each thinned keyframe a copy of the moment that it retraced. Remove the copies of these."""
        self._sql.execute(
            f"""DELETE FROM vectors WHERE kind = 'moment' AND id IN (
                SELECT keyframes.id FROM keyframes JOIN vectors AS own ON own.kind = 'moment' AND own.id = keyframes.id
                JOIN vectors AS lent ON lent.kind = 'moment' AND lent.id = retraces
                WHERE retraces {AMONG} AND own.vector = lent.vector
                AND keyframes.id NOT IN (SELECT keyframe_id FROM images))""",
            (json.dumps(list(keyframe_ids)),),
        )

    def has_vector(self, kind: str, owner_id: int) -> bool:
        return bool(self._sql.execute("SELECT 1 FROM vectors WHERE kind = ? AND id = ?", (kind, owner_id)).fetchone())

    def vector(self, kind: str, owner_id: int) -> np.ndarray:
        query = "SELECT vector FROM vectors WHERE kind = ? AND id = ?"
        return unpack(self._sql.execute(query, (kind, owner_id)).fetchone()[0]).astype(np.float32)

    def vectors(self, kind: str, after: int = 0) -> list[tuple[int, np.ndarray]]:
        rows = self._sql.execute("SELECT id, vector FROM vectors WHERE kind = ? AND id > ? ORDER BY id", (kind, after))
        return [(owner_id, unpack(vector)) for owner_id, vector in rows]

    def derived(self, slot: str, basis: object, compute: Callable[[], Any]) -> Any:
        """A value, as JSON gives it back, computed again only when its basis changes. Only the writer stores it."""
        key = json.dumps(basis)
        if slot not in self._derived or self._derived[slot][0] != key:
            row = self._sql.execute("SELECT value FROM derived WHERE slot = ? AND basis = ?", (slot, key)).fetchone()
            text = row[0] if row else to_json(compute())
            if not row:
                self._keep("INSERT OR REPLACE INTO derived VALUES (?, ?, ?)", (slot, key, text))
            self._derived[slot] = key, from_json(text)
        return self._derived[slot][1]

    def save(self, writes: Iterable[Write]) -> None:
        with self.database.transaction():
            for write in writes:
                self._keep(*write)

    def _keep(self, statement: str, row: tuple[Any, ...]) -> None:
        if self.database.is_writer or self.database.is_copy:
            self._sql.execute(statement, row)
        elif self.unsaved is not None:
            self.unsaved.append((statement, row))


def _keyframe(*row: Any) -> Keyframe:
    try:
        return Keyframe(*row[:-1], framing=row[-1] and Framing.from_json(row[-1]))
    except (ValueError, TypeError, KeyError) as error:
        raise sqlite3.DatabaseError(f"the framing of keyframe {row[0]} can't be read") from error
