"""What HLS needs beyond FFmpeg's own reading of it."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit
from urllib.request import urlopen

import av
import av.error

from .decoding import open_container
from .tls import tls_context, tls_fault

PLAYLIST = re.compile(r"https?://[^?]+\.m3u8(?:\?.*)?", re.IGNORECASE)
# It is silent between its segments, which may last 10 s, and FFmpeg may look for the next one as late again.
TIMEOUTS_BETWEEN_SEGMENTS = 3
# FFmpeg starts three segments back: half a minute at 60 frames a second.
REMEMBERED_PICTURES = 1800


class Hls:
    """One stream, over all its connections."""

    def __init__(self, timeout_s: float) -> None:
        self.fault: str | None = None
        """Why a part could not be fetched on this connection."""
        self._timeout_s = timeout_s
        self._options: Mapping[str, str] = {}
        self._seen = deque[tuple[int | None, bytes]](maxlen=REMEMBERED_PICTURES)

    def opening_of(self, url: str, options: dict[str, str]) -> tuple[str, dict[str, Any]]:
        """FFmpeg doesn't hand its TLS options on to the parts of a playlist, so over HTTPS they are opened here."""
        self.fault, self._options, url = None, options, self._redirected(url)
        how = {"options": options, "timeout": (self._timeout_s, TIMEOUTS_BETWEEN_SEGMENTS * self._timeout_s)}
        if url.casefold().startswith("https"):
            how |= {"format": "hls", "io_open": self._fetch, "options": options | {"http_persistent": "0"}}
        return url, how

    def new(self, pictures: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """Without those of the last connection. Stamps alone won't tell, as a sender that restarts uses them again."""
        watched = set(self._seen)
        for picture in pictures:
            sample = picture.to_ndarray(width=8, height=8, format="gray", interpolation="POINT")
            if (mark := (picture.pts, sample.tobytes())) not in watched:
                self._seen.append(mark)
                yield picture

    def _redirected(self, url: str) -> str:
        """Its parts are named from where it leads. If that can't be found out, it is left for FFmpeg to say why."""
        with suppress(OSError, ValueError, HTTPException):
            parts = urlsplit(url)
            bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
            with urlopen(bare, timeout=self._timeout_s, context=tls_context()) as reply:
                return url if reply.url == bare else reply.url
        return url

    def _fetch(self, url: str, _flags: int, options: Mapping[str, str]) -> io.BytesIO:
        try:
            with open_container(
                url, format="data", options={**options, **self._options}, timeout=self._timeout_s
            ) as part:
                return io.BytesIO(b"".join(map(bytes, part.demux())))
        except av.error.FFmpegError as error:
            # If it were raised, PyAV might print it, with the URL's password.
            self.fault = tls_fault(error, url.removeprefix("crypto+"), self._timeout_s) or error.strerror
            return io.BytesIO()
