"""Datasets, their variants and their scoring.

Imports nothing else of `evals`.
"""
