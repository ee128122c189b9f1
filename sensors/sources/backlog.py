"""The frames that have arrived and are not yet watched."""

import threading
from collections import deque

from ..data.frames import Frame

# About two seconds: enough to ride out a keyframe without losing the tracks.
MOST_FRAMES = 60

Item = Frame | BaseException | None


class Backlog:
    """Between one thread that reads and one that watches. None ends the frames, and so does an error."""

    def __init__(self) -> None:
        self._items = deque[Item]()
        self._changed = threading.Condition()
        self._is_ended = False

    def __len__(self) -> int:
        return len(self._items)

    def add(self, frame: Frame, patience_s: float | None) -> bool:
        """Wait that long for room, or for ever if None, and then give up the oldest frame. Returns whether it did."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._items) < MOST_FRAMES or self._is_ended, patience_s)
            if self._is_ended:
                return False
            if is_full := len(self._items) >= MOST_FRAMES:
                self._items.popleft()
            self._items.append(frame)
            self._changed.notify_all()
            return is_full

    def end(self, error: BaseException | None = None) -> None:
        with self._changed:
            self._is_ended = True
            self._items.append(error)
            self._changed.notify_all()

    def take(self) -> Frame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._items)
            item = self._items.popleft()
            self._changed.notify_all()
        if isinstance(item, BaseException):
            raise item
        return item
