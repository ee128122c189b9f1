"""Arrays and derived values as they are stored. Nothing is pickled."""

import base64
import io
import json
import sqlite3
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy


def pack(array: np.ndarray) -> bytes:
    """In NumPy's .npy format. Its header takes far longer than a small array's values, so each is made once."""
    return _header(array.dtype, array.shape) + array.tobytes()


def pack_half(array: np.ndarray) -> bytes:
    return pack(array.astype(np.float16))


def unpack(data: bytes) -> np.ndarray:
    start = 10 + int.from_bytes(data[8:10], "little")
    try:
        shape, is_fortran, dtype = _layout(data[8:start])
        return np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if is_fortran else "C").copy()
    except (ValueError, SyntaxError, TokenError) as error:
        raise sqlite3.DatabaseError("a stored array can't be read") from error


@lru_cache(4096)
def _header(dtype: np.dtype, shape: tuple[int, ...]) -> bytes:
    buffer = io.BytesIO()
    npy.write_array_header_1_0(buffer, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return buffer.getvalue()


@lru_cache(4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    return npy.read_array_header_1_0(io.BytesIO(header))


def unpacked(row: Iterable[Any]) -> list[Any]:
    return [unpack(value) if isinstance(value, bytes) else value for value in row]


def to_json(value: Any) -> str:
    """Dataclasses become objects, and arrays stay arrays."""
    return json.dumps(value, default=_encoded)


def from_json(text: str) -> Any:
    try:
        return json.loads(
            text, object_hook=lambda one: unpack(base64.b64decode(one["npy"])) if one.keys() == {"npy"} else one
        )
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError("a stored value can't be read") from error


def _encoded(value: Any) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        return {"npy": base64.b64encode(pack(value.astype(np.float32))).decode()}
    return {field.name: getattr(value, field.name) for field in fields(value)}
