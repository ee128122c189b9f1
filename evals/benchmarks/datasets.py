"""VSI-SUPER, VSI-Bench and the rendered suites, in their official layouts, from a folder or the hub."""

import json
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path, PurePosixPath

from ...sensors.cache import cache_folder, digest
from ...sensors.errors import HippocamError
from ...sensors.runtime.checkpoints import download
from .layouts import LAYOUTS, Row, layout_rows
from .metrics import is_count, split_of, truth_of
from .spatial import TASK, spatial_rows

TABLES = ["test*.parquet", "data/test*.parquet", "test*.jsonl"]


@dataclass(frozen=True)
class Question:
    """All that a method is told."""

    text: str
    options: tuple[str, ...] = ()
    scene_starts_s: tuple[float, ...] = ()
    parts: int = 0
    """The number of scenes to be named, if that is what is asked for."""

    @classmethod
    def of(cls, row: Row) -> "Question":
        lengths_s = [end_s - start_s for start_s, end_s in row.get("pieces") or ()]
        starts_s = tuple(accumulate(lengths_s, initial=0.0))[:-1]
        return cls(row["question"], tuple(row.get("options") or ()), starts_s, len(row.get("scenes") or ()))

    def naming(self, scenes: Sequence[int]) -> str:
        """A reply that names the effect's scene and the cause's, or the last of them alone."""
        named = (f"Scene {scene} for Part {part}" for part, scene in enumerate(scenes, 1))
        return ", ".join(named) if self.parts == 2 else f"Scene {scenes[-1]}"

    @property
    def prompt(self) -> str:
        """The benchmark's wording for a language model."""
        if self.options:
            listed = "\n".join(self.options)
            return f"{self.text}\nOptions:\n{listed}\nAnswer with the option's letter from the given choices directly."
        return f"{self.text}\nPlease answer the question using a single word or phrase."


def video_of(row: Row) -> str:
    return row.get("video_path") or f"{row['dataset']}/{row['scene_name']}.mp4"


def showing_of(row: Row) -> str:
    """Rows with the same showing are asked of one play of their video."""
    manner = [row.get(key) for key in ("pieces", "noise_s", "narration")]
    return video_of(row) + f" ({digest(manner)[:8]})" * any(manner)


class Dataset:
    """`location` is a folder, or a hub id whose archives are downloaded as their videos are needed."""

    def __init__(self, suite: str, location: str) -> None:
        self._hub_id = None
        self.folder = Path(location).expanduser()
        if not self.folder.is_dir():
            if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", location) or self.folder.parent.is_dir():
                raise HippocamError(f"{location}: no such folder, and not a hub id")
            self._hub_id = location
            self.folder = download(location, ["*.json"] if suite in LAYOUTS else TABLES, repo_type="dataset")
        self.revision = self.folder.name if self._hub_id else None
        self.rows = layout_rows(suite, self.folder) if suite in LAYOUTS else self._table_rows(suite, location)

    def _table_rows(self, suite: str, location: str) -> list[Row]:
        tables = next((found for pattern in TABLES if (found := sorted(self.folder.glob(pattern)))), None)
        if tables is None:
            raise HippocamError(f"{location} holds no test.parquet or test.jsonl")
        # VSI-Bench keeps its full table beside parts of it.
        tables = [table for table in tables if table.stem == "test"] or tables
        rows = [row for table in tables for row in read_rows(table)]
        if suite == "spatial" and not (rows := spatial_rows(rows)):
            raise HippocamError(f"{location} has no row with a question_type of VSI-Bench's")
        rows = [row for row in rows if TASK in row or row.get("question_type", "object_counting") == "object_counting"]
        for row in rows:
            _check(row, suite, location)
        return rows

    def select(self, splits: Sequence[str] = (), videos: Sequence[str] = (), limit: int | None = None) -> list[Row]:
        """`limit` keeps the first questions of each split."""
        for kind, wanted, key in (("split", splits, split_of), ("video", videos, video_of)):
            known = dict.fromkeys(map(key, self.rows))
            if unknown := [name for name in wanted if name not in known]:
                raise HippocamError(f"there is no {kind} {unknown[0]}; try one of {', '.join(list(known)[:30])}")
        chosen, taken = [], Counter[str]()
        for row in self.rows:
            if (not splits or split_of(row) in splits) and (not videos or video_of(row) in videos):
                taken[split_of(row)] += 1
                chosen += [row] * (limit is None or taken[split_of(row)] <= limit)
        if not chosen:
            raise HippocamError("no question is left to ask")
        return chosen

    def video(self, name: str) -> Path:
        """The video's file, unpacked into the user's cache folder if it is still in its archive."""
        parts = PurePosixPath(name).parts
        if ".." in parts or PurePosixPath(name).is_absolute():
            raise HippocamError(f"{name}: a video must lie inside its dataset")
        if (self.folder / name).exists():
            return self.folder / name
        if self._hub_id:
            download(self._hub_id, [f"{parts[0]}*.zip", name], self.revision, repo_type="dataset")
        for path in sorted(self.folder.glob("*.zip")):
            if path.name.startswith(parts[0]) and (unpacked := _unpacked(path, name)):
                return unpacked
        return self.folder / name


def read_rows(path: Path) -> list[Row]:
    """A Parquet or JSON Lines file."""
    try:
        if path.suffix == ".parquet":
            import pyarrow.parquet

            return pyarrow.parquet.read_table(path).to_pylist()
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except ValueError as error:
        raise HippocamError(f"can't read {path}: {str(error).splitlines()[0]}") from error
    return [_parsed(line, f"{path}, line {number}") for number, line in enumerate(lines, 1) if line.strip()]


def _parsed(line: str, where: str) -> Row:
    try:
        row = json.loads(line)
    except ValueError as error:
        raise HippocamError(f"{where}: not JSON: {error}") from error
    if not isinstance(row, dict):
        raise HippocamError(f"{where}: each line must hold one JSON object")
    return row


def _check(row: Row, suite: str, location: str) -> None:
    if not (row.get("question") and (row.get("video_path") or {"dataset", "scene_name"} <= set(row))):
        raise HippocamError(f"{location}: a row needs a question and a video_path, and one has only {', '.join(row)}")
    if TASK not in row and (is_count(row) or isinstance(truth_of(row), list)) != (suite == "count"):
        raise HippocamError(f"{location} is not a {suite} dataset: it has the answer {truth_of(row)!r}")
    if len(row.get("query_times") or ()) != len(row.get("answers") or ()):
        raise HippocamError(f"{location}: {video_of(row)} has unequal numbers of query_times and answers")


def _unpacked(path: Path, name: str) -> Path | None:
    try:
        with zipfile.ZipFile(path) as archive:
            member = next((one for one in archive.infolist() if f"/{one.filename}".endswith(f"/{name}")), None)
            if member is None:
                return None
            target = cache_folder() / "videos" / f"{digest(name, member.CRC, member.file_size)}{Path(name).suffix}"
            if not target.exists():
                target.parent.mkdir(exist_ok=True)
                with archive.open(member) as packed, target.with_suffix(".part").open("wb") as file:
                    shutil.copyfileobj(packed, file)
                target.with_suffix(".part").replace(target)
            return target
    except zipfile.BadZipFile as error:
        raise HippocamError(f"{path}: {error}") from error
