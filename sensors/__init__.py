"""Pixels to measurements: sources, point tracks, keyframes, models and proposals."""
