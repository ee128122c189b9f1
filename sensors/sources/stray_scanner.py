"""The folders that Stray Scanner records on an iPhone or iPad."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..data.pose_files import PoseFile
from .files import VideoFile
from .sidecars import Measured, read_depth


class StrayScan(Measured):
    """Any file that is given takes the place of the scan's own. A phone without LiDAR leaves `depth` empty."""

    def __init__(self, path: Path, poses: Path | None, depth: Path | None, intrinsics: Path | None) -> None:
        self._folder, lens = path, path / "camera_matrix.csv"
        depth = depth or (path / "depth" if any(path.glob("depth/*.png")) else None)
        video = VideoFile(path / "rgb.mp4")
        video.name = str(path)
        super().__init__(video, poses or path / "odometry.csv", depth, intrinsics or (lens if lens.exists() else None))

    def _read_poses(self, path: Path) -> PoseFile | None:
        file = super()._read_poses(path)
        # Its times count from when the phone was switched on, and the video keeps a clock of its own.
        return replace(file, times=None, is_in_metres=True) if file and path == self._folder / "odometry.csv" else file

    def _read_depth(self, file: Path) -> np.ndarray:
        """ARKit fills in a depth for every pixel, and gives its guesses a confidence of 0."""
        depth, marks = read_depth(file), self._folder / "confidence" / file.name
        confidence = read_depth(marks) if file.parent.parent == self._folder and marks.exists() else None
        return depth * (confidence > 0) if confidence is not None and confidence.shape == depth.shape else depth
