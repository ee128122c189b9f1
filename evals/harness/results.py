"""A run's folder: predictions that survive a kill, and the record of how they were made."""

import json
import os
import platform
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...sensors.errors import HippocamError
from ..benchmarks.datasets import Row, read_rows, showing_of, video_of
from ..benchmarks.metrics import summarise_splits

PREDICTIONS, RESULTS = "predictions.jsonl", "results.json"
ADDED_COLUMNS = ("prediction", "moments", "error")
PACKAGES = ("hippocam", "torch", "transformers", "open_clip_torch", "numpy", "av", "opencv-python-headless")


def row_key(row: Row) -> str:
    return json.dumps({key: value for key, value in row.items() if key not in ADDED_COLUMNS}, sort_keys=True)


class RunFolder:
    """Holds one method's results. It takes more questions later only under the same `setup`."""

    def __init__(self, folder: Path, setup: Mapping[str, Any]) -> None:
        self.folder = folder
        self._setup = json.loads(json.dumps(setup))
        self._rows: dict[str, Row] = {}
        self._timings: dict[str, dict[str, float]] = {}
        self._peak_mb = 0
        self._asked: list[str] = []
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / ".lock", timeout=0)
        try:
            self._lock.acquire()
        except Timeout as error:
            raise HippocamError(f"another run is writing to {folder}") from error
        try:
            self._resume()
        except BaseException:
            self.close()
            raise

    def _resume(self) -> None:
        if (self.folder / RESULTS).exists():
            earlier = read_results(self.folder)
            if changed := [key for key, value in self._setup.items() if earlier.get(key) != value]:
                raise HippocamError(f"{self.folder} holds a run with another {changed[0]}; choose another --out")
            self._timings, self._peak_mb = earlier["videos"], earlier["peak_memory_mb"] or 0
            if (self.folder / PREDICTIONS).exists():
                self._rows = {row_key(row): row for row in read_rows(self.folder / PREDICTIONS)}
        elif (self.folder / PREDICTIONS).exists():
            raise HippocamError(f"{self.folder} holds predictions that were made elsewhere; choose another --out")

    def expect(self, rows: Sequence[Row]) -> None:
        self._asked = [row_key(row) for row in rows]
        self._write_results()

    def lacks(self, row: Row) -> bool:
        """A video that was broken is tried again."""
        done = self._rows.get(row_key(row))
        return done is None or "error" in done

    def add(self, rows: Sequence[Row], seconds: float, video_s: float) -> None:
        """One video's rows, with their predictions."""
        self._rows |= {row_key(row): row for row in rows}
        self._timings[showing_of(rows[0])] = {"seconds": round(seconds, 2), "video_s": round(video_s, 2)}
        _replace(self.folder / PREDICTIONS, "".join(json.dumps(row) + "\n" for row in self._rows.values()))
        self._write_results()

    def results(self) -> dict[str, Any]:
        """Of the questions that this run was asked for."""
        rows = [self._rows[key] for key in self._asked if key in self._rows]
        self._peak_mb = max(self._peak_mb, _peak_memory_mb())
        return {
            **(summarise_splits(rows) if rows else {"score": None}),
            "complete": len(rows) == len(self._asked),
            "broken": {video_of(row): row["error"] for row in rows if "error" in row},
            **self._setup,
            "seconds": round(sum(timing["seconds"] for timing in self._timings.values()), 2),
            "peak_memory_mb": self._peak_mb or None,
            "videos": self._timings,
            "versions": {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
            "machine": {"system": platform.system(), "processor": platform.machine(), "cores": os.cpu_count()},
        }

    def close(self) -> None:
        self._lock.release()

    def _write_results(self) -> None:
        _replace(self.folder / RESULTS, json.dumps(self.results(), indent=2) + "\n")


def read_results(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / RESULTS).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise HippocamError(f"can't read {folder / RESULTS}: {error}") from error


def read_predictions(path: Path) -> list[Row]:
    """Rows with a `prediction`: ours, anyone's in the same form, or the samples that lmms-eval logs."""
    rows = []
    for row in read_rows(path / PREDICTIONS if path.is_dir() else path):
        if "filtered_resps" in row:
            nested = next((value for value in row.values() if isinstance(value, dict) and "question" in value), {})
            row = {"answer": row.get("target"), **nested, "prediction": row["filtered_resps"][0]}
        if "prediction" not in row:
            raise HippocamError(f"{path}: a row has no prediction, only {', '.join(row)}")
        rows.append(row)
    if not rows:
        raise HippocamError(f"{path} holds no predictions")
    return rows


def _replace(path: Path, text: str) -> None:
    with path.with_suffix(".part").open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    path.with_suffix(".part").replace(path)


def _peak_memory_mb() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
