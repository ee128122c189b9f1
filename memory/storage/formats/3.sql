-- A recording's full path and a digest of its content. A live source has neither.
ALTER TABLE sources ADD COLUMN path TEXT;
ALTER TABLE sources ADD COLUMN content TEXT;
-- Spans of an unfinished recording that resuming it must pass over.
CREATE TABLE forgotten (source_id INTEGER NOT NULL REFERENCES sources, start_s REAL NOT NULL, end_s REAL NOT NULL);
