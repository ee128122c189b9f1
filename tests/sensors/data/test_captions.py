import math

import pytest
from hippocam.sensors.data.captions import Caption, read_captions
from hippocam.sensors.errors import HippocamError

ASS = """[Script Info]
ScriptType: v4.00+

[V4+ Styles]

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:03.00,0:00:13.00,Default,,0,0,0,,End
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,check this
Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}
Dialogue: 0,0:00:01.00,0:00:03.00,Default,%s,0,0,0,,{\\i1}Tom &{\\i0}\\NZoë
"""
FORMATS = {
    "srt": "1\r\n00:00:01,000 --> 00:00:03,000\r\n<i>Tom &amp;</i>\r\nZoë\r\n\r\n"
    "2\r\n00:00:03,000 --> 00:00:13,000\r\n{\\an8}End",
    "vtt": "WEBVTT\n\nSTYLE\n::cue {color: red}\n\nfirst\n00:01.000 --> 00:03.000 align:start\nTom & Zoë\n\n"
    "NOTE check this\n\nlast\n00:03.000 --> 00:13.000\nEnd\n",
    "sbv": "0:00:01.000,0:00:03.000\nTom &\nZoë\n\n0:00:03.000,0:00:13.000\nEnd\n",
    "ass": ASS % "",
    "ttml": '<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="00:00:01.000" end="00:00:03.000">Tom &amp;'
    '<br/>Zoë</p><p begin="00:00:03.000" end="00:00:13.000">End</p></div></body></tt>',
    "lines": "0:01 Tom & Zoë\n[0:03] End\n",
    "wrapped lines": "0:01 Tom\n&\nZoë\n0:03 End\n",
    "transcript": "0:01\nTom & Zoë\n0:03\nEnd\n",
}
YOUTUBE = """WEBVTT
Kind: captions
Language: en

00:00:00.000 --> 00:00:02.000 align:start position:0%
\x20
ada<00:00:00.500><c> comes</c><00:00:01.000><c> in</c>

00:00:02.000 --> 00:00:02.010 align:start position:0%
ada comes in
\x20

00:00:02.010 --> 00:00:04.000 align:start position:0%
ada comes in
she<00:00:03.000><c> sits</c>

00:00:04.000 --> 00:00:04.010 align:start position:0%
she sits
\x20

00:00:09.000 --> 00:00:10.000 align:start position:0%
she sits
"""


@pytest.fixture
def read(tmp_path):
    def captions(text, encoding="utf-8"):
        (tmp_path / "words.txt").write_bytes(text.encode(encoding))
        return read_captions(tmp_path / "words.txt")

    return captions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", FORMATS)
def test_subtitles_read_alike_in_each_format(read, form, encoding):
    assert read(FORMATS[form], encoding) == [Caption(1, 3, "Tom & Zoë"), Caption(3, 13, "End")]


def test_youtubes_rolling_captions_give_each_line_once_for_each_time_it_was_said(read):
    assert read(YOUTUBE) == [
        Caption(0, 2.01, "ada comes in"),
        Caption(2.01, 4.01, "she sits"),
        Caption(9, 10, "she sits"),
    ]


def test_a_speaker_keeps_her_name(read):
    voices = "WEBVTT\n\n00:01.000 --> 00:03.000\n<v Ada>Hello.</v>\n<v.loud Tom Li>Room\n42\n"
    assert read(voices) == [Caption(1, 3, "Ada: Hello. Tom Li: Room 42")]
    assert read(ASS % "Ada")[0].text == "Ada: Tom & Zoë"


@pytest.mark.parametrize("at", range(3))
@pytest.mark.parametrize("line", ["10:30 is when the post comes.", "00:10:30: the post.", "Then hall --> kitchen."])
def test_one_line_that_looks_timed_leaves_narration_whole(read, line, at):
    lines = ["Ada comes in.", "She sits."]
    lines.insert(at, line)
    assert read("\n".join(lines)) == [Caption(0, math.inf, one) for one in lines]


def test_a_title_above_timed_lines_is_kept(read):
    assert read("Monday\n0:01 Ada\n0:30 Tom") == [
        Caption(0, math.inf, "Monday"), Caption(1, 11, "Ada"), Caption(30, 40, "Tom")
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FORMATS["srt"].replace("00:00:13,000", "later"), "times can't be read"),
        (FORMATS["vtt"].replace("00:13.000", "later"), "times can't be read"),
        (FORMATS["sbv"].replace("0:00:13.000", "0:13"), "times can't be read|as sbv"),
        (FORMATS["srt"].replace("00:00:13", "00:00:02"), "at 3 s ends before it starts"),
        (FORMATS["ttml"][:-9], "as ttml"),
        (FORMATS["ass"].replace("0:00:13.00", "later"), "as ass"),
        ("WEBVTT\n", "no captions"),
        ("", "no captions"),
    ],
    ids=range(8),
)
def test_broken_subtitles_are_refused_with_the_cause(read, text, cause):
    with pytest.raises(HippocamError, match=f"words.txt.*({cause})"):
        read(text)
