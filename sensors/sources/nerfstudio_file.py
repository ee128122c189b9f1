"""nerfstudio's transforms.json."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np

from ..data.conventions import OPENGL_FROM_OPTICAL
from ..data.pose_files import PoseFile, pose_of
from ..data.text_files import read_text
from ..errors import HippocamError
from .files import natural_order

log = logging.getLogger(__name__)

# The keys that nerfstudio's and Instant NGP's converters write for a reconstruction from photos alone.
UNSCALED = {"colmap_im_id", "applied_transform", "sharpness"}


def read_views(file: Path) -> list[dict[str, Any]]:
    """Each frame's fields over those that all share, in the natural order of the photos."""
    try:
        shared = json.loads(read_text(file))
        views = [shared | view for view in shared.pop("frames")]
        for view in views:
            view["transform_matrix"] = np.array(view["transform_matrix"], float)
            view |= {key: view[key].replace("\\", "/") for key in {"file_path", "depth_file_path"} & view.keys()}
        return sorted(views, key=lambda view: (Path(view["file_path"]).parent, natural_order(Path(view["file_path"]))))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise HippocamError(f"{file}: not JSON with frames that each have a file_path and a transform_matrix") from None


def poses_of(file: Path, views: list[dict[str, Any]]) -> PoseFile | None:
    """One for each view, or None if they have no true scale."""
    if any(UNSCALED & view.keys() for view in views):
        log.warning("%s: the poses and any depth are set aside: made from photos alone, they have no scale.", file)
        return None
    poses = [pose_of(view["transform_matrix"], f"{file}, {view['file_path']}") for view in views]
    return PoseFile(str(file), np.reshape(poses, (-1, 4, 4)) @ OPENGL_FROM_OPTICAL)
