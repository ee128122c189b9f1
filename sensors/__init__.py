"""Pixels to measurements: sources, point tracks, keyframes, models and proposals.

Imports no other top folder. Its `errors` and `cache` may be imported from anywhere.
"""
