"""Arrays as bytes, in NumPy's .npy format.

`np.load` reads a header through Python's own parser, which is slow, and in 3.11 fails when two threads are in it.
"""

import io
import re
from functools import lru_cache

import numpy as np
from numpy.lib import format as npy

HEADER = re.compile(rb"\{'descr': '([<>|][biufU]\d+)', 'fortran_order': (True|False), 'shape': \(([\d, ]*)\), \}")


def to_npy(array: np.ndarray) -> bytes:
    return _header(array.dtype, array.shape) + array.tobytes()


def from_npy(data: bytes) -> np.ndarray:
    """Raises ValueError for anything but a plain array."""
    start = 10 + int.from_bytes(data[8:10], "little")
    shape, is_fortran, dtype = _layout(data[10:start])
    return np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if is_fortran else "C").copy()


@lru_cache(4096)
def _header(dtype: np.dtype, shape: tuple[int, ...]) -> bytes:
    buffer = io.BytesIO()
    npy.write_array_header_1_0(buffer, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return buffer.getvalue()


@lru_cache(4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    if not (found := HEADER.match(header)):
        raise ValueError("not the header of an array")
    try:
        dtype = np.dtype(found[1].decode())
    except TypeError as error:
        raise ValueError("not the type of an array") from error
    return tuple(map(int, re.findall(rb"\d+", found[3]))), found[2] == b"True", dtype
