"""Shows videos to methods, here or on a cluster, and keeps and reports the results.

Imports `methods` and what that does.
"""
