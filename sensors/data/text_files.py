"""Text as editors and spreadsheets save it."""

import io
import re
from pathlib import Path

from ..errors import HippocamError

LARGEST_MB = 200
# No Western text has these. They are what Russian, Chinese or Japanese becomes when it is read as Windows-1252.
GARBLED = re.compile(r"[\xc0-\xff]{5}|[\x80-\x9f]")


def read_text(path: Path) -> str:
    """With every line ending as a newline."""
    import ftfy

    try:
        if path.stat().st_size > LARGEST_MB * 2**20:
            raise HippocamError(f"{path}: a text file may have {LARGEST_MB} MB")
        text, encoding = ftfy.guess_bytes(path.read_bytes())
    except OSError as error:
        raise HippocamError(f"can't read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise HippocamError(f"{path}: its {error.encoding} text is damaged; save it as UTF-8") from error
    if "\0" in text or (not encoding.startswith("utf") and GARBLED.search(text)):
        raise HippocamError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()
