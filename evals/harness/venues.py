"""Where a run's videos are shown: in this process, or on the workers of a cluster."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ...agent.cli.cluster import Cluster
from .bench import Bench, Lineup, workers_bench
from .runner import Outcome, Showing, show

log = logging.getLogger(__name__)


class Here:
    def __init__(self, lineup: Lineup) -> None:
        self._bench = Bench(lineup)
        self.setups = self._bench.setups()

    def show(self, showings: Sequence[Showing]) -> Iterator[dict[str, Outcome]]:
        return map(partial(show, self._bench), showings)


class OnCluster:
    def __init__(self, lineup: Lineup, cluster: Cluster) -> None:
        self._lineup, self._cluster = lineup, cluster
        ((_, self.setups),) = cluster.run(_setups, [lineup])

    def show(self, showings: Sequence[Showing]) -> Iterator[dict[str, Outcome]]:
        for (_, showing), outcomes in self._cluster.run(_show, [(self._lineup, one) for one in showings]):
            log.info("%s: done", showing.title)
            yield outcomes


def _setups(lineup: Lineup) -> dict[str, dict[str, Any]]:
    return workers_bench(lineup).setups()


def _show(job: tuple[Lineup, Showing]) -> dict[str, Outcome]:
    return show(workers_bench(job[0]), job[1])
