"""Fits the few numbers that turn beliefs into counts, ranges and lists, from clips that each fold has not seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit
from scipy.stats.mstats import hdquantiles

from ...agent.inventory.beliefs import Belief
from ...agent.inventory.counts import count_chances, count_range
from ...agent.inventory.naming import BELIEVED, NEGLIGIBLE

# What the numbers aim at. Each is a little above what is wanted of new footage, since it is met on the fit's own.
ABSENT_GIVEN_0, RANGE_HOLDS, LIST_PRECISION = 0.91, 0.9, 0.91
# About this share of counts disagree with what their clip shows, and must not decide the fit. Nor must one crowd.
DOUBT, FIRST_FEW = 0.03, 5
# Past this, a list loses many true objects for each false one.
STRICTEST = 0.75


@dataclass(frozen=True)
class Outcomes:
    """Of one clip, under classifiers that have not seen it."""

    counts: list[tuple[Belief, int]]
    """For each noun that was counted, with its true count."""
    listable: list[tuple[Belief, bool]]
    """For each labelled object that could be listed: the belief in it, and whether it is rightly named."""


def fit_numbers(outcomes: Sequence[Outcomes]) -> dict[str, float]:
    counts = [one for own in outcomes for one in own.counts]
    absent = [belief.presence.max(initial=0) for belief, truth in counts if not truth]
    # A plain quantile this high would rest on two or three questions.
    highest = hdquantiles(logit(np.clip(absent, 0.05, 0.95)), ABSENT_GIVEN_0)[0] if len(absent) > 1 else 0
    numbers = {"asked": max(-float(highest), 0.0)}
    present = [(belief, truth) for belief, truth in counts if truth]

    def misjudged(free: np.ndarray) -> float:
        """The log loss of each belief after the first, as the chance that the count goes on that far."""
        own, loss = numbers | {"further slope": float(free[0])}, 0.0
        for belief, truth in present:
            ranked = np.append(np.sort(belief.chances(own, is_asked=True))[::-1], np.zeros(truth + 1))[1 : truth + 1]
            chances = np.append(ranked[:-1], 1 - ranked[-1])[:FIRST_FEW]
            loss -= np.log(DOUBT + (1 - 2 * DOUBT) * chances).sum()
        return loss

    numbers["further slope"] = float(minimize(misjudged, [1.2], method="Nelder-Mead", bounds=[(1, 3)]).x[0])

    def with_(free: Iterable[float]) -> dict[str, float]:
        return numbers | dict(zip(("missed", "missed share"), np.exp(list(free)).tolist()))

    def surprise(free: np.ndarray) -> float:
        own = with_(free.tolist())
        chances = ((count_chances(_beliefs(belief, own), own), truth) for belief, truth in present)
        # Given that there is one.
        return -sum(np.log(DOUBT / 3 + found[truth : truth + 1].sum() / (1 - found[0])) for found, truth in chances)

    numbers = with_(minimize(surprise, [-3, -3], method="Nelder-Mead", bounds=[(-4, 0), (-4, 0)]).x.tolist())

    def holds(share: float) -> float:
        ranges = (
            (count_range(_beliefs(belief, numbers), numbers | {"range": share}), truth) for belief, truth in present
        )
        return float(np.mean([fewest <= truth <= most for (fewest, most), truth in ranges]))

    numbers["range"] = next(
        (share for share in np.arange(0.5, 0.95, 0.02).tolist() if holds(share) >= RANGE_HOLDS), 0.95
    )
    listable = ((one.chances(numbers, False)[0], is_right) for own in outcomes for one, is_right in own.listable)
    chances, is_right = np.array(sorted(listable, reverse=True)).reshape(-1, 2).T
    precise = np.cumsum(is_right) >= LIST_PRECISION * np.arange(1, len(is_right) + 1)
    numbers["listed"] = float(max(chances[precise].min(initial=STRICTEST), BELIEVED))
    return {name: round(value, 3) for name, value in numbers.items()}


def _beliefs(belief: Belief, numbers: dict[str, float]) -> list[float]:
    chances = belief.chances(numbers, is_asked=True)
    return chances[chances > NEGLIGIBLE].tolist()
