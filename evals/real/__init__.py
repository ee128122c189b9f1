"""Real clips: the benchmark on them, their labels, and the fit of the models that count.

Imports `methods`, `rooms`, `benchmarks` and `models`.
"""
