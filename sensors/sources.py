"""Video files and folders of frames, read as timed RGB frames."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

import av
import av.container
import av.error
import av.stream
import numpy as np
from PIL import Image, ImageOps

from .errors import HippocamError
from .images import check_size
from .readings import Readings

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm"}
# Hidden files, and the depth images that RGB-D recordings keep beside their colour.
NOT_COLOUR = re.compile(r"^\.|depth.*\.png$", re.IGNORECASE)
# FFmpeg plays a text file as a film of a terminal.
TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}


@dataclass
class Frame:
    """One frame. Its pixels are converted on first use, so a frame that is skipped costs only its decoding."""

    time_s: float
    read: Callable[[], np.ndarray]
    readings: Readings = field(default_factory=Readings)

    @cached_property
    def rgb(self) -> np.ndarray:
        """(height, width, 3) uint8, upright."""
        return self.read()


class Source(Protocol):
    """Frames in time order, the first at 0 s. After they are read, `damage` says what could not be."""

    name: str
    duration_s: float | None
    damage: str | None

    def __iter__(self) -> Iterator[Frame]: ...


def _check_first(path: Path, frames: Iterator[Frame], if_none: str) -> None:
    if (first := next(frames, None)) is None:
        raise HippocamError(f"{path}: {if_none}")
    try:
        check_size(*first.rgb.shape[1::-1])
    except HippocamError as error:
        raise HippocamError(f"{path}: {error}") from None


class VideoFile:
    """A video file, timed by its presentation timestamps."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        self.damage: str | None = None
        if path.stat().st_size == 0:
            raise HippocamError(f"{path}: the file is empty")
        with self._open() as container:
            stream = self._picture_stream(container)
            if stream.duration and stream.time_base:
                self.duration_s = float(stream.duration * stream.time_base)
            else:
                self.duration_s = container.duration / av.time_base if container.duration else None
        with closing(self._frames()) as frames:
            _check_first(path, frames, "none of its frames can be decoded")

    def __iter__(self) -> Iterator[Frame]:
        return self._frames()

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        """The frames from `start_s` up to `end_s`, reached by seeking."""
        with self._open() as container:
            stream = self._picture_stream(container)
            origin_s = next(self._decode(container, stream)).time
            container.seek(int((origin_s + start_s) * av.time_base))
            for picture in self._decode(container, stream):
                if (time_s := picture.time - origin_s) >= end_s:
                    return
                if time_s >= start_s:
                    yield Frame(time_s, partial(_upright, picture))

    def _frames(self) -> Generator[Frame, None, None]:
        self.damage = None
        with self._open() as container:
            stream = self._picture_stream(container)
            step_s = 1 / float(stream.guessed_rate or 25)
            origin_s, time_s = None, -step_s
            for picture in self._decode(container, stream):
                stamp_s = time_s + step_s if picture.pts is None else picture.time
                if origin_s is None or stamp_s - origin_s <= time_s:
                    # Recordings joined end to end restart their clocks.
                    origin_s = stamp_s - (time_s + step_s)
                time_s = max(stamp_s - origin_s, 0.0)
                yield Frame(time_s, partial(_upright, picture))
            if stream.frames and self.duration_s and time_s + step_s < 0.9 * self.duration_s - 1:
                self.damage = f"the file is cut short: it ends at {time_s:.0f} s of {self.duration_s:.0f} s"

    def _decode(self, container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        try:
            for packet in container.demux(stream):
                try:
                    yield from stream.decode(packet)
                except av.error.InvalidDataError:
                    self.damage = "some frames are damaged and were skipped"
        except av.error.FFmpegError as error:
            self.damage = f"reading stopped early: {error.strerror}"

    def _open(self) -> av.container.InputContainer:
        try:
            # The prefix keeps a colon in the name from being read as a protocol.
            return av.open(f"file:{self.path}", options={"protocol_whitelist": "file"}, metadata_errors="replace")
        except PermissionError as error:
            raise HippocamError(f"{self.path}: permission denied") from error
        except av.error.FFmpegError as error:
            raise HippocamError(f"{self.path}: not a video file, or too damaged to open") from error

    def _picture_stream(self, container: av.container.InputContainer) -> av.VideoStream:
        for stream in container.streams.video:
            is_cover_art = stream.disposition & av.stream.Disposition.attached_pic
            if not is_cover_art and stream.codec_context and stream.codec_context.name not in TEXT_CODECS:
                return stream
        raise HippocamError(
            f"{self.path}: {'has sound but no video' if container.streams.audio else 'not a video file'}"
        )


def _upright(picture: av.VideoFrame) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(picture.to_ndarray(format="rgb24"), round(picture.rotation / 90)))


class FrameFolder:
    """The images of a folder in natural order, so that 2.jpg comes before 10.jpg."""

    def __init__(self, path: Path, fps: float) -> None:
        self.name = str(path)
        self.fps = fps
        self.damage: str | None = None
        images = (file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES)
        self.files = sorted((file for file in images if not NOT_COLOUR.search(file.name)), key=natural_order)
        self.duration_s: float | None = len(self.files) / fps
        _check_first(path, iter(self), "the folder holds no readable image")

    def __iter__(self) -> Iterator[Frame]:
        self.damage, unreadable = None, []
        for number, file in enumerate(self.files):
            try:
                with Image.open(file) as image:
                    upright = ImageOps.exif_transpose(image).convert("RGB")
            except (OSError, Image.DecompressionBombError):
                unreadable.append(file.name)
                self.damage = f"skipped {len(unreadable)} unreadable image(s), starting with {unreadable[0]}"
                continue
            yield Frame(number / self.fps, partial(np.array, upright))


def natural_order(file: Path) -> list[float | str]:
    # A name such as 1305031102.175.png is a timestamp, so its fraction belongs to the number.
    parts = re.split(r"(\d+(?:\.\d+)?)", file.stem.casefold())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]
