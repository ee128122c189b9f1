"""The methods of one run, built from a description that can be sent to another machine."""

import json
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...sensors.cache import Cache
from ..benchmarks.datasets import Dataset
from ..methods import Workshop, find_method


@dataclass(frozen=True)
class Lineup:
    suite: str
    data: str
    options: str
    """Each method's name with its options, in JSON."""
    cache: Path | None
    device: str
    working_folder: Path
    """Relative paths start here, and so does the search for a user's own method."""


class Bench:
    def __init__(self, lineup: Lineup) -> None:
        self.lineup = lineup
        self.dataset = Dataset(lineup.suite, lineup.data)
        self.workshop = Workshop(Cache(lineup.cache), lineup.device)
        options = json.loads(lineup.options)
        self.methods = {name: find_method(name, lineup.suite)(self.workshop, own) for name, own in options.items()}

    def setups(self) -> dict[str, dict[str, Any]]:
        """How each method is run. A run's folder takes more questions only under the same."""
        dataset, lineup = self.dataset, self.lineup
        return {
            name: {
                "suite": lineup.suite,
                "data": f"{lineup.data}@{dataset.revision}" if dataset.revision else str(dataset.folder.resolve()),
                "method": name,
                "options": method.options,
                "knows_questions": method.knows_questions,
                "models": {checkpoint.name: checkpoint.revision for checkpoint in method.checkpoints},
                "runtime": method.runtime_name if method.checkpoints else None,
                "cached": lineup.cache is not None,
            }
            for name, method in self.methods.items()
        }


@lru_cache(1)
def workers_bench(lineup: Lineup) -> Bench:
    """A cluster's worker keeps its models from one video to the next."""
    os.chdir(lineup.working_folder)
    return Bench(lineup)
