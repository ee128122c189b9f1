"""Model outputs kept on disk, keyed by the input's content, the checkpoint and the settings that shape them."""

import hashlib
import io
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np

from ..sensors.checkpoints import Checkpoint
from ..sensors.keyframes import KeyframeSelector, View
from ..sensors.lexicon import Lexicon
from ..sensors.models import Look, Models
from ..sensors.regions import Region
from ..sensors.sources import Frame

Arrays = Mapping[str, np.ndarray]


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(repr((part.shape, part.dtype)).encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(repr(part).encode())
    return hasher.hexdigest()[:32]


def source_digest(*modules: str) -> str:
    """Of the code of modules such as "sensors.regions", so that an edit to one can't reuse what it made before."""
    paths = (module.split(".") for module in modules)
    return digest(
        *(files(f"hippocam.{package}").joinpath(*rest[:-1], f"{rest[-1]}.py").read_bytes() for package, *rest in paths)
    )


class Cache:
    """With no folder it keeps nothing. Several processes may share one."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._sql = None
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            self._sql = sqlite3.connect(folder / "outputs.sqlite", isolation_level=None, timeout=60)
            self._sql.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, arrays BLOB)"
            )

    def arrays(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        if self._sql is None:
            return compute()
        if row := self._sql.execute("SELECT arrays FROM outputs WHERE key = ?", (key,)).fetchone():
            return dict(np.load(io.BytesIO(row[0]), allow_pickle=False))
        arrays, buffer = compute(), io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        self._sql.execute("INSERT OR REPLACE INTO outputs VALUES (?, ?)", (key, buffer.getvalue()))
        return arrays

    def array(self, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        return self.arrays(key, lambda: {"array": compute()})["array"]


class SharedKeyframes(KeyframeSelector):
    """Gives the same answer to everyone who pushes the same frame."""

    def __init__(self) -> None:
        super().__init__()
        self._latest: tuple[float, View | None] | None = None

    def push(self, frame: Frame) -> View | None:
        if self._latest is None or self._latest[0] != frame.time_s:
            self._latest = frame.time_s, super().push(frame)
        return self._latest[1]


class CachedModels(Models):
    def __init__(self, checkpoints: Mapping[str, Checkpoint], device: str, cache: Cache) -> None:
        super().__init__(checkpoints, device)
        self.cache = cache
        self.shared_keyframes = SharedKeyframes()

    def keyframe_selector(self) -> KeyframeSelector:
        """Methods that watch a video side by side track its points once between them."""
        return self.shared_keyframes

    def look(self, rgb: np.ndarray) -> Look:
        return _CachedLook(self, rgb)

    def embed_images(self, images: Sequence[np.ndarray]) -> np.ndarray:
        embed = super().embed_images
        return self.cache.array(digest(self.identity, "images", *images), lambda: embed(images))

    @cached_property
    def identity(self) -> str:
        code = source_digest("sensors.image_text", "sensors.appearance", "sensors.detector")
        return digest([checkpoint.revision for checkpoint in self.checkpoints.values()], self.runtime, code)

    @cached_property
    def regions_code(self) -> str:
        return source_digest("sensors.regions", "sensors.segments", "sensors.lexicon")


class _CachedLook(Look):
    def __init__(self, models: CachedModels, rgb: np.ndarray) -> None:
        super().__init__(models, rgb)
        self._cache, self._code, self._key = models.cache, models.regions_code, digest(models.identity, rgb)

    def moment(self) -> np.ndarray:
        return self._cache.array(digest(self._key, "moment"), super().moment)

    def place(self) -> np.ndarray:
        return self._cache.array(digest(self._key, "place"), super().place)

    def regions(self, lexicon: Lexicon) -> list[Region]:
        propose = super().regions

        def compute() -> Arrays:
            regions = propose(lexicon)
            return {
                "boxes": np.array([region.box for region in regions]),
                "scores": np.array([region.score for region in regions]),
                "labels": np.array([region.label or "" for region in regions]),
                "looks": np.array([region.appearance for region in regions], np.float16),
            }

        found = self._cache.arrays(digest(self._key, self._code, lexicon.vectors, lexicon.families), compute)
        rows = zip(found["boxes"], found["scores"].tolist(), found["labels"].tolist(), found["looks"])
        return [Region(box, score, label or None, look) for box, score, label, look in rows]
