import pytest
from hippocam.sensors.data.captions import Caption, read_captions


@pytest.mark.parametrize(
    "text",
    ["1\r\n00:00:01,000 --> 00:00:03,000\r\n<i>Tom &amp;</i>\r\nAda\r\n\r\n2\r\n00:00:03,000 --> 00:00:13,000\r\nEnd",
     "\ufeffWEBVTT\n\n00:01.000 --> 00:03.000 align:start\nTom & Ada\n\n00:03.000 --> 00:13.000\nEnd\n",
     "0:01 Tom & Ada\n[0:03] End\n"],
)  # fmt: skip
def test_subtitles_read_alike_in_each_format(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert read_captions(tmp_path / "words.txt") == [Caption(1, 3, "Tom & Ada"), Caption(3, 13, "End")]
