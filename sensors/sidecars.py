"""Files of poses, depth and intrinsics that go with a video or a folder of frames."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import av.error
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from .errors import HippocamError
from .readings import Readings, checked_pose
from .sources import Frame, FrameFolder, Source, natural_order
from .text_files import read_text

# Poses further apart than this aren't interpolated, and a depth image must be this near its frame.
LONGEST_GAP_S = 0.5
SAME_MOMENT_S = 0.021


class Measured:
    """A source whose frames carry the readings in these files."""

    def __init__(self, source: Source, poses: Path | None, depth: Path | None, intrinsics: Path | None) -> None:
        self.name, self.duration_s = source.name, source.duration_s
        self.damage: str | None = None
        self._source = source
        self._trajectory = poses and Trajectory.read(poses, source)
        self._intrinsics = intrinsics and read_intrinsics(intrinsics)
        self._depth = depth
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
            yield replace(frame, readings=Readings.checked(size, now, pose, self._intrinsics))
        self.damage = self._source.damage


class Trajectory:
    """Poses at times."""

    def __init__(self, times_s: np.ndarray, poses: np.ndarray) -> None:
        self._times_s, self._poses = times_s, poses

    @classmethod
    def read(cls, path: Path, source: Source) -> "Trajectory":
        """A file in TUM's format, or a folder with a 4x4 matrix for each frame."""
        if path.is_dir():
            files = [file for file in _files(path, ".txt", "pose") if "intrinsic" not in file.name]
            times_s, poses = _frame_times(path, files, source), [read_numbers(file) for file in files]
            # Trackers write infinities where they were lost.
            known = [index for index, pose in enumerate(poses) if np.isfinite(pose).all()]
            return cls(times_s[known], np.array([checked_pose(poses[index]) for index in known]))
        rows = read_numbers(path)
        if rows.shape[1] != 8 or not (np.abs(np.linalg.norm(rows[:, 4:], axis=1) - 1) < 0.02).all():
            raise HippocamError(f"{path}: each line must be: time x y z qx qy qz qw, with a unit quaternion")
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        poses = np.tile(np.eye(4), (len(rows), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]
        if source.duration_s and rows[0, 0] > source.duration_s:
            raise HippocamError(
                f"{path}: its times start at {rows[0, 0]:.0f} s, after the video's end; count them from its first frame"
            )
        return cls(rows[:, 0], poses)

    def at(self, time_s: float) -> np.ndarray | None:
        if not len(self._times_s):
            return None
        after = int(np.searchsorted(self._times_s, time_s))
        pair = [max(after - 1, 0), min(after, len(self._times_s) - 1)]
        (start_s, end_s), (first, second) = self._times_s[pair], self._poses[pair]
        if not 0 < end_s - start_s <= LONGEST_GAP_S:
            gap_s, pose = min((abs(time_s - start_s), first), (abs(end_s - time_s), second), key=lambda one: one[0])
            return pose if gap_s < SAME_MOMENT_S else None
        share = (time_s - start_s) / (end_s - start_s)
        pose = first + share * (second - first)
        turn = Rotation.from_matrix(first[:3, :3].T @ second[:3, :3]).as_rotvec()
        pose[:3, :3] = first[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
        return pose


def read_numbers(path: Path) -> np.ndarray:
    """A table parted by spaces, commas or semicolons, under any comments and heading."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        line = line.partition("#")[0].replace('"', "")
        # Where semicolons part the numbers, a comma is a decimal point.
        if cells := re.findall(r"[^\s,;]+", line.replace(",", ".") if ";" in line else line):
            try:
                rows.append([float(cell) for cell in cells])
            except ValueError:
                if rows:
                    raise HippocamError(f"{path}, line {number}: not a row of numbers") from None
            if rows and len(rows[-1]) != len(rows[0]):
                raise HippocamError(f"{path}, line {number}: {len(rows[-1])} numbers, after lines of {len(rows[0])}")
    if not rows:
        raise HippocamError(f"{path} holds no numbers")
    return np.array(rows)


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
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            for picture in container.decode(video=0):
                if not picture.format.name.startswith("gray16"):
                    raise HippocamError(f"{path}: depth must be 16-bit grey, and this is {picture.format.name}")
                yield picture.time, picture.to_ndarray()
    except (av.error.FFmpegError, IndexError) as error:
        raise HippocamError(f"{path}: not a depth video or a folder") from error


def _files(folder: Path, suffix: str, word: str) -> list[Path]:
    """Where several kinds of file share a folder, those named for this kind."""
    files = sorted((file for file in folder.glob(f"*{suffix}") if not file.name.startswith(".")), key=natural_order)
    return [file for file in files if word in file.name.casefold()] or files


def _frame_times(folder: Path, files: list[Path], source: Source) -> np.ndarray:
    """Files go with the frames that bear their numbers. A video's frames are numbered from 0."""
    if isinstance(source, FrameFolder):
        time_of = {_number(file): index / source.fps for index, file in enumerate(source.files)}
    else:
        time_of = {float(index): frame.time_s for index, frame in enumerate(source)}
    if not files or (stray := next((file for file in files if _number(file) not in time_of), None)):
        cause = f"{stray.name} bears the number of no frame" if files and stray else "it holds nothing to read"
        raise HippocamError(f"{folder}: {cause}")
    return np.array([time_of[_number(file)] for file in files])


def _number(file: Path) -> float | None:
    return next((part for part in reversed(natural_order(file)) if isinstance(part, float)), None)
