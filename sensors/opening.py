"""Turns what a user names into a source of frames."""

import math
from pathlib import Path

from .errors import HippocamError
from .sources import FrameFolder, Source, VideoFile

Pathish = str | Path


def open_source(
    path: Pathish,
    fps: float | None = None,
    *,
    poses: Pathish | None = None,
    depth: Pathish | None = None,
    intrinsics: Pathish | None = None,
) -> Source:
    """Check that `path` can be watched. `fps` is the rate of a folder of frames, 1 by default."""
    if fps is not None and not 0 < fps < math.inf:
        raise HippocamError(f"the frame rate must be above 0, not {fps}")
    path = _existing(path)
    source = FrameFolder(path, fps or 1.0) if path.is_dir() else VideoFile(path)
    if not (poses or depth or intrinsics):
        return source
    from .sidecars import Measured

    return Measured(source, *(_existing(file) if file else None for file in (poses, depth, intrinsics)))


def _existing(name: Pathish) -> Path:
    path = Path(name).expanduser()
    if not path.exists():
        raise HippocamError(f"{path}: no such file or folder")
    return path
