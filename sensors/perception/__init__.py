"""Runs a memory's models on a keyframe, and turns their outputs into proposals of objects.

Imports anything in `sensors` but `sources`.
"""
