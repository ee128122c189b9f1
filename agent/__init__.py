"""The per-frame loop, question answering, the command line and the viewer.

Imports `memory` and `sensors`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..memory.places.scene import Place, Visit
    from ..sensors.data.captions import Caption
    from ..sensors.errors import HippocamError
    from ..sensors.sources.opening import open_source
    from .agent import Agent
    from .answers import Answer, Change, Evidence, Object
    from .live import LiveAgent
    from .rebuilding import rebuild
    from .settings import Settings

__all__ = [
    "Agent", "Answer", "Caption", "Change", "Evidence", "HippocamError", "LiveAgent", "Object", "Place", "Settings",
    "Visit", "open_source", "rebuild",
]  # fmt: skip

# Imported on first use, so that the command line can print its help, or refuse a bad file, at once.
_HOMES = {
    **dict.fromkeys(["Answer", "Change", "Evidence", "Object"], ".answers"),
    **dict.fromkeys(["Place", "Visit"], "..memory.places.scene"),
    "Agent": ".agent",
    "Caption": "..sensors.data.captions",
    "HippocamError": "..sensors.errors",
    "LiveAgent": ".live",
    "Settings": ".settings",
    "open_source": "..sensors.sources.opening",
    "rebuild": ".rebuilding",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
