"""The one error that users see."""

import re


class HippocamError(Exception):
    """A fault of the input or the setting, with a message that names its cause."""


def without_secrets(text: str) -> str:
    """With the user, password and query of each URL left out."""
    return re.sub(r"(\w+://)(?:\S*@)?([^\s?]*)(?:\?\S*?(?=:?(?:\s|$)))?", r"\1\2", text)
