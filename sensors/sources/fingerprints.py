"""What tells one recording from another."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from ..cache import digest

SAMPLES, SAMPLE_BYTES = 64, 4096


def fingerprint_of(path: Path, *more: object) -> str:
    """The same for as long as the files are untouched, and are read with the same options."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return digest([(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files], more)


def full_path(path: Path) -> str:
    """As text that can be stored, whatever bytes its names hold."""
    return os.fsencode(os.path.realpath(path)).decode(errors="backslashreplace")


def content_of(path: Path) -> str:
    """A digest of sizes and evenly spread samples, so that it is quick for any length. A copy has the same."""
    files = sorted(file for file in path.iterdir() if not file.name.startswith(".")) if path.is_dir() else [path]
    hasher, samples = hashlib.sha256(), max(SAMPLES // max(len(files), 1), 2)
    for file in filter(Path.is_file, files):
        size = file.stat().st_size
        hasher.update(size.to_bytes(8, "little"))
        with suppress(PermissionError), file.open("rb") as stream:
            for number in range(samples):
                stream.seek(max(size - SAMPLE_BYTES, 0) * number // (samples - 1))
                hasher.update(stream.read(SAMPLE_BYTES))
    return hasher.hexdigest()[:32]
