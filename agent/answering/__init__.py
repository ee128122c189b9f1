"""Carries out plans, with one module for each family of questions, and prints the answers.

Imports `retrieval` and what that does.
"""
