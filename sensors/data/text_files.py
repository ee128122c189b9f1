"""Text as editors and spreadsheets save it."""

from pathlib import Path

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
