"""A folder of real clips with their counts, and a memory of each."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...agent.agent import Agent
from ...agent.settings import Settings
from ...sensors.data.text_files import read_text
from ...sensors.errors import HippocamError
from ..methods.base import Workshop
from .truth import labelled_clips

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Clip:
    video: str
    """Its path within the footage."""
    paths: Sequence[Path]
    counts: Mapping[str, int]

    @property
    def name(self) -> str:
        return re.sub(r"\W+", "-", self.video)

    @property
    def is_fitted_on(self) -> bool:
        return self.video in labelled_clips() and not labelled_clips()[self.video][0].get("held_out")

    def memory(self, out: Path, workshop: Workshop) -> Path:
        """It is watched unless an earlier run has done so."""
        folder = out / "memories" / self.name
        agent = Agent(folder, models=workshop.perception(Settings()))
        try:
            with agent.records() as store:
                done = sum(not source.unfinished for source in store.sources().values())
            for path in self.paths[done:]:
                log.info("Watching %s", path)
                workshop.next_video()
                agent.watch(path)
        finally:
            agent.abandon()
        return folder


def read_clips(footage: Path) -> list[Clip]:
    """Those of `counts.json`, and any others there that have labels."""
    try:
        counts = {one["video"]: dict(one["counts"]) for one in json.loads(read_text(footage / "counts.json"))}
    except (ValueError, KeyError, TypeError):
        raise HippocamError(
            f"{footage / 'counts.json'} must be a list of objects with a video and its counts"
        ) from None
    if wrong := next(
        (video for video, own in counts.items() if not all(type(n) is int and n >= 0 for n in own.values())), None
    ):
        raise HippocamError(f"the counts of {wrong} must be whole numbers from 0")
    if missing := next((video for video in counts if not (footage / video).exists()), None):
        raise HippocamError(f"{footage} has no {missing}")
    counts |= {video: {} for video in labelled_clips() if video not in counts and (footage / video).exists()}
    return [Clip(video, [footage / video], own) for video, own in counts.items()]
