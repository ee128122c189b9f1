ALTER TABLE sources ADD COLUMN world TEXT;
-- The fingerprint of a recording, until it has been watched to its end.
ALTER TABLE sources ADD COLUMN unfinished TEXT;
CREATE TABLE readings (
    keyframe_id INTEGER PRIMARY KEY REFERENCES keyframes,
    depth_m BLOB,
    world_from_camera BLOB,
    intrinsics BLOB
);
ALTER TABLE poses ADD COLUMN depth_gain REAL NOT NULL DEFAULT 1;
ALTER TABLE poses ADD COLUMN is_posed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sightings ADD COLUMN traits BLOB;
CREATE INDEX people ON sightings (keyframe_id) WHERE label = 'person';
-- Keyframes that the spotter has yet to see.
CREATE TABLE unspotted (keyframe_id INTEGER PRIMARY KEY REFERENCES keyframes);
INSERT INTO unspotted SELECT id FROM keyframes WHERE retraces IS NULL OR id IN (SELECT keyframe_id FROM sightings);
CREATE TABLE corrections (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, subject TEXT NOT NULL, words TEXT);
CREATE TABLE captions (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    text TEXT NOT NULL
);
DELETE FROM derived;
