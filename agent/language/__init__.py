"""Questions into plans, and the vocabulary.

Imports `sensors`.
"""
