"""Where a watch of several recordings goes on after it was cut off."""

from collections.abc import Sequence

from ...memory.storage.erasure import PASSED_OVER
from ...memory.storage.records import SourceRecord
from ...memory.storage.store import Store
from ...sensors.cache import digest
from ...sensors.data.frames import Source
from ...sensors.sources.fingerprints import content_of, full_path
from ...sensors.sources.folders import parts_of


def unwatched(store: Store, given: Sequence[Source]) -> list[Source]:
    """A folder's recordings one by one. If this very watch was cut off, they start with the one that it had reached."""
    sources = [part for source in given for part in parts_of(source)]
    stored, forgotten = list(store.sources().values()), store.database.fact(PASSED_OVER) or []
    kept = [one for one in sources if not (forgotten and one.path and digest(content_of(one.path)) in forgotten)]
    for at, source in enumerate(kept[: len(stored)]):
        is_cut_off = source.fingerprint and stored[-1].unfinished == source.fingerprint
        if is_cut_off and all(map(_is_stored_as, kept[: at + 1], stored[-1 - at :])):
            return kept[at:]
    return sources


def _is_stored_as(source: Source, stored: SourceRecord) -> bool:
    if source.path and stored.path:
        return (full_path(source.path), content_of(source.path)) == (stored.path, stored.content)
    return source.name == stored.name
