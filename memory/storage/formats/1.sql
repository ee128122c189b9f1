-- A new memory runs every file here in order, and an older one those that it lacks. Never edit a released file.
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    started_at TEXT,
    start_s REAL NOT NULL,
    duration_s REAL NOT NULL
);
CREATE TABLE keyframes (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    shot_id INTEGER NOT NULL,
    time_s REAL NOT NULL,
    gap_s REAL NOT NULL,
    surprise REAL NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    source_scale REAL NOT NULL,
    retraces INTEGER REFERENCES keyframes
);
CREATE TABLE images (keyframe_id INTEGER PRIMARY KEY REFERENCES keyframes, jpeg BLOB NOT NULL);
CREATE TABLE tracks (
    keyframe_id INTEGER PRIMARY KEY REFERENCES keyframes,
    points BLOB NOT NULL,
    track_ids BLOB NOT NULL,
    weights BLOB NOT NULL
);
CREATE TABLE poses (
    keyframe_id INTEGER PRIMARY KEY REFERENCES keyframes,
    camera_from_shot BLOB NOT NULL,
    focal_px REAL NOT NULL,
    depths BLOB NOT NULL,
    measured BLOB NOT NULL
);
CREATE TABLE descriptors (keyframe_id INTEGER PRIMARY KEY REFERENCES keyframes, descriptors BLOB NOT NULL);
CREATE TABLE links (
    keyframe_id INTEGER NOT NULL REFERENCES keyframes,
    earlier_id INTEGER NOT NULL REFERENCES keyframes,
    pairs BLOB NOT NULL,
    spread REAL NOT NULL,
    camera_from_earlier BLOB,
    PRIMARY KEY (keyframe_id, earlier_id)
);
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    keyframe_id INTEGER NOT NULL REFERENCES keyframes,
    box BLOB NOT NULL,
    score REAL NOT NULL,
    label TEXT,
    appearance BLOB NOT NULL
);
CREATE INDEX sightings_by_keyframe ON sightings (keyframe_id);
CREATE TABLE replacements (
    earlier_id INTEGER PRIMARY KEY REFERENCES keyframes,
    keyframe_id INTEGER NOT NULL REFERENCES keyframes
);
CREATE TABLE vectors (kind TEXT NOT NULL, id INTEGER NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (kind, id));
CREATE TABLE derived (slot TEXT PRIMARY KEY, basis TEXT NOT NULL, value TEXT NOT NULL);
