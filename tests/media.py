"""Small videos for the tests: made up, or cut from the demo."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from hippocam.sensors.sources.opening import open_source

DEMO = Path(__file__).parents[1] / "examples" / "demo.mp4"
# Seconds of the demo. The meeting room has six chairs, and the bathroom has none.
MEETING_ROOM, BATHROOM, MEETING_ROOM_AGAIN = (0, 24), (24, 36), (36, 56)


def demo_frames(start_s, end_s):
    return [(frame.rgb, frame.time_s - start_s) for frame in open_source(DEMO).between(start_s - 0.01, end_s - 0.01)]


def write_video(path, frames, codec="libx264", **options):
    """`frames` are (rgb, time_s)."""
    with av.open(f"file:{path}", "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as container:
        stream = container.add_stream(codec, 15, options={"preset": "ultrafast", "crf": "20", **options})
        stream.codec_context.height, stream.codec_context.width = frames[0][0].shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 3000)
        for rgb, time_s in frames:
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            picture.pts, picture.time_base = round(time_s * 3000), Fraction(1, 3000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def numbered(count, fps=2):
    """Flat frames whose brightness gives their number."""
    return [(np.full((48, 64, 3), 20 + 8 * number, np.uint8), number / fps) for number in range(count)]


def number_of(frame):
    return round((frame.rgb.mean() - 19) / 8)


def wallpaper(seed, width=1600, height=480):
    rng = np.random.default_rng(seed)
    image = np.full((height, width, 3), 128, np.uint8)
    for x, y, size, *colour in rng.integers(0, [width, height, 50, 256, 256, 256], (width // 2, 6)).tolist():
        cv2.rectangle(image, (x, y), (x + size + 8, y + 58 - size), colour, -1)
    return image


def pan(image, count, step_px=8):
    return [np.ascontiguousarray(image[:, number * step_px : number * step_px + 640]) for number in range(count)]
