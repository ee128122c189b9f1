"""`hippocam watch`: progress, standing queries, and questions typed while it runs."""

import logging
import os
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ...sensors.data.frames import Source
from ...sensors.errors import HippocamError
from ...sensors.sources.opening import open_source
from ..agent import Agent
from ..answering import printing
from ..ingest.resuming import unwatched

log = logging.getLogger(__name__)

FOR_EACH_SOURCE = ("poses", "depth", "intrinsics", "subtitles", "started_at")


def sources_of(names: Sequence[str], options: Namespace) -> list[Source]:
    """A file of readings is given once for each source, in order. One of intrinsics may serve them all."""
    given = {key: getattr(options, key) * (len(names) if key == "intrinsics" else 1) for key in FOR_EACH_SOURCE}
    given["intrinsics"] = given["intrinsics"][: len(names)] if len(options.intrinsics) == 1 else options.intrinsics
    if wrong := next((key for key, values in given.items() if len(values) not in (0, len(names))), None):
        raise HippocamError(f"give --{wrong.replace('_', '-')} once for each of the {len(names)} source(s), in order")
    shared = {"topics": options.topic, "world": options.world, **mounting_of(options)}
    return [
        open_source(name, options.fps, **shared, **{k: v[at] for k, v in given.items() if v})
        for at, name in enumerate(names)
    ]


def mounting_of(options: Namespace) -> dict[str, Any]:
    return {key: getattr(options, key) for key in ("rotate", "crop", "mask")}


def still_to_watch(agent: Agent, sources: list[Source]) -> list[Source]:
    with agent.records() as store:
        return unwatched(store, sources)


def watch(agent: Agent, source: Source) -> None:
    agent.get_ready()
    for part in still_to_watch(agent, [source]):
        _watch_with_progress(agent, part)


def _watch_with_progress(agent: Agent, source: Source) -> None:
    layout = "{desc} {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s{postfix}, {remaining} left"
    started = time.monotonic()
    with tqdm(
        desc=Path(source.name).name, total=source.duration_s, smoothing=0.02, miniters=0, mininterval=1,
        bar_format=layout if source.duration_s else "{desc} {n:.0f} s{postfix}",
    ) as bar:  # fmt: skip

        def show(time_s: float) -> None:
            pace = f"{time_s / max(time.monotonic() - started, 1e-3):.1f}x real time"
            bar.set_postfix_str(pace + f", {source.dropped} dropped" * bool(source.dropped), refresh=False)
            bar.update(min(time_s, bar.total or time_s) - bar.n)

        agent.watch(source, show)
        if not source.damage:
            bar.n = bar.total or bar.n
    if source.damage:
        log.warning("%s: %s. What could be read is kept.", source.name, source.damage)


def say(text: str) -> None:
    tqdm.write(text)
    sys.stdout.flush()


def takes_questions(names: Sequence[str], sources: Sequence[Source]) -> bool:
    """Standard input is left alone when it carries the video, or belongs to a script or a job in the background."""
    if "-" in names or sys.stdin is None:
        return False
    if not sys.stdin.isatty():
        return any(source.fingerprint is None for source in sources)
    return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()


def answer_typed_questions(reader: Agent) -> None:
    """On a thread of its own, for as long as the process lasts."""

    def listen() -> None:
        # Read past Python's buffer, whose lock a waiting thread would hold while the process ends.
        with suppress(OSError, ValueError), os.fdopen(sys.stdin.fileno(), "rb", 0, closefd=False) as typed:
            for line in filter(None, (line.decode(errors="replace").strip() for line in typed)):
                try:
                    say(printing.answer(reader.ask(line)))
                except HippocamError as error:
                    log.warning("%s", error)

    threading.Thread(target=listen, name="hippocam questions", daemon=True).start()
