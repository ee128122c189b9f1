"""Text as editors and spreadsheets save it."""

import re
from pathlib import Path

import numpy as np

from ..errors import HippocamError

LARGEST_MB = 200


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_MB * 2**20:
            raise HippocamError(f"{path}: a text file may have {LARGEST_MB} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise HippocamError(f"can't read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise HippocamError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def read_numbers(path: Path) -> np.ndarray:
    """A table parted by spaces, commas or semicolons, under any comments and heading."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        line = line.partition("#")[0].replace('"', "")
        # Where semicolons part the numbers, a comma is a decimal point.
        if cells := re.findall(r"[^\s,;]+", line.replace(",", ".") if ";" in line else line):
            try:
                rows.append([float(cell) for cell in cells])
            except ValueError:
                if rows:
                    raise HippocamError(f"{path}, line {number}: not a row of numbers") from None
            if rows and len(rows[-1]) != len(rows[0]):
                raise HippocamError(f"{path}, line {number}: {len(rows[-1])} numbers, after lines of {len(rows[0])}")
    if not rows:
        raise HippocamError(f"{path} holds no numbers")
    return np.array(rows)
