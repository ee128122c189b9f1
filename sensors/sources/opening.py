"""Turns what a user names into a source of frames."""

import math
from collections.abc import Sequence
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

from ..data.captions import read_captions
from ..data.frames import Source
from ..data.mounting import Mounting
from ..errors import HippocamError, without_secrets
from .files import IMAGE_SUFFIXES, FrameFolder, VideoFile
from .live import LiveSource, is_live

Pathish = str | Path
BAG_SUFFIXES = {".bag", ".mcap", ".db3"}


def open_source(
    name: Pathish,
    fps: float | None = None,
    *,
    poses: Pathish | None = None,
    depth: Pathish | None = None,
    intrinsics: Pathish | None = None,
    subtitles: Pathish | None = None,
    topics: Sequence[str] = (),
    started_at: datetime | None = None,
    world: str | None = None,
    rotate: int | None = None,
    crop: str | Sequence[int] | None = None,
    mask: object = None,
) -> Source:
    """Check that it can be watched. `fps` is the rate of a folder of frames, 1 by default."""
    if fps is not None and not 0 < fps < math.inf:
        raise HippocamError(f"the frame rate must be above 0, not {fps}")
    files = [_existing(file) if file else None for file in (poses, depth, intrinsics)]
    captions = read_captions(_existing(subtitles)) if subtitles else ()
    if isinstance(name, str) and is_live(name) and not Path(name).is_file() and not Path(name).is_dir():
        if files[0] or files[1]:
            raise HippocamError("files of poses and depth go with a recording; give a live camera's to observe()")
        source = _measured(LiveSource(name), files)
    else:
        source = _recording(_existing(name), fps or 1.0, files, topics)
        source.path = _existing(name).resolve()
    source.captions, source.world, source.started_at = captions, world, started_at or source.started_at
    source.mount(Mounting.checked(rotate, crop, mask))
    return source


def _recording(path: Path, fps: float, files: list[Path | None], topics: Sequence[str]) -> Source:
    poses, depth, intrinsics = files
    if path.suffix.lower() in BAG_SUFFIXES or (path / "metadata.yaml").exists():
        if any(files):
            raise HippocamError(f"{path}: a bag brings its own poses, depth and intrinsics")
        if not find_spec("rosbags"):
            raise HippocamError('reading a bag needs the ros extra; in a checkout, run: pip install ".[ros]"')
        from .bags import Bag

        return Bag(path, topics)
    if (path / "rgb.txt").exists() and not depth:
        from .tum import TumFolder

        return TumFolder(path, poses, intrinsics)
    if not path.is_dir() and path.suffix.lower() not in IMAGE_SUFFIXES:
        return _measured(VideoFile(path), files)
    # An RGB-D recording may keep all its files in one folder.
    beside = [path if path.is_dir() and any(path.glob(pattern)) else None for pattern in ("*.pose.txt", "*.depth.png")]
    return _measured(FrameFolder(path, fps), [poses or beside[0], depth or beside[1], intrinsics])


def _measured(source: Source, files: list[Path | None]) -> Source:
    if not any(files):
        return source
    from .sidecars import Measured

    return Measured(source, *files)


def _existing(name: Pathish) -> Path:
    path = Path(name).expanduser()
    if not path.exists():
        raise HippocamError(f"{without_secrets(str(name))}: no such file or folder")
    return path
