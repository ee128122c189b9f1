"""What each `hippocam` command does."""

import json
import logging
import time
from argparse import Namespace
from contextlib import ExitStack, suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from ...memory.storage.database import is_memory
from ...sensors.data.mounting import Mounting
from ...sensors.errors import HippocamError
from .. import rebuilding
from ..agent import Agent
from ..answering import printing
from ..answers import Evidence
from ..recording_cache import WATCHED_WHOLE, cached_memory
from ..settings import DEFAULT_MODELS, Settings
from . import watching

log = logging.getLogger(__name__)


def watch(options: Namespace) -> None:
    if options.each or options.ray is not None:
        _watch_each(options)
        return
    # Every source is checked before the memory is touched.
    sources, settings = watching.sources_of(options.sources, options), _settings(options)
    with Agent(options.memory, settings) as agent, ExitStack() as stack:
        agent.get_ready()
        for request in options.tell_me:
            agent.tell_me(request, partial(_alert, request))
        # Questions read snapshots of their own, so that a slow one costs no frames.
        reader = stack.enter_context(Agent(options.memory, settings, agent.models))
        if options.view:
            from ..viewer.server import serving

            stack.enter_context(serving(reader, options.port, options.browser))
        if watching.takes_questions(options.sources, sources):
            log.info("Type a question and press Enter at any time.")
            watching.answer_typed_questions(reader)
        for source in watching.still_to_watch(agent, sources):
            # Ctrl-C is how a live source is meant to end.
            with suppress(*[KeyboardInterrupt] * (source.fingerprint is None and source is sources[-1])):
                watching.watch(agent, source)
        print(printing.summary(agent.objects(), agent.places(), agent.gaps()), flush=True)
        if options.view and sources[-1].fingerprint:
            agent.close()
            _wait()


def ask(options: Namespace) -> None:
    if len(options.questions) > 2 and not any(" " in question for question in options.questions):
        # One question, typed without quotes.
        options.questions = [" ".join(options.questions)]
    memory = Path(options.target) if is_memory(Path(options.target)) else _memory_of_video(options)
    with Agent(memory, _settings(options)) as agent:
        for question in options.questions:
            answer = agent.ask(question, options.at)
            print(
                json.dumps(answer.to_json()) if options.json else printing.answer(answer, options.explain), flush=True
            )


def objects(options: Namespace) -> None:
    with _opened(options) as agent:
        found = agent.objects()
    if options.json:
        print(json.dumps([one.to_json() for one in found]))
    else:
        print(printing.objects_csv(found) if options.csv else printing.objects_table(found))


def export(options: Namespace) -> None:
    with _opened(options) as agent:
        print(agent.export(options.format))


def size(options: Namespace) -> None:
    with _opened(options) as agent:
        number = agent.correct("size", [options.object], " ".join(options.words))
    print(f"Kept as correction {number}. Lengths on that object's map now follow from it.")


def view(options: Namespace) -> None:
    from ..viewer.server import serving

    with _opened(options) as agent, serving(agent, options.port, options.browser):
        _wait()


def forget(options: Namespace) -> None:
    span = {name: value for name in ("start_s", "end_s") if (value := getattr(options, name)) is not None}
    if options.source is None and not span:
        raise HippocamError("say what to forget: a source, or a span with --from and --to")
    with _opened(options) as agent:
        print(f"Forgot {agent.forget(options.source, **span)} keyframes.")


def rebuild(options: Namespace) -> None:
    rebuilding.rebuild(options.memory, _settings(options))
    with Agent(options.memory) as agent:
        print(printing.summary(agent.objects(), agent.places(), agent.gaps()))


def _watch_each(options: Namespace) -> None:
    from .cluster import cluster_of
    from .fleet import watch_each

    if not options.each:
        raise HippocamError("--ray needs --each, since one memory is watched in order, by one process")
    for name in ("view", "tell_me", "world", "topic", *watching.FOR_EACH_SOURCE):
        if getattr(options, name):
            raise HippocamError(f"--each can't take --{name.replace('_', '-')}")
    settings = _settings(options)
    settings = replace(settings, vocabulary=settings.vocabulary and Path(settings.vocabulary).absolute())
    mounting = Mounting.checked(**watching.mounting_of(options))
    for line in watch_each(options.sources, options.memory, settings, options.fps, cluster_of(options), mounting):
        print(line, flush=True)


def _opened(options: Namespace) -> Agent:
    if not is_memory(options.memory):
        raise HippocamError(f"{options.memory} is not a memory; make one with: hippocam watch VIDEO --memory DIR")
    return Agent(options.memory, _settings(options))


def _settings(options: Namespace) -> Settings:
    return Settings(**{field.name: getattr(options, field.name) for field in fields(Settings)})


def _alert(request: str, evidence: Evidence) -> None:
    watching.say(f"Seen ({request}): {printing.where(evidence)}")


def _wait() -> None:
    log.info("Press Ctrl-C to stop.")
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)


def _memory_of_video(options: Namespace) -> Path:
    """The cached memory of a recording, watched now unless it already was in its present state."""
    (source,), settings = watching.sources_of([options.target], options), _settings(options)
    if source.fingerprint is None:
        raise HippocamError(f"{source.name} is live; watch it into a memory, and ask that")
    identity = (
        source.fingerprint,
        source.captions,
        options.started_at,
        [getattr(settings, role) for role in (*DEFAULT_MODELS, "odometry")],
    )
    memory = cached_memory(identity)
    if (memory / WATCHED_WHOLE).exists():
        log.info("Using the memory in %s", memory)
        return memory
    log.info("Keeping its memory in %s", memory)
    with Agent(memory, settings) as agent:
        watching.watch(agent, source)
    (memory / WATCHED_WHOLE).touch()
    return memory
