"""The `hippocam` command.

Imports anything but `evals`.
"""
