"""Tables of poses: TUM's, KITTI's, and any whose header names the columns."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import HippocamError
from .measurements import checked_pose
from .tables import Table, read_table
from .trajectory import matrices_of

log = logging.getLogger(__name__)

PLACING = ("x", "y", "z", "qx", "qy", "qz", "qw")
# For names in lower case, without their units and punctuation.
NAMES = {
    "time": r"t|ts|times?|sec(ond)?s?|.*(time|stamp)(s|sec|ms|us|ns)?",
    "frame": r"frame(id|index|idx|number|no)?",
    **{axis: rf"(t|p|prsr|loc|location|.*pos|.*position|.*translation|trans)?{axis}" for axis in "xyz"},
    **{f"q{axis}": rf"(q|qrs|r|.*quat|.*quaternion|.*orientation|rot|.*rotation){axis}" for axis in "xyzw"},
}
UNITS_M = {"mm": 0.001, "cm": 0.01, "m": 1.0}
UNIT = re.compile(r"[\[(](.*?)[\])]|_(mm|cm|m)$")
# Two decimals leave a quaternion's length within 0.01 of 1.
UNIT_LENGTH = 0.02


@dataclass(frozen=True)
class PoseFile:
    """Poses as they were written. With neither times nor frames, there is one for each frame."""

    name: str
    poses: np.ndarray
    """(count, 4, 4), with NaN where the tracker was lost."""
    times: np.ndarray | None = None
    """On the file's own clock, and in its unit."""
    frames: np.ndarray | None = None
    """The numbers of the frames that they go with."""
    is_in_metres: bool = False
    """Whether the format leaves no doubt of that."""


def read_poses(path: Path) -> PoseFile:
    table = read_table(path)
    heading, columns = _named_columns(table)
    clock = {name: table.numbers([columns[name]])[:, 0] for name in ("time", "frame") if name in columns}
    if columns:
        rows = table.numbers(columns[name] for name in PLACING)
        rows[:, :3] *= [UNITS_M.get(_unit(heading[columns[axis]]), 1.0) for axis in "xyz"]
    elif table.width in (7, 12, 16):
        rows = table.numbers(range(table.width))
    elif table.width in (8, 13, 17):
        clock, rows = {"time": table.numbers([0])[:, 0]}, table.numbers(range(1, table.width))
    else:
        raise HippocamError(
            f"{path} has {table.width} columns. Each line must be `time x y z qx qy qz qw` or a 3x4 matrix, "
            "unless a header names those columns"
        )
    known, lines = np.isfinite(np.column_stack([rows, *clock.values()])).all(1), np.array(list(table.rows))
    if not known.all():
        log.warning(
            "%s: %d line(s) lack a value and are left out, starting with line %d.",
            path,
            (~known).sum(),
            lines[~known][0],
        )
    poses = np.full((len(rows), 4, 4), np.nan)
    poses[known] = _poses(path, rows[known], lines[known])
    return PoseFile(str(path), poses, clock.get("time"), clock.get("frame"))


def pose_of(numbers: np.ndarray, where: str) -> np.ndarray:
    """From a 4x4 matrix or its top three rows. Trackers write infinities where they were lost."""
    if numbers.size not in (12, 16):
        raise HippocamError(f"{where}: a pose must be a 4x4 or a 3x4 matrix")
    if not np.isfinite(numbers).all():
        return np.full((4, 4), np.nan)
    try:
        return checked_pose(np.append(numbers, [0, 0, 0, 1])[:16].reshape(4, 4))
    except HippocamError as error:
        raise HippocamError(f"{where}: {error}") from None


def _poses(path: Path, rows: np.ndarray, lines: np.ndarray) -> np.ndarray:
    if rows.shape[1] > len(PLACING):
        return np.reshape([pose_of(row, f"{path}, line {line}") for row, line in zip(rows, lines)], (-1, 4, 4))
    if (wrong := np.abs(np.linalg.norm(rows[:, 3:], axis=1) - 1) > UNIT_LENGTH).any():
        raise HippocamError(
            f"{path}, line {lines[wrong][0]}: {rows[wrong][0, 3:].tolist()} is not a unit quaternion. "
            "Each line must be `time x y z qx qy qz qw`, unless a header names those columns"
        )
    return matrices_of(rows)


def _named_columns(table: Table) -> tuple[list[str], dict[str, int]]:
    """The heading that names all of a pose, with the first column of each name. Both are empty if there is none."""
    for heading in table.headings:
        plain = [re.sub(r"[^a-z0-9]", "", UNIT.sub("", written.casefold())) for written in heading]
        columns: dict[str, int] = {}
        # Beside another name for the position, or after its own, a bare x is the quaternion's.
        for column in sorted(filter(table.is_numeric, range(len(plain))), key=lambda at: plain[at] in PLACING[:3]):
            own = f"q{plain[column]}" if plain[column] in {"w", *columns} & set("xyzw") else plain[column]
            if name := next((name for name, pattern in NAMES.items() if re.fullmatch(pattern, own)), None):
                columns.setdefault(name, column)
        if columns.keys() >= set(PLACING):
            # Whatever a first column of rising numbers is called, it is the time.
            if not columns.keys() & {"time", "frame"} and 0 not in columns.values() and table.is_numeric(0):
                columns |= {"time": 0} if (np.diff(table.numbers([0]), axis=0) > 0).all() else {}
            return heading, columns
    return [], {}


def _unit(name: str) -> str:
    found = UNIT.search(name.casefold())
    return (found[1] or found[2] or "") if found else ""
