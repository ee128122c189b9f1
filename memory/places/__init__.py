"""Rooms, visits, and the scene that ties places and objects together.

Imports anything in `memory` and `sensors`.
"""
