"""When an event happens, after TFVTG: each sub-event gets spans by static and dynamic scores, joined in order."""

import re
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from scipy.ndimage import uniform_filter1d

RATE = 3
SHORTEST_S = 20 / RATE
DYNAMIC_WEIGHT = 0.25
PROPOSALS = 4
HOLDS = 0.6
CHANGE = re.compile(r"\b(?:start|begin|began|enter|arriv|open|clos|leav|turn)\w*|\b(?:down|up)\b")
# Sub-events that follow one another may overlap this much, and be this far apart.
OVERLAP_S, PAUSE_S = 2.0, 30.0


@dataclass(frozen=True)
class Span:
    start_s: float
    end_s: float
    score: float


def on_grid(times_s: np.ndarray, likeness: np.ndarray, end_s: float) -> np.ndarray:
    """A keyframe's score holds until the next, since nothing changed between them. The grid starts at the first."""
    grid = np.arange(times_s[0], max(end_s, times_s[-1] + 1 / RATE), 1 / RATE)
    return likeness[np.searchsorted(times_s, grid + 1e-6, "right") - 1]


def proposals(scores: np.ndarray, is_change: bool) -> list[Span]:
    """The best spans that don't overlap, in seconds from the grid's start.

    A change, such as sitting down, is the rise in likeness itself. Any other event lasts while the likeness does.
    """
    width = max(min(round(SHORTEST_S * RATE), len(scores) // 2), 1)
    sums = np.concatenate([[0], np.cumsum(scores)])
    inside = (sums[width:] - sums[:-width]) / width
    static = inside - (sums[-1] - inside * width) / max(len(scores) - width, 1)
    # The dynamic score is how far the likeness has been rising by the time a window starts, and since when.
    smooth, rise, onset = uniform_filter1d(scores, 3), np.zeros(len(scores)), np.arange(len(scores))
    for at in np.flatnonzero(np.diff(smooth) > 0.0005).tolist():
        rise[at + 1], onset[at + 1] = rise[at] + smooth[at + 1] - smooth[at], onset[at]
    ranks, background, spans = (
        static + (1 if is_change else DYNAMIC_WEIGHT) * rise[: len(static)],
        np.quantile(scores, 0.1),
        [],
    )
    steady = uniform_filter1d(scores, RATE)
    while len(spans) < PROPOSALS and np.isfinite(ranks.max()):
        first = int(ranks.argmax())
        # TFVTG tries multiples of the shortest window. Here the window grows for as long as the likeness holds.
        low = np.flatnonzero(np.append(steady < background + HOLDS * (inside[first] - background), True))
        start = onset[first] if is_change or first - 1 in low else low[low < first].max(initial=-1) + 1
        end = first + width if is_change else low[low >= first + width].min()
        spans.append(Span(start / RATE, end / RATE, float(ranks[first])))
        ranks[max(min(start, first) - width + 1, 0) : max(end, first + 1)] = -np.inf
    return spans


def combined(choices: list[list[Span]], relation: str | None) -> Span | None:
    """The best choice of one span for each sub-event that keeps them in order ("then") or together ("while")."""

    def is_allowed(spans: tuple[Span, ...]) -> bool:
        if relation == "while":
            return max(span.start_s for span in spans) < min(span.end_s for span in spans)
        return all(-OVERLAP_S <= after.start_s - before.end_s <= PAUSE_S for before, after in pairwise(spans))

    best = max(filter(is_allowed, product(*choices)), key=lambda spans: sum(one.score for one in spans), default=None)
    if best is None:
        return None
    starts, ends, score = [span.start_s for span in best], [span.end_s for span in best], sum(s.score for s in best)
    return Span(max(starts), min(ends), score) if relation == "while" else Span(min(starts), max(ends), score)
