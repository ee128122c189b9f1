"""Files of poses, depth and intrinsics that go with a video or a folder of frames."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import av.error
import numpy as np
from PIL import Image

from ..cache import digest
from ..data.frames import Frame, Source
from ..data.measurements import Measurements, checked_pose
from ..data.text_files import read_numbers, read_text
from ..data.trajectory import SAME_MOMENT_S, Trajectory
from ..errors import HippocamError
from .decoding import open_container
from .files import FrameFolder, natural_order
from .fingerprints import fingerprint_of


class Measured(Source):
    """A source whose frames carry the measurements in these files."""

    def __init__(self, source: Source, poses: Path | None, depth: Path | None, intrinsics: Path | None) -> None:
        self.name, self.duration_s, self.started_at = source.name, source.duration_s, source.started_at
        files = [fingerprint_of(file) for file in (poses, depth, intrinsics) if file]
        self.fingerprint = source.fingerprint and digest(source.fingerprint, files)
        self._source = source
        self._trajectory = poses and _trajectory(poses, source)
        self._intrinsics = intrinsics and read_intrinsics(intrinsics)
        self._depth = depth
        if source.fingerprint:
            next(iter(self))

    def __iter__(self) -> Iterator[Frame]:
        depths = _depths(self._depth, self._source) if self._depth else iter(())
        depth_s, depth = next(depths, (np.inf, None))
        size = None
        for frame in self._source:
            size = size or (frame.rgb.shape[1], frame.rgb.shape[0])
            while depth_s < frame.time_s - SAME_MOMENT_S:
                depth_s, depth = next(depths, (np.inf, None))
            now = depth if depth_s < frame.time_s + SAME_MOMENT_S else None
            pose = self._trajectory and self._trajectory.at(frame.time_s)
            self.started_at = self.started_at or self._source.started_at
            yield replace(frame, measurements=Measurements.checked(size, now, pose, self._intrinsics))
        self.damage = self._source.damage


def _trajectory(path: Path, source: Source) -> Trajectory:
    """A file in TUM's format, or a folder with a 4x4 matrix for each frame."""
    if path.is_dir():
        files = [file for file in _files(path, ".txt", "pose") if "intrinsic" not in file.name]
        times_s, poses = _frame_times(path, files, source), [read_numbers(file) for file in files]
        # Trackers write infinities where they were lost.
        known = [index for index, pose in enumerate(poses) if np.isfinite(pose).all()]
        return Trajectory(times_s[known], np.array([checked_pose(poses[index]) for index in known]))
    trajectory = Trajectory.from_file(path)
    if source.duration_s and (start_s := trajectory.times_s[0]) > source.duration_s:
        raise HippocamError(f"{path}: its times start at {start_s:.0f} s, after the video's end; count from its start")
    return trajectory


def read_intrinsics(path: Path) -> Any:
    """JSON with fx, fy, cx and cy, at the top or under "intrinsics"; those four numbers; or the camera matrix."""
    if path.suffix.lower() != ".json":
        numbers = read_numbers(path)
        return numbers.ravel() if numbers.size == 4 else numbers
    try:
        fields = json.loads(read_text(path))
        return [fields.get("intrinsics", fields)[key] for key in ("fx", "fy", "cx", "cy")]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise HippocamError(f"{path}: not JSON with fx, fy, cx and cy") from None


def read_depth(path: Path) -> np.ndarray:
    try:
        with Image.open(path) as image:
            return np.array(image)
    except OSError as error:
        raise HippocamError(f"can't read the depth image {path}: {error}") from error


def _depths(path: Path, source: Source) -> Iterator[tuple[float, np.ndarray]]:
    """Millimetres, from a 16-bit video or a folder with a 16-bit PNG for each frame."""
    if path.is_dir():
        files = _files(path, ".png", "depth")
        yield from zip(_frame_times(path, files, source).tolist(), map(read_depth, files))
        return
    try:
        with open_container(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            for picture in container.decode(video=0):
                if not picture.format.name.startswith("gray16"):
                    raise HippocamError(f"{path}: depth must be 16-bit grey, and this is {picture.format.name}")
                yield picture.time or 0.0, picture.to_ndarray()
    except (av.error.FFmpegError, IndexError) as error:
        raise HippocamError(f"{path}: not a depth video or a folder") from error


def _files(folder: Path, suffix: str, word: str) -> list[Path]:
    """Where several kinds of file share a folder, those named for this kind."""
    files = sorted((file for file in folder.glob(f"*{suffix}") if not file.name.startswith(".")), key=natural_order)
    return [file for file in files if word in file.name.casefold()] or files


def _frame_times(folder: Path, files: list[Path], source: Source) -> np.ndarray:
    """Files go with the frames that bear their numbers. A video's frames are numbered from 0."""
    if isinstance(source, FrameFolder):
        numbered = ((_number(file), index / source.fps) for index, file in enumerate(source.files))
    else:
        numbered = ((float(index), frame.time_s) for index, frame in enumerate(source))
    time_of: dict[float | None, float] = dict(numbered)
    if not files:
        raise HippocamError(f"{folder} holds nothing to read")
    if stray := next((file for file in files if _number(file) not in time_of), None):
        raise HippocamError(f"{folder}: {stray.name} bears the number of no frame")
    return np.array([time_of[_number(file)] for file in files])


def _number(file: Path) -> float | None:
    return next((part for part in reversed(natural_order(file)) if isinstance(part, float)), None)
