"""Names the objects of one snapshot, and says how far each is believed.

Imports `language`, `settings`, `answers`, `memory` and `sensors`.
"""
