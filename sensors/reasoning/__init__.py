"""Models that only a question needs: reasoners, a sentence encoder and a second detector.

Imports `runtime`, `models` and `data`.
"""
