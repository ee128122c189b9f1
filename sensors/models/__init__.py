"""One file for each model that watches, with its networks and its pre- and post-processing.

Imports `runtime` and `data`. torch is imported only inside the functions that build a network.
"""
