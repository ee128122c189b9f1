"""Ways to keep a few of a stream's frames."""

from ...sensors.data.frames import Frame


class EverySecond:
    """Called on each frame in turn, it says whether that is the first of its second."""

    def __init__(self) -> None:
        self._next_s = 0

    def __call__(self, frame: Frame) -> bool:
        # Timestamps are rounded, so the frame of a whole second may claim to be just before it.
        second = int(frame.time_s + 0.002)
        if second < self._next_s:
            return False
        self._next_s = second + 1
        return True


class EvenSample:
    """At most `most` frames, and at least half as many, spread evenly over a stream of unknown length."""

    def __init__(self, most: int) -> None:
        self.frames: list[Frame] = []
        self._most = most
        self._is_due = EverySecond()
        self._seconds = 0
        self._stride = 1

    def add(self, frame: Frame) -> None:
        if not self._is_due(frame):
            return
        if self._seconds % self._stride == 0:
            self.frames.append(frame)
        if len(self.frames) > self._most:
            self.frames, self._stride = self.frames[::2], 2 * self._stride
        self._seconds += 1
