"""The grammar of questions. Each module adds its rules to the one grammar, and the earlier ones are preferred."""

# isort: off
from . import phrases, conditions, holdings, connectives, subjects  # noqa: F401
from . import asking_time, asking_space, asking_counts, asking_things, asking_whether, framing  # noqa: F401
from .words import GRAMMAR, Context

__all__ = ["GRAMMAR", "Context"]
