"""Times watching against the baselines, and plays hours of video: `hippocam-eval speed` and `endurance`.

Imports `methods` and what that does.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from ...agent.settings import Settings
from ...sensors.cache import Cache
from ...sensors.errors import HippocamError
from ...sensors.perception.models import Models
from ...sensors.runtime.base import core_count
from ...sensors.sources.opening import open_source
from ..methods import Workshop
from .endurance import PATROL_HEADS, patrol_rows, places_rows
from .interfaces import interface_rows
from .replay import Projector
from .stages import stage_rows
from .stopwatch import Stopwatch, table
from .watching import Race


def speed_report(
    first: Path, again: Path, long: Path | None, parts: list[str], repeats: int, device: str
) -> Iterator[str]:
    """`again` is another path through the room of `first`. `long` is of many rooms."""
    for video in filter(None, (first, again, long)):
        open_source(video)
    models = Models(Settings().checkpoints(), device)
    yield f"{models.runtime.name}, {core_count()} cores. Each time is the median of {repeats}.\n"
    with TemporaryDirectory(prefix="hippocam-") as scratch:
        race = Race(Workshop(Cache(None), device), models, Stopwatch(repeats), Path(scratch), first)
        races = {"watching": race.rows(again, long), "cambrian": race.cambrian_rows()}
        if chosen := [rows for part, rows in races.items() if part in parts]:
            yield from table(["Work", "Video, s", "Time, s", "Against", "Its time, s", "Times as fast"], chain(*chosen))
        if "stages" in parts:
            yield from table(["Stage, alone", "ms for a second of video"], stage_rows(models, first, Path(scratch)))
        if "interfaces" in parts:
            yield from table(["Interface", "Time, s"], interface_rows(race, device))


def endurance_report(video: Path, hours: int, places: int, out: Path, workshop: Workshop) -> Iterator[str]:
    """The memories are left in `out`."""
    if out.exists():
        raise HippocamError(f"{out} exists; name a new folder")
    projector = partial(Projector, Settings().checkpoints(), workshop.device, workshop.cache)
    if hours:
        yield from table(PATROL_HEADS, patrol_rows(projector(), video, hours, out / "patrol.memory"))
    if places:
        yield from table(["Many places", ""], places_rows(projector(), video, places, out / "places.memory"))
