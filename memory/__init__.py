"""What is known: moments, places, camera poses, objects and their store.

Imports `sensors`, but nothing there that loads a model.
"""
