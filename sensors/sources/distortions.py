"""A lens's distortion, as files of intrinsics and ROS's CameraInfo give it."""

import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..data.lenses import Distortion
from ..data.tables import read_table
from ..data.text_files import read_text
from ..errors import HippocamError

log = logging.getLogger(__name__)

LISTS = ("distortion", "distortion_coefficients", "distortion_coeffs", "coeffs", "D", "d")
MODELS = ("distortion_model", "camera_model", "model")
# fx fy cx cy, and as many coefficients as OpenCV gives.
LINE_WIDTHS = (8, 9, 12)
RECTIFIED = re.compile(r"(?<![a-z])(rect|rectified|undistorted)(?![a-z])", re.IGNORECASE)
NO_DISTORTION = Distortion.checked([])


def read_distortion(path: Path) -> Distortion | None:
    """None if the file, whose intrinsics have been read, says nothing of it."""
    try:
        if path.suffix.lower() == ".json":
            fields = json.loads(read_text(path))
            return distortion_in({**fields, **fields.get("intrinsics", {})})
        table = read_table(path)
        if table.headings or table.width not in LINE_WIDTHS or len(rows := table.numbers(range(table.width))) > 1:
            return None
        return Distortion.checked(rows[0, 4:])
    except HippocamError as error:
        raise HippocamError(f"{path}: {error}") from None


def distortion_in(fields: Mapping[str, Any]) -> Distortion | None:
    """A list of coefficients, or each under its own name."""
    model = str(next((fields[key] for key in MODELS if fields.get(key)), "plumb_bob"))
    if (listed := next((fields[key] for key in LISTS if key in fields), None)) is not None:
        return Distortion.checked(listed, model)
    if "k1" not in fields:
        return None
    is_fisheye = fields.get("is_fisheye") or "fisheye" in model.casefold() or model == "equidistant"
    names = ("k1", "k2", "k3", "k4") if is_fisheye else ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
    return Distortion.checked([fields.get(name, 0) for name in names], "fisheye" if is_fisheye else "plumb_bob")


def distortion_of(camera_info: Any | None, topic: str) -> Distortion | None:
    """A rectified topic shares its CameraInfo with the raw one, though it has had the distortion undone."""
    if camera_info is None or not camera_info.distortion_model:
        return None
    if RECTIFIED.search(topic):
        return NO_DISTORTION
    try:
        return Distortion.checked(
            camera_info.d if hasattr(camera_info, "d") else camera_info.D, camera_info.distortion_model
        )
    except HippocamError as error:
        log.warning("%s: the CameraInfo's distortion is set aside: %s.", topic, error)
        return None
