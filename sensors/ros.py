"""ROS messages as arrays, without cv_bridge. They may come from rclpy or from rosbags."""

from typing import Any

import cv2
import numpy as np

from .data.trajectory import matrices_of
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


def encoding_of(message: Any) -> str:
    """Of an Image or a CompressedImage."""
    return message.encoding if hasattr(message, "encoding") else message.format


def holds_colour(message: Any) -> bool:
    if hasattr(message, "encoding"):
        return message.encoding in COLOUR
    return not message.format.startswith(tuple(DEPTH))


def depth_of(message: Any) -> np.ndarray:
    """uint16 millimetres or float metres, as `observe` takes them."""
    if not hasattr(message, "encoding") and message.format.startswith(("16UC1", "mono16")):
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
    return matrices_of(np.array([row_of(placing)]))[0]


def row_of(placing: Any) -> tuple[float, ...]:
    """A Transform or a Pose as x y z qx qy qz qw."""
    is_pose = hasattr(placing, "position")
    shift, turn = (placing.position, placing.orientation) if is_pose else (placing.translation, placing.rotation)
    return shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w


def _pixels(message: Any, kind: np.dtype, channels: int) -> np.ndarray:
    """Rows may be padded."""
    data, row = np.frombuffer(message.data, np.uint8), message.width * channels * kind.itemsize
    if not row * message.height or message.step < row or len(data) < message.height * message.step:
        raise HippocamError(f"an image of {message.width}x{message.height} {message.encoding} has too few bytes")
    rows = data[: message.height * message.step].reshape(message.height, message.step)[:, :row]
    return np.ascontiguousarray(rows).view(kind).reshape(message.height, message.width, channels)


def _decoded(message: Any, header: int, flags: int) -> np.ndarray:
    data = np.frombuffer(message.data, np.uint8)[header:]
    if not len(data) or (image := cv2.imdecode(data, flags)) is None:
        raise HippocamError(f"can't decode a compressed image of the format {message.format!r}")
    return image
