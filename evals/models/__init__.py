"""The models as the harness runs them, with their outputs cached.

Imports nothing else of `evals`.
"""
