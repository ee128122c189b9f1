"""A bag's depth images, as its colour camera would have measured them."""

from typing import Any

import numpy as np

from ..data.measurements import DEEPEST_M, NO_READING_MM
from ..data.registration import registered, resized_lens
from ..errors import HippocamError
from ..ros import depth_of, intrinsics_of, stamp_s
from .bag_topics import REGISTERED
from .pose_check import SetAsideError
from .transforms import Transforms

# Two camera matrices within this share of the image's width are those of one lens.
SAME_LENS = 0.005


class BagDepth:
    """`first` and `colour` are each topic's first image, and the infos their own CameraInfo, if they have one."""

    def __init__(
        self, topic: str, first: Any, info: Any | None, colour: Any, colour_info: Any | None, transforms: Transforms
    ) -> None:
        self.topic = topic
        self._info, self._colour_info = info, colour_info
        self._colour_from_depth: np.ndarray | None = None
        frame, colour_frame = (one.header.frame_id.lstrip("/") for one in (first, colour))
        is_apart = bool(frame and colour_frame and frame != colour_frame)
        lens, colour_lens = (lens_of(one, (1, 1)) for one in (info, colour_info))
        if lens is None or colour_lens is None:
            if not REGISTERED.search(topic) and (is_apart or lens is not None):
                whose = "its" if lens is None else "the colour's"
                raise SetAsideError(
                    f"it is from a camera of its own, and can't be registered without {whose} CameraInfo"
                )
            return
        is_one_lens = np.abs(lens - colour_lens).max() < SAME_LENS
        is_apart &= not REGISTERED.search(topic)
        placing = transforms.between(colour_frame, frame, stamp_s(first)) if is_apart else np.eye(4)
        if placing is None and not is_one_lens:
            raise SetAsideError(f"it has a lens of its own, and TF doesn't lead from {frame} to {colour_frame}")
        if placing is not None and not (is_one_lens and np.allclose(placing, np.eye(4))):
            self._colour_from_depth = placing

    def read(self, message: Any, size: tuple[int, int]) -> np.ndarray:
        """Metres, over a colour frame of this width and height."""
        depth = depth_of(message)
        if depth.ndim != 2:
            raise HippocamError("depth must have one channel")
        known = depth[np.isfinite(depth) & (depth > 0)]
        # Some drivers publish their millimetres as floats.
        if depth.dtype.kind != "f" or (len(known) and np.median(known) > DEEPEST_M):
            depth = np.where(depth == NO_READING_MM, 0, depth) / np.float32(1000)
        if self._colour_from_depth is None:
            return depth
        lens, colour_lens = lens_of(self._info, (depth.shape[1], depth.shape[0])), lens_of(self._colour_info, size)
        assert lens is not None and colour_lens is not None
        return registered(depth, lens, self._colour_from_depth, colour_lens, size)


def lens_of(info: Any | None, size: tuple[int, int]) -> np.ndarray | None:
    """The camera matrix for an image of this width and height, which may have been scaled since the calibration."""
    if info is None or (lens := intrinsics_of(info)) is None:
        return None
    return resized_lens(lens, (info.width, info.height), size) if info.width and info.height else lens
