"""Frames, images, boxes, measurements and captions, as plain values.

Imports only `errors` and `cache`.
"""
