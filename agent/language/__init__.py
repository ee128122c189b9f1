"""Questions into queries, and the vocabulary.

Imports `sensors`.
"""
