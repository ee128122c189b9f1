"""The `hippocam` command's arguments, and how it ends."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...sensors.errors import HippocamError
from ..settings import DEFAULT_MODELS, DEFAULT_REASONER


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def command() -> None:
        from . import commands

        getattr(commands, options.command)(options)

    return run_command("hippocam", command)


def run_command(program: str, command: Callable[[], None]) -> int:
    """Run with notes on standard error, and turn a user's fault into one line and an exit status."""
    log, handler = logging.getLogger("hippocam"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        command()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (HippocamError, OSError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"{program}: stopped; what was done so far is kept", file=sys.stderr)
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hippocam", description="Watch video, remember it, and answer with evidence.")
    parser.add_argument("--version", action="version", version=version("hippocam"))
    commands = parser.add_subparsers(dest="command", required=True)
    repeated: dict[str, Any] = {"action": "append", "default": []}

    watch = commands.add_parser("watch", help="add videos, folders of frames, bags or a live camera to a memory")
    watch.add_argument("sources", nargs="+", metavar="SOURCE", help="a path, a URL, camera[:N], or - for a pipe")
    watch.add_argument("--memory", required=True, type=Path, metavar="DIR", help="started if it doesn't exist")
    watch.add_argument("--tell-me", metavar="THING", help='print a line whenever it is seen: "a cat"', **repeated)
    watch.add_argument("--view", action="store_true", help="show the viewer while watching")
    watch.add_argument("--each", action="store_true", help="give each recording a memory of its own, inside DIR")
    add_cluster_options(watch)

    ask = commands.add_parser("ask", help="ask a memory or a video a question")
    ask.add_argument("target", metavar="DIR_OR_VIDEO", help="a video is watched once, and its memory reused")
    ask.add_argument("questions", nargs="+", metavar="QUESTION", help='in quotes: "How many chairs are there?"')
    ask.add_argument("--at", type=float, metavar="SECONDS", help="use only what had been seen by then")
    ask.add_argument("--json", action="store_true", help="print one JSON object a line")
    ask.add_argument("--explain", action="store_true", help="print the steps that led to each answer")

    objects = commands.add_parser("objects", help="list the objects in a memory")
    view = commands.add_parser("view", help="open a memory in the browser")
    forget = commands.add_parser("forget", help="remove a source or a span of it, with its images and vectors")
    rebuild = commands.add_parser("rebuild", help="make a memory again from its keyframes, with any models named")
    export = commands.add_parser("export", help="print the scene graph: places, visits, objects and their relations")
    size = commands.add_parser("size", help="state one object's true size, which fixes the scale of its map")
    for command in (objects, view, forget, rebuild, export, size):
        command.add_argument("memory", type=Path, metavar="DIR")
    export.add_argument("--format", choices=["json", "graphml"], default="json")
    size.add_argument("object", type=int, metavar="ID", help="as `objects` lists it")
    size.add_argument("words", nargs="+", metavar="SIZE", help='such as "75 cm high" or "2 m long"')
    form = objects.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print a JSON list")
    form.add_argument("--csv", action="store_true", help="print CSV")
    forget.add_argument("source", nargs="?", metavar="SOURCE", help="its path, name or number; a lone one needs none")
    forget.add_argument("--from", dest="start_s", type=float, metavar="SECONDS", help="on the source's clock")
    forget.add_argument("--to", dest="end_s", type=float, metavar="SECONDS")

    for command in (watch, view):
        command.add_argument("--port", type=int, metavar="N", help="the viewer's port (default: 8765, or any free one)")
        command.add_argument("--no-browser", dest="browser", action="store_false", help="only print its address")
    for command in (watch, ask):
        source = command.add_argument_group("sources")
        source.add_argument("--fps", type=float, metavar="N", help="the rate of a folder of frames (default: 1)")
        source.add_argument("--poses", metavar="PATH", help="a TUM or KITTI file, or a folder of matrices", **repeated)
        source.add_argument("--depth", metavar="PATH", help="millimetres: a 16-bit video or folder of PNGs", **repeated)
        source.add_argument("--intrinsics", metavar="FILE", help="fx fy cx cy, a matrix, or JSON", **repeated)
        source.add_argument("--world", metavar="NAME", help="names the frame of the poses, if sources share one")
        source.add_argument("--subtitles", metavar="FILE", help="SRT, WebVTT, SBV, ASS or narration", **repeated)
        source.add_argument("--started-at", type=datetime.fromisoformat, metavar="TIME", help="ISO 8601", **repeated)
        source.add_argument("--rotate", type=int, metavar="DEGREES", help="turn frames clockwise (default: a guess)")
        source.add_argument("--crop", metavar="BOX", help="watch only x0,y0,x1,y1, or none (default: a guess)")
        source.add_argument("--mask", action="append", help="leave out x0,y0,x1,y1, a picture's white, or none")
        source.add_argument("--topic", metavar="NAME", help="picks among a bag's topics of one kind", **repeated)
    for command in (watch, ask, objects, view, forget, rebuild, export, size):
        _add_settings(command.add_argument_group("settings"))
    return parser


def add_cluster_options(command: argparse.ArgumentParser) -> None:
    cluster = command.add_argument_group("cluster")
    cluster.add_argument("--ray", metavar="ADDRESS", help="spread the videos over this Ray cluster: auto or HOST:PORT")
    cluster.add_argument("--cpus", type=int, default=2, metavar="N", help="for each video there (default: 2)")
    cluster.add_argument("--gpus", type=float, default=0, metavar="SHARE", help="for each video there (default: 0)")


def _add_settings(settings: Any) -> None:
    settings.add_argument("--vocabulary", type=Path, metavar="FILE", help="the words that objects are listed under")
    settings.add_argument("--fitted", type=Path, metavar="FILE", help="counting models from hippocam-eval fit")
    settings.add_argument("--device", default="auto", help="cpu, cuda or mps (default: a GPU if there is one)")
    for role, name in (DEFAULT_MODELS | {"reasoner": DEFAULT_REASONER}).items():
        flag = f"--{role.replace('_', '-')}"
        settings.add_argument(flag, metavar="MODEL", help=f"a hub id or a folder (default: {name})")
    settings.add_argument("--second-look", metavar="MODEL", help="a zero-shot detector, to look again for every noun")
    settings.add_argument("--depth-model", metavar="MODEL", help="a metric depth model, to help find the scale")
    settings.add_argument("--odometry", metavar="MODULE:CLASS", help="another way to locate the camera")
    settings.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible API that serves the reasoner")
    settings.add_argument("--disk-mb", type=float, metavar="N", help="what the memory should fit in")
