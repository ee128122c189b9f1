"""Files of poses, depth and intrinsics that go with a video or a folder of frames."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import av.error
import numpy as np
from PIL import Image

from ..cache import digest
from ..data.frames import Frame, Source
from ..data.measurements import Measurements
from ..data.pose_files import PoseFile, pose_of, read_poses
from ..data.tables import read_numbers, read_table
from ..data.text_files import read_text
from ..data.trajectory import SAME_MOMENT_S
from ..errors import HippocamError
from .clocks import SPARE_FRAMES, Timeline
from .decoding import open_container
from .distortions import LINE_WIDTHS
from .files import FrameFolder, natural_order
from .fingerprints import fingerprint_of
from .measured import MeasuredSource
from .nerfstudio_file import poses_of, read_views

LENS = ("fx", "fy", "cx", "cy")


class Measured(MeasuredSource):
    """A source whose frames carry the measurements in these files."""

    def __init__(self, source: Source, poses: Path | None, depth: Path | None, intrinsics: Path | None) -> None:
        self.name, self.duration_s, self.started_at = source.name, source.duration_s, source.started_at
        files = [fingerprint_of(file) for file in (poses, depth, intrinsics) if file]
        self.fingerprint = source.fingerprint and digest(source.fingerprint, files)
        self._source, self._depth = source, depth
        self._timeline = Timeline(source.duration_s, self._list_frames)
        self._intrinsics = intrinsics and read_intrinsics(intrinsics)
        written = poses and self._read_poses(poses)
        if source.fingerprint:
            next(self._unchecked())
            self._check(self._timeline, written, depth and str(depth))

    def _unchecked(self) -> Iterator[Frame]:
        depths = self._depths()
        depth_s, depth = next(depths, (np.inf, None))
        size = None
        for frame in self._source:
            size = size or (frame.rgb.shape[1], frame.rgb.shape[0])
            while depth_s < frame.time_s - SAME_MOMENT_S:
                depth_s, depth = next(depths, (np.inf, None))
            now = depth if depth_s < frame.time_s + SAME_MOMENT_S else None
            self.started_at = self.started_at or self._source.started_at
            yield replace(frame, measurements=Measurements.checked(size, now, None, self._intrinsics))
        self.damage = self._source.damage

    def _read_poses(self, path: Path) -> PoseFile | None:
        if path.suffix.lower() == ".json":
            views = read_views(path)
            numbers = np.array([_number(Path(view["file_path"])) for view in views], float)
            return (file := poses_of(path, views)) and replace(file, frames=numbers)
        if not path.is_dir():
            return read_poses(path)
        files = self._of_frames(path, [one for one in _files(path, ".txt", "pose") if "intrinsic" not in one.name])
        poses = [pose_of(read_numbers(file), str(file)) for file in files]
        return PoseFile(str(path), np.array(poses), frames=np.array(list(map(_number, files)), float))

    def _depths(self) -> Iterator[tuple[float, np.ndarray]]:
        """Millimetres, from a 16-bit video or a folder with a 16-bit PNG for each frame."""
        if self._depth and self._depth.is_dir():
            yield from ((time_s, self._read_depth(file)) for file, time_s in self._depth_files.items())
        elif self._depth:
            yield from _depth_video(self._depth)

    def _read_depth(self, file: Path) -> np.ndarray:
        return read_depth(file)

    @cached_property
    def _depth_files(self) -> dict[Path, float]:
        assert self._depth
        return self._of_frames(self._depth, _files(self._depth, ".png", "depth"))

    def _list_frames(self) -> list[tuple[float | None, float]]:
        """A video's frames are numbered from 0."""
        if isinstance(source := self._source, FrameFolder):
            return [(_number(file), index / source.fps) for index, file in enumerate(source.files)]
        return [(float(index), frame.time_s) for index, frame in enumerate(source)]

    def _of_frames(self, folder: Path, files: list[Path]) -> dict[Path, float]:
        """Each file with the time of the frame that bears its number."""
        if not files:
            raise HippocamError(f"{folder} holds nothing to read")
        times_s = self._timeline.times_of(list(map(_number, files)))
        # Files that are numbered from 1 overshoot too, and would each go with the wrong frame.
        spare = SPARE_FRAMES if times_s[0] == 0 else 0
        if len(strays := np.flatnonzero(np.isnan(times_s[: len(files) - spare]))):
            raise HippocamError(f"{folder}: {files[strays[0]].name} bears the number of no frame")
        return {file: float(time_s) for file, time_s in zip(files, times_s) if np.isfinite(time_s)}


def read_intrinsics(path: Path) -> Any:
    """JSON with fx, fy, cx and cy, at the top or under "intrinsics"; those four numbers; or the camera matrix."""
    if path.suffix.lower() != ".json":
        table = read_table(path)
        headings = ([name.casefold() for name in heading] for heading in table.headings)
        names = next((names for names in headings if set(names) >= set(LENS)), None)
        numbers = table.numbers(map(names.index, LENS))[0] if names else table.numbers(range(table.width))
        is_line = numbers.size == 4 or (len(numbers) == 1 and numbers.size in LINE_WIDTHS)
        return numbers.ravel()[:4] if is_line else numbers
    try:
        fields = json.loads(read_text(path))
        return [fields.get("intrinsics", fields)[key] for key in LENS]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise HippocamError(f"{path}: not JSON with fx, fy, cx and cy") from None


def read_depth(path: Path) -> np.ndarray:
    try:
        with Image.open(path) as image:
            return np.array(image)
    except OSError as error:
        raise HippocamError(f"can't read the depth image {path}: {error}") from error


def _depth_video(path: Path) -> Iterator[tuple[float, np.ndarray]]:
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


def _number(file: Path) -> float | None:
    return next((part for part in reversed(natural_order(file)) if isinstance(part, float)), None)
