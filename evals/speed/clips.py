"""One video made into others that differ from it in a single way."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from pathlib import Path

import av
import cv2
import numpy as np

from ...sensors.data.images import resized
from ...sensors.sources.opening import open_source

SENSOR_NOISE = 3.0
STILL_S = 120


def still(video: Path, out: Path) -> Path:
    """Its first picture through a camera that stands, with a sensor's noise."""
    rgb, rng = next(iter(open_source(video))).working()[0], np.random.default_rng(0)
    noisy = [(rgb + rng.normal(0, SENSOR_NOISE, rgb.shape)).clip(0, 255).astype(np.uint8) for _ in range(31)]
    return _write(out, (noisy[number % len(noisy)] for number in range(15 * STILL_S)), (640, 480), 15)


def resampled(video: Path, out: Path, size: tuple[int, int], fps: int, until_s: float) -> Path:
    """Frames in between are blends, so that they cost a decoder something."""

    def pictures() -> Iterator[np.ndarray]:
        number = 0
        for before, after in pairwise(takewhile(lambda frame: frame.time_s <= until_s, open_source(video))):
            while (share := (number / fps - before.time_s) / (after.time_s - before.time_s)) < 0.999:
                yield cv2.addWeighted(before.rgb, 1 - share, after.rgb, share, 0)
                number += 1

    return _write(out, pictures(), size, fps)


def _write(out: Path, pictures: Iterable[np.ndarray], size: tuple[int, int], fps: int) -> Path:
    with av.open(out, "w") as container:
        stream = container.add_stream("libx264", fps, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        for rgb in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(resized(rgb, *size), "rgb24")))
        container.mux(stream.encode())
    return out
