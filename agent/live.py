"""An agent for a control loop: `observe` only hands the frame over, and a worker does the watching."""

import threading
from collections import deque
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..memory.places.scene import Place
from ..sensors.data.frames import checked_time
from ..sensors.data.images import checked_rgb
from ..sensors.errors import HippocamError
from ..sensors.perception.models import Models
from .agent import Agent
from .answers import Answer, Evidence, Object
from .language.queries import Query
from .settings import Settings

BACKLOG = 60


class LiveAgent:
    """When the worker falls behind, the oldest waiting frames go, and `dropped` counts them.

    Call `begin` and `observe` from one thread, and the rest from any. Callbacks run on threads of the agent's.
    """

    def __init__(self, memory: str | Path, settings: Settings | None = None, models: Models | None = None) -> None:
        self.dropped = 0
        self._writer = Agent(memory, settings, models)
        try:
            self._writer.get_ready()
            # Questions read snapshots of their own, so that a slow one costs no frames.
            self._reader = Agent(memory, settings, self._writer.models)
        except BaseException:
            self._writer.abandon()
            raise
        self._frames = deque[Callable[[], None]](maxlen=BACKLOG)
        self._jobs = SimpleQueue[Callable[[], None] | None]()
        self._is_woken = False
        self._time_s: float | None = None
        self._fault: BaseException | None = None
        self._worker = threading.Thread(target=self._work, name="hippocam", daemon=True)
        self._worker.start()

    def begin(self, name: str, started_at: datetime | None = None, world: str | None = None, **camera: Any) -> None:
        """`camera` takes the keywords of `Agent.begin`: rotate, crop, mask, distortion and distortion_model."""
        self._jobs.put(partial(self._writer.begin, name, started_at, world, **camera))
        self._frames, self._time_s, self._is_woken = deque(maxlen=BACKLOG), None, False

    def observe(
        self,
        rgb: np.ndarray,
        time_s: float,
        depth_m: np.ndarray | None = None,
        world_from_camera: np.ndarray | None = None,
        intrinsics: ArrayLike | None = None,
    ) -> None:
        """The arrays are copied. A fault that the worker finds in them is raised by the next call."""
        self._raise_fault()
        if not self._worker.is_alive():
            raise HippocamError("this agent is closed; open the memory again")
        time_s, rgb = checked_time(time_s, self._time_s), checked_rgb(rgb)
        readings = (
            None if one is None else _copied(np.asarray(one)) for one in (depth_m, world_from_camera, intrinsics)
        )
        self.dropped += len(self._frames) == BACKLOG
        self._frames.append(partial(self._writer.observe, _copied(rgb), time_s, *readings))
        self._time_s = time_s
        if not self._is_woken:
            self._is_woken = True
            self._jobs.put(partial(self._drain, self._frames))

    def flush(self) -> None:
        """Wait until every frame given so far is in the memory."""
        done = threading.Event()
        self._jobs.put(done.set)
        while not done.wait(0.1) and self._worker.is_alive():
            pass
        self._raise_fault()

    def on(self, event: str, callback: Callable[[Any], object]) -> None:
        self._writer.on(event, callback)

    def tell_me(self, request: str, callback: Callable[[Evidence], object]) -> None:
        self._writer.tell_me(request, callback)

    def ask(self, question: str | Query, at: float | None = None) -> Answer:
        return self._reader.ask(question, at)

    def objects(self) -> list[Object]:
        return self._reader.objects()

    def places(self) -> list[Place]:
        return self._reader.places()

    def close(self) -> None:
        """Watches what is still waiting."""
        self._jobs.put(None)
        self._worker.join()
        try:
            self._writer.close()
        finally:
            self._reader.close()
        self._raise_fault()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _work(self) -> None:
        with self._writer.deriving_aside():
            while job := self._jobs.get():
                self._try(job)

    def _drain(self, frames: deque[Callable[[], None]]) -> None:
        self._is_woken = False
        for _ in range(len(frames)):
            self._try(frames.popleft())

    def _try(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as fault:
            self._fault = self._fault or fault

    def _raise_fault(self) -> None:
        fault, self._fault = self._fault, None
        if fault:
            raise fault


def _copied(array: np.ndarray) -> np.ndarray:
    """`copy` would let go of Python's lock, and getting it back from a busy worker takes 5 ms."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)
