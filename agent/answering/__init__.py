"""Carries out plans: one module for each family of questions."""
