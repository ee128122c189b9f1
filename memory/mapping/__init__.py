"""Odometry, place recognition, pose graphs, and the atlas of maps.

Imports `storage` and `sensors`.
"""
