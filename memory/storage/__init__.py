"""The records, their SQLite file and their FAISS indexes.

Imports `sensors`.
"""
