"""RGB-D folders in the layout of the TUM benchmark."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np

from ..data.frames import Frame
from ..data.measurements import Measurements
from ..data.pose_files import read_poses
from ..data.text_files import read_text
from ..data.trajectory import SAME_MOMENT_S
from ..errors import HippocamError
from .clocks import Timeline
from .files import check_first, read_image
from .fingerprints import fingerprint_of
from .measured import MeasuredSource
from .sidecars import read_depth, read_intrinsics

DEPTH_STEPS_A_METRE = 5000
REAL_CLOCK_S = 1e9


class TumFolder(MeasuredSource):
    """rgb.txt, and if they are there depth.txt and groundtruth.txt. `poses` takes the place of the last."""

    def __init__(self, path: Path, poses: Path | None, intrinsics: Path | None) -> None:
        self.name, self.fingerprint = str(path), fingerprint_of(path, poses, intrinsics)
        self._colour = _listing(path / "rgb.txt")
        self._depth = _listing(path / "depth.txt") if (path / "depth.txt").exists() else []
        poses = poses or path / "groundtruth.txt"
        written = read_poses(poses) if poses.exists() else None
        self._intrinsics = intrinsics and read_intrinsics(intrinsics)
        start_s = self._colour[0][0]
        self.duration_s = self._colour[-1][0] - start_s
        self.started_at = datetime.fromtimestamp(start_s).astimezone() if start_s > REAL_CLOCK_S else None
        check_first(path, self._unchecked(), "none of the images in rgb.txt can be read")
        frames = [(float(index), time_s - start_s) for index, (time_s, _) in enumerate(self._colour)]
        depth = str(path / "depth.txt") if self._depth else None
        self._check(Timeline(self.duration_s, lambda: [*frames], start_s), written, depth, DEPTH_STEPS_A_METRE)

    def _unchecked(self) -> Iterator[Frame]:
        depth_times_s = np.array([time_s for time_s, _ in self._depth])
        for time_s, file in self._colour:
            if (rgb := read_image(file)) is None:
                self.damage = f"some images can't be read, such as {file.name}"
                continue
            at = int(np.searchsorted(depth_times_s, time_s - SAME_MOMENT_S))
            has_depth = at < len(self._depth) and depth_times_s[at] < time_s + SAME_MOMENT_S
            depth_m = read_depth(self._depth[at][1]) / DEPTH_STEPS_A_METRE if has_depth else None
            measurements = Measurements.checked((rgb.shape[1], rgb.shape[0]), depth_m, None, self._intrinsics)
            yield Frame(time_s - self._colour[0][0], lambda rgb=rgb: rgb, measurements)


def _listing(path: Path) -> list[tuple[float, Path]]:
    lines = (line.split(maxsplit=1) for line in read_text(path).splitlines() if line.strip()[:1] not in ("", "#"))
    try:
        files = {float(time_s): path.parent / name.strip() for time_s, name in lines}
    except ValueError:
        files = {}
    if not files:
        raise HippocamError(f"{path}: each line must be a time and a file's name")
    return sorted(files.items())
