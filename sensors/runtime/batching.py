"""Runs together what several threads ask of one network, since a GPU takes many pictures as quickly as one."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock

import numpy as np

LARGEST_BATCH = 32

Request = tuple[np.ndarray, Future[list[np.ndarray]]]


class Batcher:
    """Nobody waits for a batch to fill: whoever gets the network takes along all who queued meanwhile."""

    def __init__(self, run: Callable[[np.ndarray], list[np.ndarray]]) -> None:
        self._run = run
        self._arrivals = deque[Request]()
        self._waiting: list[Request] = []
        self._turn = Lock()

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        outputs = Future[list[np.ndarray]]()
        self._arrivals.append((batch, outputs))
        with self._turn:
            while not outputs.done():
                self._waiting += [self._arrivals.popleft() for _ in range(len(self._arrivals))]
                self._serve([one for one in self._waiting if one[0].shape[1:] == batch.shape[1:]][:LARGEST_BATCH])
                self._waiting = [one for one in self._waiting if not one[1].done()]
        return outputs.result()

    def _serve(self, requests: list[Request]) -> None:
        batches, futures = zip(*requests)
        ends = np.cumsum(list(map(len, batches)))[:-1]
        try:
            parts = [np.split(output, ends) for output in self._run(np.concatenate(batches))]
        except Exception as fault:
            for future in futures:
                future.set_exception(fault)
        else:
            for future, *own in zip(futures, *parts):
                future.set_result(own)
