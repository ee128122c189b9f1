"""The scene graph: places, visits and objects in metres, with the relations between them.

Imports `retrieval` and what that does.
"""
