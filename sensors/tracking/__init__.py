"""Point tracks, features, change between views, and the choice of keyframes.

Imports `data`.
"""
