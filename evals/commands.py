"""What each `hippocam-eval` command does."""

import json
import re
from argparse import Namespace
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ..agent.cli.cluster import cluster_of
from ..sensors.cache import Cache, cache_folder
from ..sensors.errors import HippocamError
from .benchmarks.datasets import Dataset
from .benchmarks.metrics import summarise_splits
from .benchmarks.variants import Variant
from .harness.bench import Lineup
from .harness.report import write_report
from .harness.results import RunFolder, read_predictions
from .harness.runner import showings
from .harness.venues import Here, OnCluster
from .methods import Method, Workshop, find_method
from .methods.base import VLM


def evaluate(options: Namespace) -> None:
    """One method writes into --out itself. Several methods or variants get a folder each."""
    variants = [Variant.parse(text) for text in getattr(options, "variant", [])] or [None]
    dataset = Dataset(options.command, options.data)
    rows = dataset.select(options.split, options.video, options.limit)
    if variants != [None] and any(row.get("query_times") for row in rows):
        raise HippocamError("a variant would change the answers at streaming query times; choose other splits")
    kinds = {name: find_method(name, options.command) for name in options.method or ["agent"]}
    chosen = _method_options(options.option, kinds)
    cluster = cluster_of(options)
    # Side by side, methods share their decoding and tracking, which would flatter their times.
    for names in [[name] for name in kinds] if options.no_cache else [list(kinds)]:
        own = json.dumps({name: chosen[name] for name in names})
        lineup = Lineup(options.command, options.data, own, _cache_folder(options), options.device, Path.cwd())
        venue = OnCluster(lineup, cluster) if cluster else Here(lineup)
        for variant in variants:
            with ExitStack() as stack:
                folders = {}
                for name, setup in venue.setups.items():
                    parts = [name] * (len(kinds) > 1) + [str(variant)] * (len(variants) > 1)
                    path = options.out.joinpath(*(re.sub(r"[^\w.-]", "-", part) for part in parts))
                    setup = setup | {"variant": variant and str(variant)}
                    folders[name] = stack.enter_context(closing(RunFolder(path, setup)))
                    folders[name].expect(rows)
                for outcomes in venue.show(showings(rows, folders, variant)):
                    for name, outcome in outcomes.items():
                        folders[name].add(*outcome)
    print(write_report([options.out], options.out))


def errors(options: Namespace) -> None:
    from .diagnostics.errors import error_table

    print(error_table(options.takes, options.measurements, _workshop(options)))


def real(options: Namespace) -> None:
    from .real.benchmark import real_report
    from .real.clips import read_clips

    clips = read_clips(options.footage)
    if unknown := set(options.video) - {clip.video for clip in clips}:
        raise HippocamError(f"counts.json has no video {min(unknown)}")
    clips = [clip for clip in clips if options.only in (None, "fitted" if clip.is_fitted_on else "unfitted")]
    options.out.mkdir(parents=True, exist_ok=True)
    print(
        real_report(
            [clip for clip in clips if clip.video in (options.video or [clip.video])],
            options.out,
            _workshop(options),
            options.again,
        )
    )


def fit(options: Namespace) -> None:
    from .real.clips import read_clips
    from .real.fitting import fit_clips

    path = fit_clips(read_clips(options.footage), options.rooms, options.out, _workshop(options))
    print(f"Wrote {path}. Use it with: --fitted {path}")


def sheets(options: Namespace) -> None:
    from .real.sheets import write_sheets

    write_sheets(options.memory, options.out)


def probe(options: Namespace) -> None:
    from ..sensors.perception.models import Models
    from .diagnostics.quag import probe_table

    print(probe_table(Models({}, options.device).reasoner(options.vlm or VLM), options.takes, options.limit))


def speed(options: Namespace) -> None:
    from .speed import speed_report

    parts = options.only
    for line in speed_report(options.first, options.again, options.long, parts, options.repeats, options.device):
        print(line, flush=True)


def endurance(options: Namespace) -> None:
    from .speed import endurance_report

    for line in endurance_report(options.video, options.hours, options.places, options.out, _workshop(options)):
        print(line, flush=True)


def score(options: Namespace) -> None:
    print(json.dumps(summarise_splits(read_predictions(options.predictions)), indent=2))


def report(options: Namespace) -> None:
    print(write_report(options.runs, options.out or options.runs[0]))


def train(options: Namespace) -> None:
    from ..sensors.sources.opening import open_source
    from .cambrian.training import train_head

    for path in (*options.videos, *options.tune):
        open_source(path)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    head = train_head(_workshop(options).vlm(options.vlm or VLM), options.videos, options.tune)
    head.save(options.out)
    print(f"Wrote {options.out}. Use it with: --option head={options.out}")


def render(options: Namespace) -> None:
    from .rooms.takes import render_scenes

    render_scenes(options.out, options.only, options.seed, options.jobs, options.furniture)


def build(options: Namespace) -> None:
    from .rooms.suites import build_suites

    for name, questions in build_suites(options.takes, options.out, options.only):
        print(f"{name}: {questions} questions")


def _workshop(options: Namespace) -> Workshop:
    return Workshop(Cache(_cache_folder(options)), options.device)


def _cache_folder(options: Namespace) -> Path | None:
    return None if options.no_cache else options.cache or cache_folder() / "evals"


def _method_options(given: list[str], kinds: Mapping[str, type[Method]]) -> dict[str, dict[str, Any]]:
    chosen = {name: dict(kind.defaults) for name, kind in kinds.items()}
    for text in given:
        key, equals, written = text.partition("=")
        takers = [own for own in chosen.values() if key in own]
        if not (equals and takers):
            known = ", ".join(sorted({key for own in chosen.values() for key in own})) or "none"
            raise HippocamError(
                f"can't use the option {text}: write KEY=VALUE, and these methods have the keys: {known}"
            )
        try:
            value = json.loads(written)
        except ValueError:
            value = written
        for own in takers:
            if own[key] is not None and isinstance(own[key], str) != isinstance(value, str):
                raise HippocamError(f"the option {key} takes a value like {json.dumps(own[key])}, not {written}")
            own[key] = value
    return chosen
