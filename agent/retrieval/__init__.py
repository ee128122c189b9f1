"""Finds moments, objects and places by words.

Imports `inventory` and what that does.
"""
