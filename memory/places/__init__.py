"""Rooms, visits, their shapes, and the scene that ties places and objects together.

Imports anything in `memory` and `sensors`.
"""
