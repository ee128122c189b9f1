"""Text as editors and spreadsheets save it."""

import io
import re
from pathlib import Path

import charset_normalizer
import numpy as np

from ..errors import HippocamError

LARGEST_MB = 200
# What Notepad and Excel write. With more to choose from, a short text with a few accents is often taken for another.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# The library's own 0.2 refuses French and Portuguese with many accents. Russian or Chinese misread is still above this.
MESSIEST = 0.5


def read_text(path: Path) -> str:
    """With every line ending as a newline."""
    try:
        if path.stat().st_size > LARGEST_MB * 2**20:
            raise HippocamError(f"{path}: a text file may have {LARGEST_MB} MB")
        text = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=MESSIEST).best()
    except OSError as error:
        raise HippocamError(f"can't read {path}: {error.strerror}") from error
    if text is None:
        raise HippocamError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return io.StringIO(str(text), newline=None).read()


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
