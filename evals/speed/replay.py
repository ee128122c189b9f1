"""Keyframes that were chosen once, shown to an agent again and again, so that hours take minutes."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agent.agent import Agent
from ...sensors.data.frames import Frame
from ...sensors.tracking.features import Features
from ...sensors.tracking.keyframes import KeyframeSelector, View
from ..models.cache import CachedModels

TRACKS_A_REEL = 20_000


@dataclass(frozen=True)
class Reel:
    """For each frame, its view if it became a keyframe."""

    views: list[View | None]
    step_s: float

    @classmethod
    def of(cls, pictures: Iterable[np.ndarray], step_s: float) -> "Reel":
        selector = KeyframeSelector()
        frames = (Frame(number * step_s, lambda rgb=rgb: rgb) for number, rgb in enumerate(pictures))
        return cls(list(map(selector.push, frames)), step_s)


class Projector(CachedModels, KeyframeSelector):
    """Stands in for tracking. With a `disguise`, the same reel is another place: nothing in it can be recognised."""

    time_s, disguise = 0.0, 0
    _view: View | None = None
    _plays = 0

    def play(self, reel: Reel, agent: Agent, runs_on: bool) -> None:
        self._plays += 1
        for number, view in enumerate(reel.views):
            self._view = view and self._moved(view, view.follows or (runs_on and number == 0))
            agent.observe_frame(Frame(self.time_s, lambda: np.empty(0)))
            self.time_s += reel.step_s

    def keyframe_selector(self) -> KeyframeSelector:
        return self

    def push(self, frame: Frame) -> View | None:
        return self._view

    def read(self, role: str, rgb: np.ndarray) -> Any:
        output = super().read(role, rgb)
        return self._scrambled(output) if role == "appearance" else output

    def _moved(self, view: View, follows: bool) -> View:
        features, moved = view.features, copy.copy(view)
        vars(moved).update(
            time_s=self.time_s,
            follows=follows,
            track_ids=view.track_ids + self._plays * TRACKS_A_REEL,
            features=Features(features.points, self._scrambled(features.descriptors)),
        )
        return moved

    def _scrambled(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[..., np.random.default_rng(self.disguise).permutation(vectors.shape[-1])]
