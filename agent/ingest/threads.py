"""Holds NumPy to one thread while any agent is at work, and puts it back afterwards.

The matrices here are small, and its idle threads would spin on the cores that the models need. The setting belongs to
the process, so agents on different threads have to count together.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_guard = Lock()
_holders: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _guard:
        _holders.append(_holders[0] if _holders else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _guard:
            limit = _holders.pop()
            if not _holders:
                limit.restore_original_limits()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
