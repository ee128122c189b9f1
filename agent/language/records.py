"""What every part of a query is: a frozen record that checks its own fields, prints as Python and travels as JSON."""

import math
from collections.abc import Callable, Iterator
from dataclasses import MISSING, dataclass, fields, replace
from functools import cache
from types import UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin, get_type_hints

from ...sensors.errors import HippocamError

LONGEST_PHRASE, MOST_ITEMS, MOST_RECORDS = 400, 26, 100


class QueryError(HippocamError):
    """A query that is malformed."""


@dataclass(frozen=True, repr=False)
class Record:
    def __post_init__(self) -> None:
        for name, kind in _types(type(self)).items():
            if isinstance(value := getattr(self, name), list):
                object.__setattr__(self, name, value := tuple(value))
            if not _fits(value, kind):
                raise QueryError(f"{type(self).__name__}.{name} takes {_wanted(kind)}, not {repr(value)[:80]}")
        if sum(1 for _ in self.walk()) > MOST_RECORDS:
            raise QueryError(f"a query may have {MOST_RECORDS} parts")
        if fault := self._fault():
            raise QueryError(f"{type(self).__name__} {fault}")

    def _fault(self) -> str | None:
        """What is wrong with it, beyond the types of its fields."""
        return None

    def walk(self) -> Iterator["Record"]:
        """Itself and every record within it, outermost first."""
        yield self
        for value in vars(self).values():
            for one in value if isinstance(value, tuple) else (value,):
                if isinstance(one, Record):
                    yield from one.walk()

    def rewritten(self, change: Callable[["Record"], "Record | None"]) -> Self:
        """With each record within it replaced where `change` gives another."""

        def anew(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(anew, value))
            return (change(value) or value.rewritten(change)) if isinstance(value, Record) else value

        return replace(self, **{name: anew(value) for name, value in vars(self).items()})

    def to_json(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            return (
                list(map(plain, value))
                if isinstance(value, tuple)
                else value.to_json()
                if isinstance(value, Record)
                else value
            )

        return {"op": type(self).__name__} | {name: plain(value) for name, value, _ in self._given()}

    @classmethod
    def from_json(cls, given: Any) -> Self:
        """Raises HippocamError for anything but a record of this class."""
        if not isinstance(found := _read(given, MOST_RECORDS), cls):
            raise QueryError(f"expected {_wanted(cls)}, not {repr(given)[:80]}")
        return found

    @classmethod
    def signature(cls) -> str:
        """Its fields and their types, in a line."""
        own = (field.name for field in fields(cls) if not field.kw_only)
        return f"{cls.__name__}({', '.join(f'{name}: {_wanted(_types(cls)[name])}' for name in own)})"

    def __repr__(self) -> str:
        parts = (f"{name}=" * (not is_first) + repr(value) for name, value, is_first in self._given())
        return f"{type(self).__name__}({', '.join(parts)})"

    def _given(self) -> Iterator[tuple[str, Any, bool]]:
        """The fields that aren't at their defaults, and whether each could be passed by position."""
        is_unbroken = True
        for field in sorted(fields(self), key=lambda field: bool(field.kw_only)):
            value = getattr(self, field.name)
            is_given = field.compare and (field.default is MISSING or value != field.default)
            is_unbroken &= is_given and not field.kw_only
            if is_given:
                yield field.name, value, is_unbroken


def concrete(base: type[Record]) -> list[type[Record]]:
    """The classes under this one that a query can be made of."""
    return [leaf for one in base.__subclasses__() for leaf in concrete(one) or [one]]


def _read(given: Any, depth: int) -> Any:
    if depth < 0:
        raise QueryError(f"a query may have {MOST_RECORDS} parts")
    if isinstance(given, list):
        return tuple(_read(one, depth - 1) for one in given)
    if not isinstance(given, dict):
        return given
    kind = next((one for one in concrete(Record) if one.__name__ == given.get("op")), None)
    if kind is None:
        raise QueryError(f"there is no operation {repr(given.get('op'))[:80]}")
    try:
        return kind(**{name: _read(value, depth - 1) for name, value in given.items() if name != "op"})
    except TypeError:
        raise QueryError(f"the fields must be those of {kind.signature()}") from None


@cache
def _types(kind: type[Record]) -> dict[str, Any]:
    return get_type_hints(kind)


def _fits(value: Any, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if origin in (Union, UnionType):
        return any(_fits(value, one) for one in arguments)
    if origin is tuple:
        return isinstance(value, tuple) and len(value) <= MOST_ITEMS and all(_fits(one, arguments[0]) for one in value)
    if origin is dict:
        return isinstance(value, dict) and all(isinstance(one, str) for one in (*value, *value.values()))
    if kind is str:
        return isinstance(value, str) and bool(value.strip()) and len(value) <= LONGEST_PHRASE and value.isprintable()
    if kind in (int, float):
        return type(value) in (int, kind) and 0 <= value < 2**63 and math.isfinite(value)
    return isinstance(value, kind) and not (issubclass(kind, Record) and concrete(type(value)))


def _wanted(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return " | ".join(f'"{one}"' for one in arguments)
    if origin is tuple:
        return f"up to {MOST_ITEMS} of [{_wanted(arguments[0])}]"
    if origin is dict:
        return "a mapping of text to text"
    plain = {
        str: f"text of up to {LONGEST_PHRASE} characters",
        int: "a whole number",
        float: "a number",
        type(None): "null",
    }
    return " | ".join(map(_wanted, arguments)) if origin else plain.get(kind) or kind.__name__
