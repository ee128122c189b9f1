"""The cues of a subtitle file, in whichever format it is."""

import html
import io
import re
from typing import NamedTuple

import pysubs2
import webvtt
from pysubs2.exceptions import FormatAutodetectionError, Pysubs2Error
from pysubs2.formats import autodetect_format

from ..errors import HippocamError

TIMES = re.compile(r"^[ \t\[]*\d+:\S{1,20}[ \t]*-->", re.MULTILINE)
SBV_TIMES = re.compile(r"^\d+:\d+:\d+\.\d+,\d+:", re.MULTILINE)
VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]+)>")
MARKUP = re.compile(r"</?\w[^<>]*>|\{\\[^{}]*\}")


class Cue(NamedTuple):
    start_s: float
    end_s: float
    lines: list[str]


def cues_of(text: str) -> list[Cue] | None:
    """In order of time, each speaker's name before their words. None if the text is in no subtitle format."""
    text = text.lstrip()
    if (form := _format_of(text)) is None:
        return None
    try:
        cues = _youtube_or_web(text, form) if form in ("vtt", "sbv") else _others(text, form)
    except (webvtt.WebVTTError, Pysubs2Error, ValueError, SyntaxError, LookupError) as error:
        raise HippocamError(f"can't be read as {form} subtitles: {error}") from error
    # The libraries pass over a cue whose times they can't read.
    if form in ("vtt", "srt", "sbv") and len(cues) < len((SBV_TIMES if form == "sbv" else TIMES).findall(text)):
        example = {"srt": "00:01:02,500 --> 00:01:04,000", "vtt": "00:01:02.500 --> 00:01:04.000"}
        raise HippocamError(
            f"a cue's times can't be read; write them as {example.get(form, '0:01:02.500,0:01:04.000')}"
        )
    return _unrolled(sorted(cues, key=lambda cue: cue.start_s))


def plain(text: str) -> str:
    return " ".join(html.unescape(MARKUP.sub("", VOICE.sub(r" \1: ", text))).split())


def _format_of(text: str) -> str | None:
    if text.startswith("WEBVTT"):
        return "vtt"
    if SBV_TIMES.match(text):
        return "sbv"
    try:
        form = autodetect_format(text)
    except FormatAutodetectionError:
        form = None
    # pysubs2 takes any text for one of these two on the strength of a single line with times in it.
    if form in (None, "srt", "tmp"):
        return "srt" if TIMES.search(text) else None
    return form


def _youtube_or_web(text: str, form: str) -> list[Cue]:
    """pysubs2 has no SBV, and in WebVTT it takes notes and cues' names for words, and words' times for cues."""
    return [
        Cue(_seconds(one.start_time), _seconds(one.end_time), _lines(one.raw_text))
        for one in webvtt.from_buffer(io.StringIO(text), format=form)
    ]


def _others(text: str, form: str) -> list[Cue]:
    return [
        Cue(one.start / 1000, one.end / 1000, _lines(f"{one.name}: " * bool(one.name and words.strip()) + words))
        for one in pysubs2.SSAFile.from_string(text, form, keep_html_tags=True).get_text_events()
        for words in [one.plaintext]
    ]


def _seconds(stamp: webvtt.Timestamp) -> float:
    return 3600 * stamp.hours + 60 * stamp.minutes + stamp.seconds + stamp.milliseconds / 1000


def _lines(text: str) -> list[str]:
    return list(filter(None, map(plain, text.splitlines())))


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Captions that roll, as YouTube's do, show a line again above the next. It was said only once."""
    said: list[Cue] = []
    for before, cue in zip([None, *cues], cues):
        shown = before.lines if before and before.end_s == cue.start_s <= cue.end_s else []
        kept = next((count for count in range(len(shown), 0, -1) if shown[-count:] == cue.lines[:count]), 0)
        if kept and kept == len(cue.lines):
            said[-1] = said[-1]._replace(end_s=cue.end_s)
        else:
            said.append(cue._replace(lines=cue.lines[kept:]))
    return said
