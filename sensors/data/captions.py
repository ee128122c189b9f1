"""Subtitles and narration."""

import html
import math
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import HippocamError
from .text_files import read_text

STAMP = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
CUE = re.compile(rf"^[ \t]*({STAMP})[ \t]*-->[ \t]*({STAMP}).*\n((?:[ \t]*\S.*\n?)*)", re.MULTILINE)
TIMED_LINE = re.compile(rf"^[ \t]*\[?({STAMP})\]?[ \t:-]+(\S.*)$", re.MULTILINE)
LINE_LASTS_S = 10.0


@dataclass(frozen=True)
class Caption:
    """Words that belong somewhere between two times on their source's clock."""

    start_s: float
    end_s: float
    text: str


def read_captions(path: Path) -> list[Caption]:
    """SubRip or WebVTT; lines that start with a time; or plain sentences, which may belong anywhere."""
    text = read_text(path)
    if "-->" in text:
        cues = CUE.findall(text)
        if len(cues) != text.count("-->"):
            raise HippocamError(f"{path}: a cue's times can't be read; write them as 00:01:02,500 --> 00:01:04,000")
        captions = [Caption(_seconds(start), _seconds(end), _plain(words)) for start, end, words in cues]
    elif lines := TIMED_LINE.findall(text):
        starts_s = [_seconds(start) for start, _ in lines]
        rows = zip(starts_s, [*starts_s[1:], math.inf], lines)
        captions = [Caption(start, min(end, start + LINE_LASTS_S), _plain(words)) for start, end, (_, words) in rows]
    else:
        captions = sentences_of(text)
    if backwards := next((one for one in captions if one.end_s < one.start_s), None):
        raise HippocamError(f"{path}: the caption at {backwards.start_s:g} s ends before it starts")
    if not (captions := [one for one in captions if one.text]):
        raise HippocamError(f"{path} holds no captions")
    return captions


def sentences_of(text: str) -> list[Caption]:
    return [Caption(0, math.inf, _plain(part)) for part in re.split(r"(?<=[.!?])\s+|\n", text) if part.strip()]


def _seconds(stamp: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(stamp.replace(",", ".").split(":"))))


def _plain(text: str) -> str:
    return " ".join(html.unescape(re.sub(r"</?\w[^>]*>|\{\\[^}]*\}", "", text)).split())
