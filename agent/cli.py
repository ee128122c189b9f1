"""The `hippocam` command's arguments, and how it ends."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from ..sensors.errors import HippocamError
from .settings import DEFAULT_MODELS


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
    parser = argparse.ArgumentParser(prog="hippocam", description="Watch video, and count each object in it once.")
    parser.add_argument("--version", action="version", version=version("hippocam"))
    commands = parser.add_subparsers(dest="command", required=True)

    watch = commands.add_parser("watch", help="add videos or folders of frames to a memory")
    watch.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help="watched in the order given")
    watch.add_argument("--memory", required=True, type=Path, metavar="DIR", help="started if it doesn't exist")

    ask = commands.add_parser("ask", help="ask a memory, or a video, how many of something it shows")
    ask.add_argument("target", type=Path, metavar="DIR_OR_VIDEO", help="a video is watched once, and its memory reused")
    ask.add_argument("questions", nargs="+", metavar="QUESTION", help='in quotes: "How many chairs are there?"')
    ask.add_argument("--at", type=float, metavar="SECONDS", help="count only what had been seen by then")
    ask.add_argument("--json", action="store_true", help="print one JSON object a line")

    objects = commands.add_parser("objects", help="list the objects in a memory")
    objects.add_argument("memory", type=Path, metavar="DIR")
    form = objects.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print a JSON list")
    form.add_argument("--csv", action="store_true", help="print CSV")

    for command in (watch, ask):
        command.add_argument("--fps", type=float, metavar="N", help="the rate of a folder of frames (default: 1)")
    for command in (watch, ask, objects):
        settings = command.add_argument_group("settings")
        settings.add_argument("--vocabulary", type=Path, metavar="FILE", help="the words that objects are listed under")
        settings.add_argument("--device", default="auto", help="cpu, cuda or mps (default: a GPU if there is one)")
        for role, name in DEFAULT_MODELS.items():
            flag = f"--{role.replace('_', '-')}"
            settings.add_argument(flag, metavar="MODEL", help=f"a hub id or a folder (default: {name})")
    return parser
