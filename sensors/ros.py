"""ROS messages as arrays, without cv_bridge. They may come from rclpy or from rosbags."""

from bisect import bisect_left, insort
from collections import defaultdict
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from .data.trajectory import Trajectory
from .errors import HippocamError

# Each encoding's channels, and OpenCV's way from them to RGB. It names Bayer patterns from their second row.
COLOUR = {
    "rgb8": (3, None), "bgr8": (3, cv2.COLOR_BGR2RGB), "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB), "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB), "8UC1": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY), "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2), "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB), "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB), "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}  # fmt: skip
DEPTH = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
# A camera's body has x forward and z up. Its optical frame has z forward and y down.
BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
# The frames that stand still, the one that never jumps first.
WORLDS = ("odom", "map", "world")
COMPRESSED_DEPTH_HEADER = 12


def stamp_s(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def rgb_of(message: Any) -> np.ndarray:
    """From an Image or a CompressedImage."""
    if not hasattr(message, "encoding"):
        return _decoded(message, 0, cv2.IMREAD_COLOR)[..., ::-1].copy()
    if message.encoding not in COLOUR:
        raise HippocamError(f"can't read images encoded as {message.encoding}; use one of {', '.join(COLOUR)}")
    channels, conversion = COLOUR[message.encoding]
    pixels = _pixels(message, np.dtype(np.uint8), channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def depth_of(message: Any) -> np.ndarray:
    """uint16 millimetres or float metres, as `observe` takes them."""
    if not hasattr(message, "encoding") and message.format.startswith("16UC1"):
        return _decoded(message, COMPRESSED_DEPTH_HEADER * ("compressedDepth" in message.format), cv2.IMREAD_UNCHANGED)
    if (kind := DEPTH.get(getattr(message, "encoding", ""))) is None:
        raise HippocamError(f"depth must be encoded as one of {', '.join(DEPTH)}, or as compressed 16UC1")
    return _pixels(message, np.dtype((">" if message.is_bigendian else "<") + kind), 1)[..., 0].astype(kind)


def intrinsics_of(camera_info: Any) -> np.ndarray | None:
    """None from a camera that was never calibrated."""
    matrix = np.reshape(camera_info.k if hasattr(camera_info, "k") else camera_info.K, (3, 3))
    return matrix if matrix[0, 0] else None


def matrix_of(placing: Any) -> np.ndarray:
    """A Transform or a Pose as 4x4."""
    is_pose = hasattr(placing, "position")
    shift, turn = (placing.position, placing.orientation) if is_pose else (placing.translation, placing.rotation)
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix


class Transforms:
    """The tree of frames, from TF and odometry messages."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._fixed: dict[str, np.ndarray] = {}
        self._moving = defaultdict[str, list[tuple[float, Any]]](list)

    def add(self, message: Any, is_static: bool = False) -> None:
        """A TFMessage or an Odometry."""
        for one in getattr(message, "transforms", [message]):
            child, placing = (
                one.child_frame_id.lstrip("/"),
                one.transform if hasattr(one, "transform") else one.pose.pose,
            )
            self._parents[child] = one.header.frame_id.lstrip("/")
            if is_static:
                self._fixed[child] = matrix_of(placing)
            else:
                insort(self._moving[child], (stamp_s(one), placing), key=lambda pair: pair[0])

    def world_from_camera(self, frame_id: str, time_s: float) -> np.ndarray | None:
        """None if the frames don't lead from the camera to one that stands still."""
        frame, pose, has_moved = frame_id.lstrip("/"), np.eye(4), False
        if frame in self._parents and "optical" not in frame and self._is_body(frame):
            pose = BODY_FROM_OPTICAL
        for _ in range(len(self._parents)):
            if frame not in self._parents or (has_moved and frame.rpartition("/")[2] in WORLDS):
                break
            if (step := self._fixed.get(frame)) is None and (step := self._at(frame, time_s)) is None:
                return None
            has_moved |= frame not in self._fixed
            frame, pose = self._parents[frame], step @ pose
        return pose if has_moved else None

    @staticmethod
    def _is_body(frame: str) -> bool:
        return frame.endswith(("_link", "_footprint"))

    def _at(self, frame: str, time_s: float) -> np.ndarray | None:
        after = bisect_left(self._moving[frame], time_s, key=lambda pair: pair[0])
        times_s, placings = zip(*self._moving[frame][max(after - 1, 0) : after + 1])
        return Trajectory(np.array(times_s), np.array(list(map(matrix_of, placings)))).at(time_s)


def _pixels(message: Any, kind: np.dtype, channels: int) -> np.ndarray:
    """Rows may be padded."""
    data, row = np.frombuffer(message.data, np.uint8), message.width * channels * kind.itemsize
    if message.step < row or len(data) < message.height * message.step:
        raise HippocamError(f"an image of {message.width}x{message.height} {message.encoding} has too few bytes")
    rows = data[: message.height * message.step].reshape(message.height, message.step)[:, :row]
    return np.ascontiguousarray(rows).view(kind).reshape(message.height, message.width, channels)


def _decoded(message: Any, header: int, flags: int) -> np.ndarray:
    data = np.frombuffer(message.data, np.uint8)[header:]
    if not len(data) or (image := cv2.imdecode(data, flags)) is None:
        raise HippocamError(f"can't decode a compressed image of the format {message.format!r}")
    return image
