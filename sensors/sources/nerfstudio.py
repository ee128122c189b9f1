"""Photos with the cameras of nerfstudio's transforms.json."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..data.frames import Frame
from ..data.measurements import Measurements
from ..data.registration import resized_lens
from ..errors import HippocamError
from .clocks import Timeline
from .distortions import distortion_in
from .files import check_first, read_image
from .fingerprints import fingerprint_of
from .measured import MeasuredSource
from .nerfstudio_file import poses_of, read_views
from .sidecars import read_depth, read_intrinsics


class NerfstudioFolder(MeasuredSource):
    """`path` is the file, or its folder. The photos are watched in natural order, `fps` to a second."""

    def __init__(self, path: Path, fps: float, intrinsics: Path | None) -> None:
        file = path / "transforms.json" if path.is_dir() else path
        self.name, self.fingerprint = str(path), fingerprint_of(file, fps, intrinsics)
        self._file, self._fps, self._views = file, fps, read_views(file)
        self._intrinsics = intrinsics and read_intrinsics(intrinsics)
        self.distortion = distortion_in(self._views[0]) if self._views else None
        self.duration_s = len(self._views) / fps
        poses = poses_of(file, self._views)
        # Depth that comes with unscaled poses was made from them.
        self._has_depth = poses is not None and any("depth_file_path" in view for view in self._views)
        check_first(path, self._unchecked(), f"none of the images in {file.name} can be read")
        frames = [(None, index / fps) for index in range(len(self._views))]
        self._check(Timeline(self.duration_s, lambda: [*frames]), poses, str(file) if self._has_depth else None)

    def _unchecked(self) -> Iterator[Frame]:
        for index, view in enumerate(self._views):
            file = self._file.parent / view["file_path"]
            # The original NeRF's scenes leave out the suffix.
            if (rgb := read_image(file if file.suffix else file.with_suffix(".png"))) is None:
                self.damage = f"some images can't be read, such as {file.name}"
                continue
            size, depth = (rgb.shape[1], rgb.shape[0]), self._has_depth and view.get("depth_file_path")
            # Millimetres, in 16 or 32 bits.
            depth_m = read_depth(self._file.parent / depth) / 1000 if depth else None
            lens = self._lens(view, size) if self._intrinsics is None else self._intrinsics
            yield Frame(index / self._fps, lambda rgb=rgb: rgb, Measurements.checked(size, depth_m, None, lens))

    def _lens(self, view: dict[str, Any], size: tuple[int, int]) -> np.ndarray | None:
        try:
            width, height = float(view.get("w", size[0])), float(view.get("h", size[1]))
            if "fl_x" not in view and "camera_angle_x" not in view:
                return None
            fx = float(view.get("fl_x") or width / 2 / math.tan(view["camera_angle_x"] / 2))
            # It counts from a pixel's corner, and OpenCV from its centre.
            cx, cy = view.get("cx", width / 2) - 0.5, view.get("cy", height / 2) - 0.5
            lens = np.array([[fx, 0, cx], [0, view.get("fl_y", fx), cy], [0, 0, 1]], float)
            return resized_lens(lens, np.array([width, height]), size)
        except (TypeError, ValueError, KeyError, ZeroDivisionError):
            raise HippocamError(f"{self._file}: fl_x, fl_y, cx, cy, w and h must be numbers") from None
