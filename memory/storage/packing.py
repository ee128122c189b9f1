"""Arrays and derived values as they are stored. Nothing is pickled."""

import base64
import json
import sqlite3
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np

from ...sensors.arrays import from_npy, to_npy


def pack_half(array: np.ndarray) -> bytes:
    return to_npy(array.astype(np.float16))


def unpack(data: bytes) -> np.ndarray:
    try:
        return from_npy(data)
    except ValueError as error:
        raise sqlite3.DatabaseError("a stored array can't be read") from error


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
        return {
            "npy": base64.b64encode(to_npy(value if value.dtype == np.float16 else value.astype(np.float32))).decode()
        }
    return {field.name: getattr(value, field.name) for field in fields(value)}
