"""Finds the source that a user means. It never guesses, since what it finds is about to be forgotten."""

import os
import re
from pathlib import Path

from ...sensors.errors import HippocamError, without_secrets
from ...sensors.sources.fingerprints import content_of, full_path
from .records import SourceRecord
from .store import Store


def sources_called(store: Store, name: str | Path | int | None) -> list[SourceRecord]:
    """By number, path or name: one source, or each watch of one recording. None will do where there is only one."""
    sources = list(store.sources().values())
    if name is None:
        found = sources
    elif isinstance(name, int):
        found = [one for one in sources if one.id == name]
    else:
        found = _matches(sources, os.fspath(name))
    if len({(one.path, one.content) if one.path else one.id for one in found}) == 1:
        return found
    shown = without_secrets(str(name))
    if not found:
        raise HippocamError(f"there is no source {shown or 'with no name'}; the memory has {_listing(sources)}")
    cause = "the memory has several sources" if name is None else f"{shown} could mean several sources"
    raise HippocamError(f"{cause}; give the number of one, as in '#{found[0].id}': {_listing(found)}")


def _matches(sources: list[SourceRecord], name: str) -> list[SourceRecord]:
    numbered = [one for one in sources if re.fullmatch(f"#?{one.id}", name)]
    if not name or (numbered and name.startswith("#")):
        return numbered
    path, label = Path(os.path.expanduser(name)), without_secrets(name)  # noqa: PTH111, as ~nobody is no error here
    exists, where = os.path.exists(path), full_path(path)  # noqa: PTH110, as a name may be too long for a path
    there = [one for one in sources if one.path == where]
    if there and exists:
        content = content_of(path)
        if not (same := [one for one in there if one.content == content]) and not numbered:
            raise HippocamError(f"{name} has changed since it was watched; give a number: {_listing(there)}")
        # A folder's photos are one source and each of its videos another, and its path could mean any of them.
        there = same + [one for one in sources if one.path and Path(one.path).parent == Path(where)]
    # A recording's name depends on the folder that it was typed in, so it counts only where the path leads nowhere.
    by_name = [one for one in sources if one.path is None or not (there or exists)]
    named = [one for one in by_name if one.name in (name, label, where, str(path))]
    if not (there or exists):
        named += [one for one in by_name if one.short_name == name]
    return [one for one in sources if one in (*numbered, *there, *named)]


def _listing(sources: list[SourceRecord]) -> str:
    return ", ".join(f"{one.id} ({one.path or one.name})" for one in sources) or "none"
