"""Video files and folders of frames, read as timed RGB frames."""

import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from pathlib import Path, PurePath

import av
import av.container
import av.error
import numpy as np
from PIL import Image, ImageOps

from ..data.frames import Frame, Source
from ..data.images import check_size, has_watchable_size
from ..errors import HippocamError
from .decoding import frame_of, open_container, picture_stream, timed
from .fingerprints import fingerprint_of

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".avif", ".heic", ".heif", ".hif"}
IMAGE_FORMATS = "JPEG, HEIC, PNG, WebP, AVIF, BMP and TIFF can be read"
# White in a deep grey picture: floats, and the 8, 10, 12 or 16 bits that cameras put in a 16-bit file.
WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**16 - 1)
# A note should fit in a few lines.
MOST_NAMED = 20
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

    def __init__(self, path: Path, fps: float, files: Sequence[Path] = ()) -> None:
        self.name, self.fingerprint = str(path), fingerprint_of(path, fps)
        self.fps = fps
        self.files = list(files) or (photos_in(path) if path.is_dir() else [path])
        self.duration_s = len(self.files) / fps
        check_first(path, iter(self), f"it holds no readable image of a size that can be watched; {IMAGE_FORMATS}")

    def __iter__(self) -> Iterator[Frame]:
        self.damage, skipped = None, []
        for number, file in enumerate(self.files):
            rgb = read_image(file)
            # One panorama shouldn't end the watching of an album.
            if rgb is None or (len(self.files) > 1 and not has_watchable_size(*rgb.shape[1::-1])):
                skipped.append(file.name)
                self.damage = f"skipped {len(skipped)} image(s), unreadable or of too odd a size: {listed(skipped)}"
            else:
                yield Frame(number / self.fps, lambda rgb=rgb: rgb)


def photos_in(folder: Path) -> list[Path]:
    images = (file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES)
    return sorted((file for file in images if not NOT_COLOUR.search(file.name)), key=natural_order)


def listed(names: Sequence[str]) -> str:
    """The first of many files by name, and the rest by kind."""
    rest = Counter(PurePath(name).suffix.lower() or "without a suffix" for name in names[MOST_NAMED:])
    return ", ".join([*names[:MOST_NAMED], *(f"{count} more {kind}" for kind, count in rest.items())])


def read_image(file: Path) -> np.ndarray | None:
    """Upright, or None if it can't be read."""
    _teach_pillow_heif()
    try:
        with Image.open(file) as image:
            upright = ImageOps.exif_transpose(image)
            # Pillow would clip these at 255.
            return _from_deep_grey(np.array(upright)) if image.mode[0] in "IF" else np.array(upright.convert("RGB"))
    # Pillow raises OSError for a damaged file, and libheif any of the others.
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None


@cache
def _teach_pillow_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def _from_deep_grey(grey: np.ndarray) -> np.ndarray:
    grey = np.nan_to_num(grey.astype(np.float32), posinf=0).clip(0)
    white = next((one for one in WHITES if one >= grey.max()), grey.max())
    return np.dstack([(grey * (255 / white)).round().astype(np.uint8)] * 3)


def natural_order(file: Path) -> list[float | str]:
    # A name such as 1305031102.175.png is a timestamp, so its fraction belongs to the number.
    parts = re.split(r"(\d+(?:\.\d+)?)", file.stem.casefold())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]
