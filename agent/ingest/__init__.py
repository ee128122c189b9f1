"""The writing side: frames go in, and records and events come out.

Imports `retrieval` and what that does.
"""
