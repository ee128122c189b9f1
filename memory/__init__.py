"""What is known: moments, places, camera poses, objects and their store. Loads no model."""
