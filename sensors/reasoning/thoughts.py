"""Parts what a model answers from what it thinks aloud first."""

import re

THINKING_TOKENS = 8192
"""The room that a model gets beyond its answer's, once it has shown that it needs more."""

# The marks that open and close a thought, as the families of models write them.
MARKS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
}
OPENING, CLOSING = (re.compile("|".join(map(re.escape, marks))) for marks in (MARKS, MARKS.values()))


def has_thought(text: str) -> bool:
    return OPENING.search(text) is not None


def answer_in(text: str) -> str | None:
    """What follows the last thought, or None if that never ended. A chat template may have opened the first."""
    rest = CLOSING.split(text)[-1]
    return None if has_thought(rest) else rest.strip()


def open_thought(prompt: str) -> str:
    """The mark that a chat template ends on, if it starts the model's thought for it."""
    return next((mark for mark in MARKS if prompt.rstrip().endswith(mark)), "")
