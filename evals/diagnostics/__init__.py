"""Finds out why a count is wrong, and what a reasoner's answers rest on.

Imports `real`, `rooms`, and `methods` and what that does.
"""
