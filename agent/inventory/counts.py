"""The fewest and the most that a count could be."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import gammaln

from .naming import BELIEVED


def count_chances(beliefs: Iterable[float], numbers: Mapping[str, float]) -> np.ndarray:
    """The chance of each count from 0 up. Each object is there or not, and some more were never detected."""
    chances, expected = np.ones(1), 0.0
    for belief in beliefs:
        chances, expected = np.convolve(chances, [1 - belief, belief]), expected + belief
    rate = numbers["missed"] + numbers["missed share"] * expected
    missed = np.arange(int(2 * rate) + 12)
    return np.convolve(chances, np.exp(missed * np.log(rate) - rate - gammaln(missed + 1)))


def count_range(beliefs: list[float], numbers: Mapping[str, float]) -> tuple[int, int]:
    """It holds the count, and grows towards the likelier side until it holds the fitted share of the chances."""
    chances = np.append(count_chances(beliefs, numbers), 0)
    fewest = most = sum(belief > BELIEVED for belief in beliefs)
    while chances[fewest : most + 1].sum() < numbers["range"]:
        fewest, most = (fewest - 1, most) if fewest and chances[fewest - 1] > chances[most + 1] else (fewest, most + 1)
    return fewest, most
