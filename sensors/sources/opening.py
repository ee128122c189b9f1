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
from .distortions import read_distortion
from .files import IMAGE_SUFFIXES, FrameFolder, VideoFile
from .folders import Playlist, open_folder, parts_of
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
    mounting = Mounting.checked(rotate, crop, mask)
    files = [_existing(file) if file else None for file in (poses, depth, intrinsics)]
    captions = read_captions(_existing(subtitles)) if subtitles else ()
    if isinstance(name, str) and is_live(name) and not Path(name).is_file() and not Path(name).is_dir():
        if files[0] or files[1]:
            raise HippocamError("files of poses and depth go with a recording; give a live camera's to observe()")
        source = _measured(LiveSource(name), files)
    else:
        source = _recording(_existing(name), fps or 1.0, files, topics, subtitles, started_at)
        source.path = source.path or _existing(name).resolve()
    for part in parts_of(source):
        part.captions, part.world, part.started_at = captions, world, started_at or part.started_at
        part.distortion = read_distortion(files[2]) if files[2] else part.distortion
    source.mount(mounting)
    return source


def _recording(
    path: Path,
    fps: float,
    files: list[Path | None],
    topics: Sequence[str],
    subtitles: Pathish | None,
    started_at: datetime | None,
) -> Source:
    poses, depth, intrinsics = files
    if path.suffix.lower() in BAG_SUFFIXES or (path / "metadata.yaml").exists():
        if any(files):
            raise HippocamError(f"{path}: a bag brings its own poses, depth and intrinsics")
        if not find_spec("rosbags"):
            raise HippocamError('reading a bag needs the ros extra; in a checkout, run: pip install ".[ros]"')
        from .bags import Bag

        return Bag(path, topics)
    if (path / "rgb.mp4").exists() and (path / "odometry.csv").exists():
        from .stray_scanner import StrayScan

        return StrayScan(path, poses, depth, intrinsics)
    if ((path / "transforms.json").exists() or path.suffix.lower() == ".json") and not poses and not depth:
        from .nerfstudio import NerfstudioFolder

        return NerfstudioFolder(path, fps, intrinsics)
    if (path / "rgb.txt").exists() and not depth:
        from .tum import TumFolder

        return TumFolder(path, poses, intrinsics)
    if not path.is_dir():
        return _measured(FrameFolder(path, fps) if path.suffix.lower() in IMAGE_SUFFIXES else VideoFile(path), files)
    # An RGB-D recording may keep all its files in one folder.
    own_poses, own_depth = (list(path.glob(pattern)) for pattern in ("*.pose.txt", "*.depth.png"))
    poses, depth = poses or (path if own_poses else None), depth or (path if own_depth else None)
    given = [Path(file).expanduser() for file in (poses, depth, intrinsics, subtitles) if file]
    source = open_folder(path, fps, [*given, *own_poses, *own_depth], bool(poses or depth or subtitles or started_at))
    if isinstance(source, Playlist):
        source.parts = [_measured(part, [None, None, intrinsics]) for part in source.parts]
        return source
    return _measured(source, [poses, depth, intrinsics])


def _measured(source: Source, files: list[Path | None]) -> Source:
    if not any(files):
        return source
    from .sidecars import Measured

    measured = Measured(source, *files)
    measured.path = source.path
    return measured


def _existing(name: Pathish) -> Path:
    path = Path(name).expanduser()
    if not path.exists():
        raise HippocamError(f"{without_secrets(str(name))}: no such file or folder")
    return path
