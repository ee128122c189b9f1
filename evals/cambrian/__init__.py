"""The Cambrian-S method, reimplemented at small scale on SmolVLM2.

Imports `benchmarks` and `models`.
"""
