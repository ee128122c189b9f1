"""The ffmpeg program, which encodes and joins the benchmark's videos."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...sensors.errors import HippocamError


def ffmpeg(*arguments: object) -> None:
    with _running(*arguments):
        pass


def join(files: list[Path], target: Path, stills: bool = False) -> None:
    """Concatenate videos without re-encoding, or stills at one frame a second."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        quoted = (str(file.resolve()).replace("'", r"'\''") for file in files)
        playlist = Path(scratch, "playlist.txt")
        playlist.write_text("".join(f"file '{path}'\n" for path in quoted), encoding="utf-8")
        codec = "-c:v libx264 -preset ultrafast -crf 18 -pix_fmt yuv420p" if stills else "-c copy"
        ffmpeg(*["-r", 1] * stills, "-f", "concat", "-safe", 0, "-i", playlist, *codec.split(), target)


@contextmanager
def encoder(
    path: Path, pixels: str, size: tuple[int, int], fps: int, codec: str
) -> Iterator[Callable[[np.ndarray], object]]:
    """Gives a function that takes each frame."""
    source = f"-f rawvideo -pix_fmt {pixels} -s {size[0]}x{size[1]} -r {fps} -i - {codec}"
    with _running(*source.split(), path) as write:
        yield lambda frame: write(frame.tobytes())


@contextmanager
def _running(*arguments: object) -> Iterator[Callable[[bytes], object]]:
    if not shutil.which("ffmpeg"):
        raise HippocamError("this needs the ffmpeg program on PATH")
    texts = [str(value.resolve() if isinstance(value, Path) else value) for value in arguments]
    with subprocess.Popen(["ffmpeg", "-v", "error", "-y", *texts], stdin=subprocess.PIPE) as process:
        assert process.stdin
        yield process.stdin.write
    if process.returncode:
        raise HippocamError(f"ffmpeg could not write {arguments[-1]}")
