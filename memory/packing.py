"""Arrays and derived values as they are stored. Nothing is pickled."""

import base64
import io
import json
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np


def pack(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def pack_half(array: np.ndarray) -> bytes:
    return pack(array.astype(np.float16))


def unpack(data: bytes) -> np.ndarray:
    return np.load(io.BytesIO(data), allow_pickle=False)


def unpacked(row: Iterable[Any]) -> list[Any]:
    return [unpack(value) if isinstance(value, bytes) else value for value in row]


def to_json(value: Any) -> str:
    """Dataclasses become objects, and arrays stay arrays."""
    return json.dumps(value, default=_encoded)


def from_json(text: str) -> Any:
    return json.loads(
        text, object_hook=lambda one: unpack(base64.b64decode(one["npy"])) if one.keys() == {"npy"} else one
    )


def _encoded(value: Any) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        return {"npy": base64.b64encode(pack(value.astype(np.float32))).decode()}
    return {field.name: getattr(value, field.name) for field in fields(value)}
