"""Cameras, network streams and pipes, which don't wait for whoever watches them."""

import logging
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import av
import av.container
import av.error

from ..data.frames import Frame, Source
from ..errors import HippocamError, without_secrets
from .decoding import open_container, picture_stream, timed

log = logging.getLogger(__name__)

STREAM = re.compile(r"(?:rtsps?|https?|rtmps?|srt|udp|tcp)://.+", re.IGNORECASE)
CAMERA = re.compile(r"camera(?::(.+))?|(/dev/video\d+)")
PIPE = "-"
TIMEOUT_S = 10.0
PAUSES_S = (0.5, 1, 2, 5, 10)
# About two seconds: enough to ride out a keyframe without losing the tracks.
BACKLOG = 60
NETWORK_PROTOCOLS = "http,https,tls,tcp,udp,rtp,srtp,rtsp,rtsps,rtmp,rtmps,srt,crypto"


def is_live(name: str) -> bool:
    return bool(name == PIPE or STREAM.fullmatch(name) or CAMERA.fullmatch(name))


def opening_of(name: str, platform: str = sys.platform) -> tuple[Any, dict[str, Any]]:
    """What PyAV is to open, and how."""
    if name == PIPE:
        return "pipe:0", {"options": {"protocol_whitelist": "pipe"}}
    if not (found := CAMERA.fullmatch(name)):
        return name, {"options": {"rtsp_transport": "tcp", "protocol_whitelist": NETWORK_PROTOCOLS, "tls_verify": "1"}}
    device = found[1] or found[2] or "0"
    if platform == "darwin":
        return f"{device}:none", {"format": "avfoundation", "options": {"framerate": "30"}}
    if platform == "win32":
        return (device, {"format": "vfwcap"}) if device.isdecimal() else (f"video={device}", {"format": "dshow"})
    return f"/dev/video{device}" if device.isdecimal() else device, {"format": "v4l2"}


class LiveSource(Source):
    """A thread reads ahead. When the watcher falls behind, the oldest frames go, and `dropped` counts them.

    A recording that comes over HTTP or a pipe waits instead, and ends when it ends. Anything else reconnects.
    """

    def __init__(self, name: str, timeout_s: float = TIMEOUT_S) -> None:
        self.name = "pipe" if name == PIPE else without_secrets(name)
        self._target, self._how = opening_of(name)
        self._timeout_s = timeout_s
        self._is_pipe = name == PIPE
        self._is_paced = not (self._is_pipe or name.casefold().startswith("http"))
        self._backlog = deque[Frame | BaseException | None]()
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._first: av.container.InputContainer | None = self._open()
        self.duration_s = self._first.duration / av.time_base if self._first.duration else None

    def __iter__(self) -> Iterator[Frame]:
        self._stop.clear()
        threading.Thread(target=self._read, name=f"hippocam {self.name}", daemon=True).start()
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._backlog)
                    item = self._backlog.popleft()
                    self._changed.notify_all()
                if isinstance(item, BaseException):
                    raise item
                if item is None:
                    return
                yield item
        finally:
            self.stop()
            if self.dropped:
                log.warning("%s: dropped %d frames to keep up.", self.name, self.dropped)

    def stop(self) -> None:
        """End the frames, from any thread."""
        self._stop.set()
        self._put(None)

    def _open(self) -> av.container.InputContainer:
        started = time.monotonic()
        try:
            container = open_container(self._target, timeout=self._timeout_s, **self._how)
        except (av.error.FFmpegError, ValueError) as error:
            cause = self._cause(TimeoutError() if time.monotonic() - started >= self._timeout_s else error)
        else:
            picture_stream(container, self.name)
            return container
        # Raised out here, because FFmpeg's own error quotes the URL with its password.
        raise HippocamError(f"can't open {self.name}: {cause}")

    def _cause(self, error: Exception) -> str:
        if isinstance(error, av.error.ExitError | TimeoutError):
            return f"it sent nothing for {self._timeout_s:g} s"
        return without_secrets(getattr(error, "strerror", None) or str(error))

    def _read(self) -> None:
        container, self._first = self._first, None
        time_s, heard, failures = None, time.monotonic(), 0
        try:
            while not self._stop.is_set():
                try:
                    with container or self._open() as opened:
                        start_s = 0.0 if time_s is None else time_s + max(time.monotonic() - heard, 0.01)
                        for frame in self._frames(opened, start_s):
                            if time_s is None and not self.duration_s and not self._is_pipe:
                                self.started_at = self.started_at or datetime.now().astimezone()
                            elif failures:
                                log.warning(
                                    "%s is back, after a gap of %.0f s.", self.name, frame.time_s - (time_s or 0)
                                )
                            time_s, heard, failures = frame.time_s, time.monotonic(), 0
                            self._put(frame)
                    cause = None
                except (av.error.FFmpegError, HippocamError) as error:
                    cause = self._cause(error)
                if time_s is None:
                    raise HippocamError(f"can't watch {self.name}: {cause or 'it sent no picture'}")
                if self._is_pipe or self.duration_s or not (self._is_paced or cause):
                    self.damage = cause and f"reading stopped early: {cause}"
                    break
                if not failures and not self._stop.is_set():
                    log.warning("Lost %s: %s. Trying again.", self.name, cause or "it ended")
                container, failures = None, failures + 1
                self._stop.wait(PAUSES_S[min(failures, len(PAUSES_S)) - 1])
        except BaseException as error:
            self._put(error)
        self._put(None)

    def _frames(self, container: av.container.InputContainer, start_s: float) -> Iterator[Frame]:
        stream, waited_s, asked = picture_stream(container, self.name), 0.0, time.monotonic()

        def pictures() -> Iterator[av.VideoFrame]:
            nonlocal waited_s, asked
            for packet in container.demux(stream):
                waited_s += time.monotonic() - asked
                if self._stop.is_set():
                    return
                with suppress(av.error.InvalidDataError):
                    yield from stream.decode(packet)
                asked = time.monotonic()

        for frame in timed(pictures(), stream, start_s):
            # Only a live sender keeps its reader waiting for most of the time that its frames last.
            self._is_paced |= not self.duration_s and waited_s > max(0.5 * (frame.time_s - start_s), 0.5)
            yield frame

    def _put(self, item: Frame | BaseException | None) -> None:
        with self._changed:
            if isinstance(item, Frame):
                self._changed.wait_for(lambda: self._is_paced or len(self._backlog) < BACKLOG or self._stop.is_set())
                if len(self._backlog) >= BACKLOG:
                    self._backlog.popleft()
                    self.dropped += 1
            self._backlog.append(item)
            self._changed.notify_all()
