"""Carries out queries, with one module for each family of questions, and prints the answers.

Imports `graph` and what that does.
"""
