"""`hippocam-eval speed`: every stage and interface, timed beside the baselines in one run with caches off."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ...agent.settings import Settings
from ...sensors.cache import Cache
from ...sensors.models import Models
from ...sensors.opening import open_source
from ...sensors.runtime import core_count
from ..methods import Workshop
from .interfaces import interface_rows
from .stages import stage_rows
from .stopwatch import Stopwatch, table
from .watching import Race


def speed_report(first: Path, again: Path, long: Path | None, parts: list[str], repeats: int, device: str) -> str:
    """`again` is another path through the room of `first`. `long` is of many rooms."""
    for video in filter(None, (first, again, long)):
        open_source(video)
    models, stopwatch = Models(Settings().checkpoints(), device), Stopwatch(repeats)
    sections = [f"{models.runtime.name}, {core_count()} cores. Each time is the median of {repeats}."]
    with TemporaryDirectory(prefix="hippocam-") as scratch:
        race = Race(Workshop(Cache(None), device), models, stopwatch, Path(scratch), first)
        if {"watching", "cambrian"} & set(parts):
            rows = race.rows(again, long) if "watching" in parts else []
            rows += [race.cambrian()] if "cambrian" in parts else []
            sections.append(table(["Work", "Video, s", "Time, s", "Against", "Its time, s", "Times as fast"], rows))
        if "stages" in parts:
            rows = stage_rows(models, first, Path(scratch))
            sections.append(table(["Stage, alone", "ms for a second of video"], rows))
        if "interfaces" in parts:
            sections.append(table(["Interface", "Time, s"], interface_rows(race, device)))
    return "\n\n".join(sections)
