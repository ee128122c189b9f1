"""Finds checkpoints, and runs networks: compiled on a CPU, or in torch on a GPU.

Imports only `errors` and `cache`.
"""
