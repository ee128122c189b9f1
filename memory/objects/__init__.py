"""Associates the detections of a map into object instances, and follows their changes.

Imports `mapping`, `storage` and `sensors`.
"""
