"""Subtitles and narration."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import HippocamError
from .subtitles import cues_of, plain
from .text_files import read_text

# The words may be on the next line, as in a transcript copied from YouTube.
TIMED_LINE = re.compile(r"^[ \t]*\[?((?:\d+:)?\d+:\d+(?:[.,]\d+)?)\]?[\s:-]+(?=\S)", re.MULTILINE)
LINE_LASTS_S = 10.0


@dataclass(frozen=True)
class Caption:
    """Words that belong somewhere between two times on their source's clock."""

    start_s: float
    end_s: float
    text: str


def read_captions(path: Path) -> list[Caption]:
    """Subtitles; lines that start with a time; or plain sentences, which may belong anywhere."""
    text = read_text(path)
    try:
        cues = cues_of(text)
    except HippocamError as error:
        raise HippocamError(f"{path}: {error}") from error
    captions = _narration(text) if cues is None else [Caption(start, end, " ".join(own)) for start, end, own in cues]
    if backwards := next((one for one in captions if one.end_s < one.start_s), None):
        raise HippocamError(f"{path}: the caption at {backwards.start_s:g} s ends before it starts")
    if not (captions := [one for one in captions if one.text]):
        raise HippocamError(f"{path} holds no captions")
    return captions


def sentences_of(text: str) -> list[Caption]:
    return [Caption(0, math.inf, plain(part)) for part in re.split(r"(?<=[.!?])\s+|\n", text) if part.strip()]


def _narration(text: str) -> list[Caption]:
    """Timed, if most lines start with a time, or the first and another do. A line without one goes on from the last."""
    before, *rest = TIMED_LINE.split(text)
    starts_s, words = list(map(_seconds, rest[::2])), rest[1::2]
    lines = sum(bool(line.strip()) for part in (before, *words) for line in part.splitlines())
    if not (2 * len(starts_s) > lines or (len(starts_s) > 1 and not before.strip())):
        return sentences_of(text)
    rows = zip(starts_s, [*starts_s[1:], math.inf], words)
    return sentences_of(before) + [Caption(at, min(end, at + LINE_LASTS_S), plain(own)) for at, end, own in rows]


def _seconds(stamp: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(stamp.replace(",", ".").split(":"))))
