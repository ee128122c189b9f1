"""What there is to watch in a folder: its photos as one source, and each of its videos as another."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..data.frames import Frame, Source
from ..data.mounting import Mounting
from ..errors import HippocamError
from .files import IMAGE_FORMATS, FrameFolder, VideoFile, listed, natural_order, photos_in
from .fingerprints import fingerprint_of

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = {
    ".3gp", ".asf", ".avi", ".dv", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf",
    ".ogv", ".ts", ".webm", ".wmv",
}  # fmt: skip
# What media players call the pictures that stand for a folder of videos.
ARTWORK = {"cover", "fanart", "folder", "poster", "thumb", "thumbnail"}
# A recording of unknown length is taken to end this long after its last frame, as at 25 frames a second.
LAST_FRAME_S = 0.04


class Playlist(Source):
    """Several recordings. An agent watches each as a source of its own; iterating plays them end to end."""

    def __init__(self, path: Path, parts: Sequence[Source], fps: float) -> None:
        self.name, self.fingerprint, self.parts = str(path), fingerprint_of(path, fps), parts
        self.duration_s = sum(part.duration_s or 0 for part in parts) or None

    def __iter__(self) -> Iterator[Frame]:
        start_s = time_s = 0.0
        for part in self.parts:
            for frame in part:
                yield replace(frame, time_s=(time_s := start_s + frame.time_s))
            start_s = max(start_s + (part.duration_s or 0), time_s + LAST_FRAME_S)

    def mount(self, mounting: Mounting) -> None:
        for part in self.parts:
            part.mount(mounting)
        super().mount(mounting)

    @property
    def damage(self) -> str | None:  # pyright: ignore[reportIncompatibleVariableOverride]
        return "; ".join(f"{Path(one.name).name}: {one.damage}" for one in self.parts if one.damage) or None


def parts_of(source: Source) -> Sequence[Source]:
    return source.parts if isinstance(source, Playlist) else [source]


def open_folder(path: Path, fps: float, in_use: Collection[Path] = (), is_one_recording: bool = False) -> Source:
    """Whatever is neither watched nor `in_use` is named in a note. If it must be one recording, that is its photos."""
    used = {file.resolve() for file in in_use}
    files = [file for file in path.iterdir() if not file.name.startswith(".") and file.resolve() not in used]
    files.sort(key=natural_order)
    videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES and file.is_file()]
    # A picture with a video's name is its thumbnail, or the still of a Live Photo.
    artwork = ARTWORK | {file.stem.casefold() for file in videos} if videos else set()
    photos = [file for file in photos_in(path) if file.stem.casefold() not in artwork]
    parts: list[Source] = []
    watched, faults = set(photos), []
    for file in [path] * bool(photos) + ([] if photos and is_one_recording else videos):
        try:
            parts.append(FrameFolder(path, fps, photos) if file == path else VideoFile(file))
            parts[-1].path = file.resolve()
        except HippocamError as fault:
            faults.append(fault)
        watched.add(file)
    skipped = listed([file.name for file in files if file not in watched])
    if not parts:
        nothing = f"{path}: it holds no readable image or video{f', only {skipped}' if skipped else ''}"
        raise faults[0] if faults else HippocamError(f"{nothing}; {IMAGE_FORMATS}")
    if is_one_recording and len(parts) > 1:
        raise HippocamError(f"{path} holds {len(parts)} videos; name each, with its own readings, subtitles or start")
    for fault in faults:
        log.warning("Skipped %s", fault)
    if skipped:
        log.warning("%s: skipped %s.", path, skipped)
    return parts[0] if len(parts) == 1 else Playlist(path, parts, fps)
