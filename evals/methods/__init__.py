"""The methods that the harness can run, and the interface through which a researcher adds one.

Imports `cambrian`, `benchmarks` and `models`.
"""

import sys
from importlib import import_module
from pathlib import Path

from ...sensors.data.frames import Frame
from ...sensors.errors import HippocamError
from ..benchmarks.datasets import Question
from .base import Method, Reply, Workshop

__all__ = ["BUILT_IN", "Frame", "Method", "Question", "Reply", "Workshop", "find_method"]

BUILT_IN = {
    "agent": ".ours:Hippocam",
    "reset": ".ours:ResetAtSurprise",
    "cambrian": ".cambrian_count:CambrianCount",
    "cambrian-adjacent": ".cambrian_count:AdjacentCount",
    "cambrian-memory": ".cambrian_recall:CambrianRecall",
    "nosense": ".nosense:NoSense",
    "constant": ".base:BestConstant",
    "blind": ".prompted:Blind",
    "single-frame": ".prompted:SingleFrame",
    "captions": ".prompted:CaptionsOnly",
    "tracker": ".detections:TrackerIds",
    "together": ".detections:MostSeenTogether",
    "single-step": ".retrieval:SingleStep",
    "mean-similarity": ".retrieval:MeanSimilarity",
    "window-leak": ".retrieval:WindowLeak",
}


def find_method(name: str, suite: str) -> type[Method]:
    """A built-in name, or `module:Class` from the working folder or the installed packages."""
    if (name, suite) == ("cambrian", "recall"):
        name = "cambrian-memory"
    module, _, attribute = BUILT_IN.get(name, name).partition(":")
    if not attribute:
        raise HippocamError(f"there is no method {name}; give module:Class, or one of {', '.join(BUILT_IN)}")
    if name not in BUILT_IN and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        method = getattr(import_module(module, __package__), attribute)
    except (ImportError, AttributeError) as error:
        raise HippocamError(f"can't load the method {name}: {error}") from error
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise HippocamError(f"{name} must be a subclass of hippocam.evals.methods.Method")
    if suite not in method.suites:
        raise HippocamError(f"the method {name} can't answer the {suite} suite")
    return method
