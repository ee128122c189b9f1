-- How the picture was cropped, flattened, turned and masked, as JSON. NULL is the whole frame as it came.
ALTER TABLE keyframes ADD COLUMN framing TEXT;
