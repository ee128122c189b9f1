"""Writes a suite in VSI-Bench's layout."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from ...sensors.errors import HippocamError
from .questions import questions_of
from .truth import TrueRoom


def build_suite(rooms: Iterable[TrueRoom], out: Path) -> int:
    """Returns the number of questions."""
    rows = []
    for room in rooms:
        path = f"videos/{room.name}{room.video.suffix}"
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copytree(room.video, out / path, dirs_exist_ok=True) if room.video.is_dir() else shutil.copy(
            room.video, out / path
        )
        rows += [{"video_path": path, "scene_name": room.name} | row for row in questions_of(room)]
    if not rows:
        raise HippocamError("there is no room to ask about; make takes with `hippocam-eval render`")
    (out / "test.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return len(rows)
