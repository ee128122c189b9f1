"""Tables of numbers, as programs write them and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

import numpy as np

from ..errors import HippocamError
from .text_files import read_text

SEPARATORS = (";", "\t", " ", ",")
# A comment, a code fence, or the empty cells of a spreadsheet.
NOT_A_ROW = re.compile(r"""\s*"?[#%](?!N/A|[A-Z/0]+[!?])|\s*```|[\s,;"]*$""")
NO_VALUE = re.compile(r"|#?n/?a|null|none|#[a-z/0]+[!?]", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    path: Path
    headings: list[list[str]]
    """The lines above the numbers that could name their columns, the nearest first."""
    rows: dict[int, list[str]]
    """By their lines in the file."""
    width: int

    def is_numeric(self, column: int) -> bool:
        return any(_number(row[column]) is not None for row in self.rows.values())

    def numbers(self, columns: Iterable[int]) -> np.ndarray:
        """(rows, columns), with NaN for a cell that has no finite value. A date or a time of day becomes seconds."""
        columns = list(columns)
        found, first_with = np.empty((len(self.rows), len(columns))), dict[str, str]()
        for at, (line, row) in enumerate(self.rows.items()):
            for place, cell in enumerate(row[column] for column in columns):
                if (number := _number(cell)) is None:
                    raise HippocamError(f"{self.path}, line {line}: {cell!r} is not a number")
                found[at, place] = number if math.isfinite(number) else math.nan
                if ":" not in cell and ("," in cell or "." in cell):
                    first_with.setdefault("," if "," in cell else ".", f"{cell} in line {line}")
        if len(first_with) > 1:
            raise HippocamError(
                f"{self.path} has both {' and '.join(first_with.values())}; "
                "save it with one decimal mark, and no thousands separators"
            )
        return found


def read_table(path: Path) -> Table:
    """Parted by spaces, tabs, commas or semicolons, under any comments, titles and headings."""
    lines = dict(enumerate(read_text(path).splitlines(), 1))
    body = {number: line.partition(" #")[0] for number, line in lines.items() if not NOT_A_ROW.match(line)}
    # Titles come before it, and any footer after it.
    sample = list(body.values())[len(body) * 3 // 4] if body else ""
    separator = max(SEPARATORS, key=lambda one: _lead(_cells(sample, one)))
    cells = {number: _cells(line, separator) for number, line in body.items()}
    first = next((number for number, row in cells.items() if _lead(row) > 0), None)
    if first is None:
        raise HippocamError(f"{path} holds no rows of numbers")
    rows = {number: row for number, row in cells.items() if number >= first}
    for number, row in rows.items():
        if _filled(row) > len(rows[first]) or _filled(rows[first]) > len(row):
            raise HippocamError(f"{path}, line {number}: {len(row)} cells, after lines of {len(rows[first])}")
    width = max(map(_filled, rows.values()))
    rows = {number: row + [""] * (len(rows[first]) - len(row)) for number, row in rows.items()}
    above = [lines[number].lstrip("#% \t") for number in range(first - 1, 0, -1)]
    # A unit stays with its name, and a comment needn't be parted as the rows are.
    above = [re.sub(r" +(?=[\[(])|(?<=[\[(]) +| +(?=[\])])", "", line) for line in above]
    headings = [_cells(line, one) for line in above for one in dict.fromkeys((separator, " ", ","))]
    headings = [names[: len(rows[first])] for names in headings if width <= len(names) <= len(rows[first]) + 1]
    return Table(path, headings, rows, width)


def read_numbers(path: Path) -> np.ndarray:
    table = read_table(path)
    return table.numbers(range(table.width))


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.replace('"', " ").split()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def _filled(cells: list[str]) -> int:
    """How many there are, without the empty ones at the end."""
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _lead(cells: list[str]) -> int:
    """How many more of them are numbers than are words."""
    return sum(-1 if _number(cell) is None else 1 for cell in cells if cell)


def _number(cell: str) -> float | None:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    try:
        return float(cell.replace(",", ".") if DECIMAL_COMMA.fullmatch(cell) else cell)
    except ValueError:
        return math.nan if NO_VALUE.fullmatch(cell) else _seconds(cell)


def _seconds(cell: str) -> float | None:
    try:
        if cell[2:3] == ":":
            return datetime.combine(datetime(2000, 1, 1), time.fromisoformat(cell)).timestamp()
        return datetime.fromisoformat(cell).timestamp() if ":" in cell else None
    except (ValueError, OverflowError, OSError):
        return None
