"""Ways to replay a video that leave its true counts as they are."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import chain

import av
import cv2
import numpy as np

from ...sensors.data.frames import Frame, Source
from ...sensors.data.images import resized
from ...sensors.errors import HippocamError
from ...sensors.sources.files import VideoFile

# Each kind's usual amount, and the least and most allowed.
KINDS = {
    "repeat": (1, 0, 100),
    "delay": (3600, 1, 86400),
    "shuffle": (20, 1, 86400),
    "reverse": (0, 0, 0),
    "degraded": (0, 0, 0),
    "half": (0, 0, 0),
    "speed": (2, 0.01, 100),
}
REVERSED_AT_ONCE_S = 2.0


@dataclass(frozen=True)
class Variant:
    kind: str
    amount: float

    @classmethod
    def parse(cls, text: str) -> "Variant":
        kind, _, given = text.partition(":")
        if kind not in KINDS:
            raise HippocamError(f"there is no variant {kind}; try one of {', '.join(KINDS)}")
        usual, least, most = KINDS[kind]
        try:
            amount = (int if kind == "repeat" else float)(given or usual)
        except ValueError:
            amount = math.nan
        if not least <= amount <= most:
            raise HippocamError(
                f"{text}: {kind} takes " + (f"a number from {least} to {most}" if most else "no number")
            )
        return cls(kind, amount)

    def __str__(self) -> str:
        return f"{self.kind}:{self.amount:g}" if KINDS[self.kind][2] else self.kind

    def frames(self, video: Source) -> Iterator[Frame]:
        if self.kind == "speed":
            return (replace(frame, time_s=frame.time_s / self.amount) for frame in video)
        if self.kind == "repeat":
            return _end_to_end([video] * (1 + int(self.amount)))
        if self.kind == "degraded":
            return _end_to_end([video, _degraded(video)])
        if self.kind == "delay":
            grey = np.full_like(next(iter(video)).rgb, 128)
            return _end_to_end([video, (Frame(second, lambda: grey) for second in range(int(self.amount))), video])
        if not isinstance(video, VideoFile) or video.duration_s is None:
            raise HippocamError(f"{video.name}: {self.kind} needs a video file of known length")
        if self.kind == "half":
            return _end_to_end([video.between(0, video.duration_s / 2), video])
        length_s = REVERSED_AT_ONCE_S if self.kind == "reverse" else self.amount
        pieces = [
            video.between(number * length_s, (number + 1) * length_s)
            for number in range(int(video.duration_s / length_s) + 1)
        ]
        if self.kind == "shuffle":
            return _end_to_end(random.Random(0).sample(pieces, len(pieces)))
        backwards = chain.from_iterable(reversed(list(piece)) for piece in reversed(pieces))
        return _end_to_end([(replace(frame, time_s=-frame.time_s) for frame in backwards)])


def as_shown(video: Source, pieces: Sequence[Sequence[float]] | None, noise_s: float | None) -> Iterator[Frame]:
    """Only these (start, end) seconds of it, or all of it after some noise, as a dataset's row may ask."""
    if pieces:
        if not isinstance(video, VideoFile):
            raise HippocamError(f"{video.name}: only a video file can be played in pieces")
        return _end_to_end(video.between(*piece) for piece in pieces)
    if noise_s:
        rng, shape = np.random.default_rng(0), next(iter(video)).rgb.shape
        noise = (Frame(second, partial(rng.integers, 0, 256, shape, np.uint8)) for second in range(int(noise_s)))
        return _end_to_end([noise, video])
    return iter(video)


def _degraded(video: Source) -> Iterator[Frame]:
    """A copy that is cropped by 5%, 10% darker, and put through H.264 again."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "qp": "30"}
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 25)
    for frame in video:
        height, width, _ = frame.rgb.shape
        if not encoder.is_open:
            encoder.width, encoder.height = width // 2 * 2, height // 2 * 2
        cropped = frame.rgb[height // 40 : height - height // 40, width // 40 : width - width // 40]
        darker = cv2.convertScaleAbs(resized(cropped, encoder.width, encoder.height), alpha=0.9)
        for packet in encoder.encode(av.VideoFrame.from_ndarray(darker.astype(np.uint8), "rgb24")):
            for picture in decoder.decode(packet):
                yield Frame(frame.time_s, partial(picture.to_ndarray, format="rgb24"))


def _end_to_end(pieces: Iterable[Iterable[Frame]]) -> Iterator[Frame]:
    """One clock, on which each piece starts a frame's length after the one before."""
    time_s, step_s = None, 1.0
    for piece in pieces:
        offset_s = None
        for frame in piece:
            if offset_s is None or time_s is None:
                offset_s = (0 if time_s is None else time_s + step_s) - frame.time_s
            else:
                step_s = frame.time_s + offset_s - time_s
            time_s = frame.time_s + offset_s
            yield replace(frame, time_s=time_s)
