"""Times work, and sets the times out."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

Row = Sequence[str | float]


@dataclass(frozen=True)
class Stopwatch:
    repeats: int = 1

    def __call__(self, work: Callable[[], object]) -> float:
        """The median, in seconds of the wall clock."""
        times = []
        for _ in range(self.repeats):
            started = time.perf_counter()
            work()
            times.append(time.perf_counter() - started)
        return statistics.median(times)


def table(heads: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """The lines of a Markdown table, each as soon as it is measured."""
    for row in chain([heads, ["---"] * len(heads)], rows):
        yield f"| {' | '.join(map(_cell, row))} |"
    yield ""


def _cell(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
