"""FFmpeg's pictures as upright RGB in ordinary colours, on a clock that only rises."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any

import av
import av.container
import av.stream
import cv2
import numpy as np

from ..data.frames import Frame
from ..data.images import WORKING_SIDE
from ..errors import HippocamError

# FFmpeg plays a text file as a film of a terminal.
TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}
# The transfer functions of HDR video, as ITU-T H.273 numbers them.
PQ, HLG = 16, 18
BT709_FROM_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
# The light of white paper by ITU-R BT.2408, and the brightest that HLG has. Phones put much of a room between them.
WHITE_NITS, PEAK_NITS = 203.0, 1000.0
LIGHT_STEPS = 4096


def open_container(target: str, **options: Any) -> av.container.InputContainer:
    """Tags that aren't UTF-8, as old cameras write them, stop PyAV before 19 unless it is told to let them pass."""
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
    return av.open(target, "r", **options, **lenient)


def picture_stream(container: av.container.InputContainer, name: str) -> av.VideoStream:
    for stream in container.streams.video:
        is_cover_art = stream.disposition & av.stream.Disposition.attached_pic
        if not is_cover_art and stream.codec_context and stream.codec_context.name not in TEXT_CODECS:
            return stream
    raise HippocamError(f"{name}: {'has sound but no video' if container.streams.audio else 'not a video file'}")


def timed(pictures: Iterable[av.VideoFrame], stream: av.VideoStream, start_s: float = 0.0) -> Iterator[Frame]:
    """By their presentation timestamps, the first at `start_s`."""
    step_s = 1 / float(stream.guessed_rate or 25)
    origin_s, time_s = None, start_s - step_s
    for picture in pictures:
        stamp_s = time_s + step_s if picture.time is None else picture.time
        if origin_s is None or stamp_s - origin_s <= time_s:
            # Recordings joined end to end restart their clocks.
            origin_s = stamp_s - (time_s + step_s)
        time_s = max(stamp_s - origin_s, start_s)
        yield frame_of(picture, stream, time_s)


def frame_of(picture: av.VideoFrame, stream: av.VideoStream, time_s: float) -> Frame:
    width, height = round(picture.width * (stream.sample_aspect_ratio or 1)), picture.height
    whole = partial(_rgb, picture, width, height)
    if (shrink := max(width, height) / WORKING_SIDE) < 2:
        return Frame(time_s, whole)
    small = partial(_rgb, picture, max(round(width / shrink), 1), max(round(height / shrink), 1))
    return Frame(time_s, whole, read_small=lambda: (small(), shrink))


def _rgb(picture: av.VideoFrame, width: int, height: int) -> np.ndarray:
    is_hdr = picture.color_trc in (PQ, HLG)
    scaling = {"width": width, "height": height, "interpolation": "AREA"} if width != picture.width else {}
    rgb: np.ndarray = picture.to_ndarray(format="rgb48le" if is_hdr else "rgb24", **scaling)
    if is_hdr:
        light = cv2.transform(_light(picture.color_trc).take(rgb), BT709_FROM_BT2020)
        rgb = _display()[(light * LIGHT_STEPS).clip(0, len(_display()) - 1).astype(np.uint16)]
    return np.ascontiguousarray(np.rot90(rgb, round(picture.rotation / 90)))


@cache
def _light(transfer: int) -> np.ndarray:
    """For each 16-bit code, by ITU-R BT.2100, with white as 1."""
    code = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        root = code ** (1 / 78.84375)
        nits = 10000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        nits = (
            1000
            * np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12) ** 1.2
        )
    return (nits / WHITE_NITS).astype(np.float32)


@cache
def _display() -> np.ndarray:
    """The 8-bit code for each step of light, by the extended Reinhard curve, which is white only at the peak."""
    peak = PEAK_NITS / WHITE_NITS
    light = np.arange(int(peak * LIGHT_STEPS)) / LIGHT_STEPS
    return (255 * (light * (1 + light / peak**2) / (1 + light)) ** (1 / 2.4)).round().astype(np.uint8)
