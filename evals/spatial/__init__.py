"""VSI-Bench's eight tasks, asked of rendered rooms and of real clips whose 3D boxes are known.

Imports `rooms`.
"""
