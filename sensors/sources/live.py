"""Cameras, network streams and pipes, which don't wait for whoever watches them."""

import logging
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from time import monotonic
from typing import Any

import av
import av.container
import av.error
import av.format

from ..data.frames import Frame, Source
from ..errors import HippocamError, without_secrets
from .backlog import Backlog
from .decoding import open_container, picture_stream, timed
from .hls import PLAYLIST, Hls
from .tls import tls_fault, tls_options

log = logging.getLogger(__name__)

STREAM = re.compile(r"(?:rtsps?|https?|rtmps?|srt|udp|tcp)://.+", re.IGNORECASE)
CAMERA = re.compile(r"camera(?::(.+))?|(/dev/video\d+)")
PIPE = "-"
TIMEOUT_S = 10.0
PAUSES_S = (0.5, 1, 2, 5, 10)
# A longer step between two frames' stamps is a jump of the sender's clock, and gives the watcher no more time.
LONGEST_STEP_S = 1.0
MICROSECOND = Fraction(1, 10**6)
NETWORK_PROTOCOLS = "http,https,tls,tcp,udp,rtp,srtp,rtsp,rtsps,rtmp,rtmps,srt,crypto"
# FFmpeg would hold back the first frames to estimate their rate, and when each arrived would be lost.
AT_ONCE = {"fpsprobesize": "0"}


def is_live(name: str) -> bool:
    return bool(name == PIPE or STREAM.fullmatch(name) or CAMERA.fullmatch(name))


def opening_of(name: str, platform: str = sys.platform) -> tuple[Any, dict[str, Any]]:
    """What PyAV is to open, and how."""
    if name == PIPE:
        return "pipe:0", {"options": {"protocol_whitelist": "pipe", **AT_ONCE}}
    if not (found := CAMERA.fullmatch(name)):
        options = {"rtsp_transport": "tcp", "protocol_whitelist": NETWORK_PROTOCOLS, **AT_ONCE, **tls_options()}
        return name, {"options": options}
    device = found[1] or found[2] or "0"
    if platform == "darwin":
        return f"{device}:none", {"format": "avfoundation", "options": {"framerate": "30"}}
    if platform == "win32":
        return (device, {"format": "vfwcap"}) if device.isdecimal() else (f"video={device}", {"format": "dshow"})
    return f"/dev/video{device}" if device.isdecimal() else device, {"format": "v4l2"}


class LiveSource(Source):
    """A thread reads ahead. When the watcher falls behind, the oldest frames go, and `dropped` counts them.

    A recording that comes over HTTP or a pipe waits instead, and ends when it ends. Anything else reconnects.
    Frames that bear no times are timed as they arrive, so they are read from now until `stop`, watched or not.
    """

    def __init__(self, name: str, timeout_s: float = TIMEOUT_S) -> None:
        self.name = "pipe" if name == PIPE else without_secrets(name)
        self._target, self._how = opening_of(name)
        self._timeout_s = timeout_s
        self._is_pipe = name == PIPE
        self._hls = Hls(timeout_s)
        self._first_at: datetime | None = None
        self._backlog, self._stop = Backlog(), threading.Event()
        self._reader: threading.Thread | None = None
        first = self._open()
        self._first: av.container.InputContainer | None = first
        self.duration_s = first.duration / av.time_base if first.duration else None
        self._is_live_playlist = first.format.name == "hls" and not self.duration_s
        self._has_length = (first.size or 0) > 0 and not self._is_live_playlist
        self._is_clockless = bool(first.format.flags & av.format.Flags.no_timestamps.value) or (
            first.format.name.endswith("_pipe")
        )
        self._is_clockless_camera = self._is_clockless and not (self._is_pipe or self._has_length)
        may_be_recording = self._is_pipe or name.casefold().startswith("http")
        self._is_paced = self._is_clockless_camera or self._is_live_playlist or not may_be_recording
        if self._is_clockless_camera:
            self._start_reading()

    def __iter__(self) -> Iterator[Frame]:
        self.dropped, origin_s = 0, None
        if self._stop.is_set():
            self._backlog, self._stop, self._reader = Backlog(), threading.Event(), None
        if not self._reader:
            self._start_reading()
        try:
            while frame := self._backlog.take():
                if origin_s is None:
                    origin_s = frame.time_s
                    if not self.duration_s and not self._is_pipe and self._first_at:
                        self.started_at = self.started_at or self._first_at + timedelta(seconds=origin_s)
                yield replace(frame, time_s=frame.time_s - origin_s)
        finally:
            self.stop()
            if self.dropped:
                log.warning("%s: dropped %d frames to keep up.", self.name, self.dropped)

    def stop(self) -> None:
        """End the frames, from any thread."""
        self._stop.set()
        self._backlog.end()

    def _start_reading(self) -> None:
        own = self._backlog, self._stop
        self._reader = threading.Thread(target=self._read, args=own, name=f"hippocam {self.name}", daemon=True)
        self._reader.start()

    def _open(self) -> av.container.InputContainer:
        started, target, how = monotonic(), self._target, self._how | {"timeout": self._timeout_s}
        if PLAYLIST.fullmatch(target):
            target, how = self._hls.opening_of(target, self._how["options"])
        try:
            container = open_container(target, **how)
        except (av.error.FFmpegError, ValueError) as error:
            is_late = monotonic() - started >= self._timeout_s
            cause = tls_fault(error, target, self._timeout_s) or self._cause(TimeoutError() if is_late else error)
        else:
            picture_stream(container, self.name)
            return container
        # Raised out here, because FFmpeg's own error quotes the URL with its password.
        raise HippocamError(f"can't open {self.name}: {cause}")

    def _cause(self, error: Exception) -> str:
        if isinstance(error, av.error.ExitError | TimeoutError):
            return f"it sent nothing for {self._timeout_s:g} s"
        if isinstance(error, av.error.ProtocolNotFoundError):
            return "PyAV was built without this protocol; use: ffmpeg -i URL -c copy -f nut - | hippocam watch -"
        return without_secrets(self._hls.fault or getattr(error, "strerror", None) or str(error))

    def _read(self, backlog: Backlog, stop: threading.Event) -> None:
        container, self._first = self._first, None
        time_s, heard, due, failures = None, monotonic(), 0.0, 0
        try:
            while not stop.is_set():
                try:
                    with container or self._open() as opened:
                        if self._is_live_playlist and opened.duration:
                            # The broadcast is over, and its playlist has become a recording of what was watched.
                            break
                        start_s = 0.0 if time_s is None else time_s + max(monotonic() - heard, 0.01)
                        for frame in self._frames(opened, start_s, stop):
                            if time_s is None:
                                self._first_at = datetime.now().astimezone()
                            elif failures:
                                log.warning("%s is back, after a gap of %.0f s.", self.name, frame.time_s - time_s)
                            step_s = min(frame.time_s - (time_s or 0), LONGEST_STEP_S)
                            time_s, heard, failures = frame.time_s, monotonic(), 0
                            due = due + step_s if len(backlog) else heard
                            if backlog.add(frame, self._patience_s(due - heard)):
                                self.dropped += 1
                    cause = self._hls.fault
                except (av.error.FFmpegError, HippocamError) as error:
                    cause = self._cause(error)
                if time_s is None:
                    raise HippocamError(f"can't watch {self.name}: {cause or 'it sent no picture'}")
                if self._is_pipe or self.duration_s or not (self._is_paced or (cause and not self._has_length)):
                    self.damage = cause and f"not all of it could be read: {cause}"
                    break
                if not failures and not stop.is_set():
                    log.warning("Lost %s: %s. Trying again.", self.name, cause or "it ended")
                container, failures = None, failures + 1
                stop.wait(PAUSES_S[min(failures, len(PAUSES_S)) - 1])
        except BaseException as error:
            backlog.end(error)
        backlog.end()

    def _patience_s(self, early_s: float) -> float | None:
        """HLS sends seconds at once. Each frame may wait for as long as it is earlier than a camera's would be."""
        return max(early_s, 0) if self._is_live_playlist else 0 if self._is_paced else None

    def _frames(self, container: av.container.InputContainer, start_s: float, stop: threading.Event) -> Iterator[Frame]:
        stream, waited_s, asked = picture_stream(container, self.name), 0.0, monotonic()
        # Other codecs mostly state their rate, which holds even if a recording comes slowly.
        has_no_rate = self._is_clockless_camera or (self._is_clockless and stream.codec_context.name == "mjpeg")

        def pictures() -> Iterator[av.VideoFrame]:
            nonlocal waited_s, asked
            began = asked
            for packet in container.demux(stream):
                waited_s += (arrived := monotonic()) - asked
                if stop.is_set():
                    return
                with suppress(av.error.InvalidDataError):
                    for picture in stream.decode(packet):
                        if has_no_rate and self._is_paced:
                            picture.pts, picture.time_base = round((arrived - began) / MICROSECOND), MICROSECOND
                        yield picture
                asked = monotonic()

        for frame in timed(self._hls.new(pictures()) if self._is_live_playlist else pictures(), stream, start_s):
            # Only a live sender keeps its reader waiting for most of the time that its frames last.
            self._is_paced |= not self.duration_s and waited_s > max(0.5 * (frame.time_s - start_s), 0.5)
            yield frame
