"""The `hippocam-eval` command's arguments."""

import argparse
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from ..agent.cli.main import add_cluster_options, run_command
from ..sensors.errors import HippocamError

SUITES = {
    "count": "VSI-SUPER Count with its streaming splits, VSI-Bench's counting questions, or the rendered count suite",
    "recall": "VSI-SUPER Recall, or the rendered recall suite",
    "two_needle": "the rendered two-needle suite",
    "order": "the rendered order suite",
    "grounding": "Charades-STA or ActivityNet Captions, with their out-of-distribution shifts",
    "causal": "Causal2Needles",
    "clavi": "CLAVI",
}
SPEED_PARTS = ["watching", "cambrian", "stages", "interfaces"]
EXTRAS = {"evals": ["pyarrow", "matplotlib", "psutil"], "rooms": ["moderngl", "skimage", "trimesh"]}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def command() -> None:
        extra = "rooms" if options.command == "render" else "evals"
        if not all(map(find_spec, EXTRAS[extra])):
            raise HippocamError(f'this needs the {extra} extra; in a checkout, run: pip install ".[{extra}]"')
        from . import commands

        getattr(commands, "evaluate" if options.command in SUITES else options.command)(options)

    return run_command("hippocam-eval", command)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hippocam-eval", description="Run, score and compare video memory methods.")
    commands = parser.add_subparsers(dest="command", required=True)
    several = {"nargs": "+", "action": "extend", "default": []}
    with_models = []

    for suite, description in SUITES.items():
        run = commands.add_parser(suite, help=description, description=description)
        run.add_argument("--data", required=True, metavar="DIR_OR_HUB_ID")
        run.add_argument("--out", required=True, type=Path, metavar="DIR", help="a run that is already here resumes")
        run.add_argument("--split", metavar="NAME", help="default: all", **several)
        run.add_argument("--video", metavar="PATH", help="only these videos, as the dataset names them", **several)
        run.add_argument("--limit", type=_positive, metavar="N", help="only the first N questions of each split")
        run.add_argument("--method", metavar="NAME", help="agent (the default), a baseline or module:Class", **several)
        run.add_argument("--option", metavar="KEY=VALUE", help="for the methods that have this option", **several)
        if suite == "count":
            kinds = "repeat:N, delay:SECONDS, shuffle:SECONDS, reverse, speed:FACTOR, degraded or half"
            run.add_argument("--variant", metavar="KIND", help=f"replay each video: {kinds}", **several)
        add_cluster_options(run)
        with_models.append(run)

    errors = commands.add_parser("errors", help="put the agent's wrong counts down to their causes")
    errors.add_argument(
        "takes",
        nargs="+",
        type=Path,
        metavar="TAKE",
        help="a rendered .mp4 with its truth beside it, or a labelled clip",
    )
    errors.add_argument("--with", dest="measurements", choices=["depth", "poses", "intrinsics"], **several)

    real = commands.add_parser("real", help="score counting on a folder of real clips, beside the trivial rules")
    fit = commands.add_parser("fit", help="fit the models that decide a count, and cross-validate them by clip")
    for command in (real, fit):
        command.add_argument("footage", type=Path, metavar="FOOTAGE", help="a folder with counts.json")
        command.add_argument("--out", required=True, type=Path, metavar="DIR", help="its memories are used again")
    real.add_argument("--only", choices=["fitted", "unfitted"], help="the clips that the fit uses, or the others")
    real.add_argument("--video", metavar="PATH", help="only these, as counts.json names them", **several)
    real.add_argument("--again", action="store_true", help="also watch each a second time, as it is and altered")
    fit.add_argument("--rooms", type=Path, metavar="DIR", help="folders of rendered takes to learn from too", **several)

    sheets = commands.add_parser("sheets", help="draw contact sheets of a memory's tracklets, for labelling")
    sheets.add_argument("memory", type=Path, metavar="MEMORY")
    sheets.add_argument("--out", required=True, type=Path, metavar="DIR")

    probe = commands.add_parser("probe", help="run QUAG's impairments on the reasoner, over the rendered needles")
    probe.add_argument("takes", type=Path, metavar="TAKES")
    probe.add_argument("--limit", type=_positive, default=24, metavar="N", help="the number of questions")
    probe.add_argument("--vlm", metavar="MODEL", help="default: the agent's reasoner")

    speed = commands.add_parser("speed", help="time every stage and interface beside the baselines, with caches off")
    speed.add_argument("first", type=Path, metavar="VIDEO", help="a walk through a room")
    speed.add_argument("again", type=Path, metavar="AGAIN", help="another walk through it")
    speed.add_argument("--long", type=Path, metavar="VIDEO", help="of many rooms, to time against its first tenth")
    speed.add_argument("--only", choices=SPEED_PARTS, nargs="+", default=SPEED_PARTS)
    speed.add_argument("--repeats", type=_positive, default=1, metavar="N", help="report the median of this many runs")

    endurance = commands.add_parser("endurance", help="measure a long patrol, and a memory of many places")
    endurance.add_argument("video", type=Path, metavar="VIDEO", help="a walk through a room")
    endurance.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new folder, for the memories")
    endurance.add_argument("--hours", type=int, default=8, metavar="N", help="of patrol (default: 8; 0 for none)")
    endurance.add_argument("--places", type=int, default=200, metavar="N", help="default: 200; 0 for none")

    score = commands.add_parser("score", help="score predictions that were made anywhere")
    score.add_argument("predictions", type=Path, help="JSON Lines or Parquet, or a run's folder")

    report = commands.add_parser("report", help="write Markdown tables and plots that compare runs")
    report.add_argument("runs", nargs="+", type=Path, metavar="DIR", help="searched at any depth")
    report.add_argument("--out", type=Path, metavar="DIR", help="default: the first DIR")

    train = commands.add_parser("train", help="train the Cambrian-S baseline's prediction head and tune its thresholds")
    train.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    train.add_argument("--tune", required=True, nargs="+", type=Path, metavar="VIDEO", help="two or more other videos")
    train.add_argument("--out", required=True, type=Path, metavar="FILE")
    train.add_argument("--vlm", metavar="MODEL", help="a SmolVLM2 checkpoint")

    for command in (*with_models, errors, real, fit, probe, train, endurance, speed):
        command.add_argument("--device", default="auto", help="cpu, cuda or mps (default: a GPU if there is one)")
    for command in (*with_models, errors, real, fit, probe, train, endurance):
        caching = command.add_mutually_exclusive_group()
        caching.add_argument("--cache", type=Path, metavar="DIR", help="for model outputs (default: the user's cache)")
        caching.add_argument("--no-cache", action="store_true", help="compute everything, so that times are true")

    render = commands.add_parser("render", help="render room scans with exact truth")
    render.add_argument("out", type=Path, metavar="TAKES")
    render.add_argument("--seed", type=int, default=1000, help="1000, the default, gives the rooms of our figures")
    render.add_argument("--only", metavar="SCENE", help="such as room00, twin01 or home0", **several)
    render.add_argument("--jobs", type=_positive, default=1)
    render.add_argument("--furniture", type=Path, metavar="DIR", help="the .sh3f libraries (default: Debian's)")

    build = commands.add_parser("build", help="join rendered takes into benchmark suites")
    build.add_argument("takes", type=Path, metavar="TAKES")
    build.add_argument("out", type=Path, metavar="OUT")
    build.add_argument("--only", choices=["count", "recall", "two_needle", "order"], **several)
    return parser
