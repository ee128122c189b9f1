"""Catches up with the records on a thread of its own, since a live source won't wait the seconds that this takes."""

import logging
from collections.abc import Callable
from threading import Event, Thread

log = logging.getLogger(__name__)


class BackgroundUpdate:
    """Requests that come while it is at work are met by one more round."""

    def __init__(self, catch_up: Callable[[], None]) -> None:
        self._catch_up = catch_up
        self._is_wanted, self._is_over = Event(), False
        self._thread = Thread(target=self._work, name="hippocam deriver", daemon=True)
        self._thread.start()

    def request(self) -> None:
        self._is_wanted.set()

    def close(self) -> None:
        self._is_over = True
        self._is_wanted.set()
        self._thread.join()

    def _work(self) -> None:
        while self._is_wanted.wait() and not self._is_over:
            self._is_wanted.clear()
            try:
                self._catch_up()
            except Exception:
                # The records are safe, and whoever next asks or closes will meet the same fault.
                log.exception("Catching up failed")
