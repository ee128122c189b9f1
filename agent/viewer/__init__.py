"""A local page, and the JSON API that it runs on.

Imports anything in `agent` but `cli`.
"""
