"""Notices a camera that is upside down or on its side, by which turn of its pictures the models find most usual."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...sensors.data.framing import Framing
from ...sensors.perception.models import Models
from ...sensors.tracking.framer import Revision, framing_like
from ...sensors.tracking.keyframes import View
from ..language.text_embeddings import embed_texts

TURNED = ("an upside-down photo of a room", "this picture is rotated sideways")
UPRIGHT = ("a photo of a room", "a photo")
# A picture's oddness is its likeness to the first words less that to the second, in hundredths. Over 76 frames of 38
# clips it was -0.9 upright, 1.0 sideways and 1.9 upside down, each give or take 1.3. So it only raises a suspicion.
SUSPECT = -0.1
# The same frame's other turns then settle it. None of those upright frames lost to one by more than this.
BY_CHANCE = 0.6
SURE = 2.0
# The weight of each sure detection that a turn gains.
DETECTION = 0.3
# Trying the turns costs a third of a keyframe. After it finds nothing, it waits for an odder picture, or this many.
PATIENCE, DOUBTS = 100, 3
# Some rooms never look odd, so they are tried once anyway, at this keyframe.
UNTRIED = 8


class Uprighter:
    """Takes the keyframes of one source."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._recent = deque[float](maxlen=3)
        self._evidence = np.zeros(4)
        self._suspect, self._waited, self._doubts = SUSPECT, 0, 0
        self._has_tried = False

    def turn(self, view: View, moment: np.ndarray) -> int:
        """The degrees clockwise that the view needs, once that is sure. `moment` is its image-text vector."""
        self._recent.append(oddness := float(moment @ self._odd))
        self._waited += 1
        is_odd = np.mean(self._recent) > (SUSPECT if self._waited > PATIENCE else self._suspect)
        if not (is_odd or self._evidence.any() or (self._waited == UNTRIED and not self._has_tried)):
            return 0
        self._has_tried = True
        turned = [_turned(view.rgb, degrees) for degrees in (90, 180, 270)]
        gains = oddness - np.array([oddness, *self._models.each(self._oddness, turned)])
        if gains.max() > 0:
            found = np.array(list(self._models.each(self._detections, [view.rgb, *turned])))
            gains += DETECTION * (found - found[0]).clip(-4, 4)
        self._evidence = (self._evidence + gains - BY_CHANCE).clip(0)
        self._waited, self._doubts = 0, self._doubts + 1
        if (best := int(self._evidence.argmax())) and self._evidence[best] >= SURE:
            self._recent.clear()
            self._evidence, self._suspect, self._doubts = np.zeros(4), SUSPECT, 0
            return 90 * best
        if not self._evidence.any() and (gains[1:].max() < -BY_CHANCE or self._doubts >= DOUBTS):
            self._suspect, self._doubts = max(*self._recent, SUSPECT) + 1, 0
        return 0

    def revision(self, new: Framing, degrees: int) -> Revision:
        """For the keyframes since the camera was turned, which is mostly all of them."""

        def turned_back_to_the_start(views: Iterable[View]) -> list[Framing]:
            framings, sums = list[Framing](), [0.0]
            for view in views:
                old = framing_like(view, new)
                if old is None or (old.rotate + degrees) % 360 != new.rotate:
                    break
                framings.append(replace(old, rotate=new.rotate))
                sums.append(sums[-1] + self._oddness(view.rgb) - self._oddness(_turned(view.rgb, degrees)))
                if sums[-1] < max(sums) - SURE:
                    return framings[: max(int(np.argmax(sums)), 1)]
            return framings

        return turned_back_to_the_start

    @cached_property
    def _odd(self) -> np.ndarray:
        turned, upright = np.split(embed_texts(self._models, [*TURNED, *UPRIGHT], is_vocabulary=True), 2)
        return 100 * (turned - upright).mean(0)

    def _oddness(self, rgb: np.ndarray) -> float:
        return float(self._models.embed_image(rgb) @ self._odd)

    def _detections(self, rgb: np.ndarray) -> float:
        return float((self._models.read("detector", rgb).scores ** 4).sum())


def _turned(rgb: np.ndarray, degrees: int) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(rgb, -degrees // 90))
