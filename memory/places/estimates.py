"""Positive quantities that are known to within a factor, and what several witnesses to one add up to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Witnesses err as Student's t with these degrees of freedom: a robot's camera is low, and a "chair" may be a doll's.
FREEDOM = 4
FACTORS = np.exp(np.linspace(-2, 2, 161))
# A range of this many standard deviations each way holds nine in ten.
RANGE_DEVIATIONS = 1.645


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float = 0.0
    """The standard deviation of its logarithm, which for a small one is its share of the value."""

    def __mul__(self, other: "Estimate") -> "Estimate":
        """Of two whose errors are independent."""
        return Estimate(self.value * other.value, math.hypot(self.error, other.error))

    def __truediv__(self, other: "Estimate") -> "Estimate":
        return self * Estimate(1 / other.value, other.error)

    def __pow__(self, power: int) -> "Estimate":
        return Estimate(self.value**power, self.error * power)

    @property
    def range(self) -> tuple[float, float]:
        factor = math.exp(RANGE_DEVIATIONS * self.error)
        return self.value / factor, self.value * factor

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        """Of each value being the truth, up to a constant."""
        return -(FREEDOM + 1) / 2 * np.log1p((np.log(values / self.value) / self.error) ** 2 / FREEDOM)

    @classmethod
    def of(cls, values: np.ndarray, log_odds: np.ndarray) -> "Estimate":
        """The mean and spread of a posterior."""
        logs, chances = np.log(values), np.exp(log_odds - log_odds.max())
        mean = np.average(logs, weights=chances)
        return cls(math.exp(mean), math.sqrt(np.average((logs - mean) ** 2, weights=chances)))


def fused(witnesses: Sequence[Estimate]) -> Estimate:
    """One that the others belie counts for little."""
    values = min(witnesses, key=lambda one: one.error).value * FACTORS
    return Estimate.of(values, np.sum([one.log_odds(values) for one in witnesses], axis=0))
