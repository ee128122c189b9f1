"""The rendered benchmark: furnished rooms, handheld scans of them with exact truth, and the suites built from those.

Imports nothing else of `evals`.
"""
