"""What each `hippocam` command does."""

import hashlib
import json
import logging
import time
from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from tqdm import tqdm

from ..memory.database import is_memory
from ..sensors.errors import HippocamError
from ..sensors.opening import open_source
from ..sensors.sources import Source
from . import printing
from .agent import Agent
from .settings import DEFAULT_MODELS, Settings
from .words import cache_folder

log = logging.getLogger(__name__)

WATCHED_WHOLE = "watched-whole"


def watch(options: Namespace) -> None:
    # Every source is checked before the memory is touched.
    sources = [open_source(path, options.fps) for path in options.sources]
    with Agent(options.memory, _settings(options)) as agent:
        for source in sources:
            _watch(agent, source)
        print(printing.summary(agent.objects(), agent.places()))


def ask(options: Namespace) -> None:
    if len(options.questions) > 2 and not any(" " in question for question in options.questions):
        # One question, typed without quotes.
        options.questions = [" ".join(options.questions)]
    memory = options.target if is_memory(options.target) else _memory_of_video(options)
    with Agent(memory, _settings(options)) as agent:
        for question in options.questions:
            answer = agent.ask(question, options.at)
            print(json.dumps(answer.to_json()) if options.json else printing.answer(answer))


def objects(options: Namespace) -> None:
    if not is_memory(options.memory):
        raise HippocamError(f"{options.memory} is not a memory; make one with: hippocam watch VIDEO --memory DIR")
    with Agent(options.memory, _settings(options)) as agent:
        found = agent.objects()
    if options.json:
        print(json.dumps([one.to_json() for one in found]))
    else:
        print(printing.objects_csv(found) if options.csv else printing.objects_table(found))


def _settings(options: Namespace) -> Settings:
    return Settings(**{field.name: getattr(options, field.name) for field in fields(Settings)})


def _memory_of_video(options: Namespace) -> Path:
    """The cached memory of a video or frame folder, watched now unless it already was in its present state."""
    path, settings = options.target.resolve(), _settings(options)
    source = open_source(options.target, options.fps)
    states = [
        (str(file), file.stat().st_size, file.stat().st_mtime_ns)
        for file in sorted(path.iterdir() if path.is_dir() else [path])
    ]
    identity = states, options.fps, [getattr(settings, role) for role in DEFAULT_MODELS]
    memory = cache_folder() / "memories" / hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    if (memory / WATCHED_WHOLE).exists():
        log.info("Using the memory in %s", memory)
        return memory
    log.info("Keeping its memory in %s", memory)
    with Agent(memory, settings) as agent:
        _watch(agent, source)
    (memory / WATCHED_WHOLE).touch()
    return memory


def _watch(agent: Agent, source: Source) -> None:
    layout = "{desc} {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s{postfix}, {remaining} left"
    started = time.monotonic()
    with tqdm(
        desc=Path(source.name).name, total=source.duration_s, smoothing=0.02, miniters=0, mininterval=1,
        bar_format=layout if source.duration_s else "{desc} {n:.0f} s{postfix}",
    ) as bar:  # fmt: skip

        def show(time_s: float) -> None:
            nonlocal started
            if time_s == 0:
                # The first frame waits for the models to load, which says nothing of the pace.
                started = time.monotonic()
            else:
                bar.set_postfix_str(f"{time_s / max(time.monotonic() - started, 1e-3):.1f}x real time", refresh=False)
            bar.update(min(time_s, bar.total or time_s) - bar.n)

        agent.watch(source, show)
        if not source.damage:
            bar.n = bar.total or bar.n
    if source.damage:
        log.warning("%s: %s. What could be read is kept.", source.name, source.damage)
