"""Finds out why a count is wrong, and what a reasoner's answers rest on.

Imports `methods`, `rooms`, `benchmarks` and `models`.
"""
