"""Datasets, metrics, baselines and benchmarks."""
