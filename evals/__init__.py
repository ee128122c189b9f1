"""Datasets, metrics, baselines and benchmarks.

Imports `agent`, `memory` and `sensors`, none of which knows of it.
"""
