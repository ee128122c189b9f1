"""Video files and folders of frames, read as timed RGB frames."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import av
import av.container
import av.error
import numpy as np
from PIL import Image, ImageOps

from ..data.frames import Frame, Source
from ..data.images import check_size
from ..errors import HippocamError
from .decoding import frame_of, open_container, picture_stream, timed
from .fingerprints import fingerprint_of

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".avif"}
# Hidden files, and the depth images that RGB-D recordings keep beside their colour.
NOT_COLOUR = re.compile(r"^\.|depth.*\.png$", re.IGNORECASE)
# Cameras without a clock write the first day of their calendar.
EARLIEST_YEAR = 2001


def check_first(path: Path, frames: Iterator[Frame], if_none: str) -> None:
    if (first := next(frames, None)) is None:
        raise HippocamError(f"{path}: {if_none}")
    try:
        check_size(*first.rgb.shape[1::-1])
    except HippocamError as error:
        raise HippocamError(f"{path}: {error}") from None


class VideoFile(Source):
    """A video file, timed by its presentation timestamps."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name, self.fingerprint = str(path), fingerprint_of(path)
        if path.stat().st_size == 0:
            raise HippocamError(f"{path}: the file is empty")
        with self._open() as container:
            stream = picture_stream(container, self.name)
            own_s = stream.duration and stream.time_base and float(stream.duration * stream.time_base)
            length_s = float(own_s or (container.duration or 0) / av.time_base)
            if "matroska" in container.format.name and (first := next(self._decode(container, stream), None)):
                # It counts its length from 0, however late the first frame comes.
                length_s -= late_s if 0 < (late_s := first.time or 0) < length_s else 0
            self.duration_s = length_s or None
            with suppress(KeyError, ValueError, OverflowError, OSError):
                made = datetime.fromisoformat(container.metadata["creation_time"]).astimezone()
                self.started_at = made if made.year >= EARLIEST_YEAR else None
        with closing(self._frames()) as frames:
            check_first(path, frames, "none of its frames can be decoded")

    def __iter__(self) -> Iterator[Frame]:
        return self._frames()

    def between(self, start_s: float, end_s: float) -> Iterator[Frame]:
        """The frames from `start_s` up to `end_s`, reached by seeking."""
        with self._open() as container:
            stream = picture_stream(container, self.name)
            origin_s = next(self._decode(container, stream)).time or 0.0
            container.seek(int((origin_s + start_s) * av.time_base))
            for picture in self._decode(container, stream):
                if (time_s := (picture.time or 0.0) - origin_s) >= end_s:
                    return
                if time_s >= start_s:
                    yield frame_of(picture, stream, time_s)

    def _frames(self) -> Generator[Frame, None, None]:
        self.damage = None
        with self._open() as container:
            stream = picture_stream(container, self.name)
            stream.codec_context.thread_type, frame = "AUTO", None
            try:
                for frame in timed(self._decode(container, stream), stream):
                    yield frame
            finally:
                # PyAV frees a decoder with the GIL held, which its threads need once anyone has turned on PyAV's
                # logging, as torchvision used to. This lets them finish first.
                stream.codec_context.flush_buffers()
            if frame and self.duration_s and self._is_cut_short(container, stream, frame.time_s):
                self.damage = f"the file is cut short: it ends at {frame.time_s:.0f} s of {self.duration_s:.0f} s"

    def _is_cut_short(self, container: av.container.InputContainer, stream: av.VideoStream, last_s: float) -> bool:
        """A length that is the whole file's says nothing of the picture's if there is sound too."""
        is_own_length = bool(stream.frames) or len(container.streams) == 1
        end_s = last_s + 1 / float(stream.guessed_rate or 25)
        return is_own_length and end_s < 0.9 * (self.duration_s or 0) - 1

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
            return open_container(f"file:{self.path}", options={"protocol_whitelist": "file"})
        except PermissionError as error:
            raise HippocamError(f"{self.path}: permission denied") from error
        except av.error.FFmpegError as error:
            raise HippocamError(f"{self.path}: not a video file, or too damaged to open") from error


class FrameFolder(Source):
    """The images of a folder in natural order, so that 2.jpg comes before 10.jpg, or a single image."""

    def __init__(self, path: Path, fps: float) -> None:
        self.name, self.fingerprint = str(path), fingerprint_of(path, fps)
        self.fps = fps
        images = (file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES) if path.is_dir() else []
        self.files = sorted((file for file in images if not NOT_COLOUR.search(file.name)), key=natural_order)
        self.files += [path] * path.is_file()
        self.duration_s = len(self.files) / fps
        check_first(path, iter(self), "it holds no readable image; JPEG, PNG, WebP, AVIF, BMP and TIFF can be read")

    def __iter__(self) -> Iterator[Frame]:
        self.damage, unreadable = None, []
        for number, file in enumerate(self.files):
            if (rgb := read_image(file)) is None:
                unreadable.append(file.name)
                self.damage = f"skipped {len(unreadable)} unreadable image(s), starting with {unreadable[0]}"
            else:
                yield Frame(number / self.fps, lambda rgb=rgb: rgb)


def read_image(file: Path) -> np.ndarray | None:
    """Upright, or None if it can't be read."""
    try:
        with Image.open(file) as image:
            return np.array(ImageOps.exif_transpose(image).convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        return None


def natural_order(file: Path) -> list[float | str]:
    # A name such as 1305031102.175.png is a timestamp, so its fraction belongs to the number.
    parts = re.split(r"(\d+(?:\.\d+)?)", file.stem.casefold())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]
