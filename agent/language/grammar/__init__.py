"""The grammar of questions. Each module adds its rules to the one grammar, and the earlier ones are preferred."""

# isort: off
from . import phrases, conditions, asking_time, asking_space, asking_things, framing  # noqa: F401
from .words import GRAMMAR, Context

__all__ = ["GRAMMAR", "Context"]
