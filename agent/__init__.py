"""The per-frame loop, question answering and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..memory.scene import Place, Visit
    from ..sensors.errors import HippocamError
    from ..sensors.opening import open_source
    from .agent import Agent
    from .answers import Answer, Evidence, Object
    from .settings import Settings

__all__ = ["Agent", "Answer", "Evidence", "HippocamError", "Object", "Place", "Settings", "Visit", "open_source"]

# Imported on first use, so that the command line can print its help, or refuse a bad file, at once.
_HOMES = {
    **dict.fromkeys(["Answer", "Evidence", "Object"], ".answers"),
    **dict.fromkeys(["Place", "Visit"], "..memory.scene"),
    "Agent": ".agent",
    "HippocamError": "..sensors.errors",
    "Settings": ".settings",
    "open_source": "..sensors.opening",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
