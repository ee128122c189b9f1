import shutil
import subprocess

import numpy as np
import pytest
from hippocam.sensors.sources.opening import open_source
from media import demo_frames, write_video

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
HDR = "-vf zscale=tin=bt709:pin=bt709:min=470bg:t={0}:p=bt2020:m=2020_ncl:npl={1},format=yuv420p10le " + HEVC


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hevc.mov", HEVC),
        ("4k.mp4", "-vf scale=3840:2880 -preset ultrafast"),
        ("bt709.mp4", "-vf scale=out_color_matrix=bt709 -colorspace bt709"),
        ("odd.mkv", "-vf scale=641:481 -pix_fmt yuv444p"),
        ("squeezed.mp4", "-vf scale=480:480 -aspect 4:3"),
        ("late.mkv", "-output_ts_offset 100"),
        ("a b:é.webm", "-deadline realtime -b:v 5M"),
        ("clip.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse"),
    ],
)
def test_a_file_as_people_have_it_gives_the_clean_pictures(tmp_path, name, options):
    frames = demo_frames(7, 7.2)
    clean = write_video(tmp_path / "clean.mp4", frames, crf="12")
    subprocess.run(["ffmpeg", "-v", "error", "-i", clean, *options.split(), f"file:{tmp_path / name}"], check=True)
    source = open_source(tmp_path / name)
    read = list(source)
    assert [frame.time_s for frame in read] == pytest.approx([0, 1 / 15, 2 / 15], abs=0.011)
    assert np.abs(read[0].working()[0].astype(int) - frames[0][0]).mean() < 6
    assert source.damage is None


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_keeps_its_highlights_apart_and_its_colours(tmp_path, transfer):
    """The brightest bar is 1,000 nits, and the last three are all brighter than white paper."""
    bars = np.array([(grey,) * 3 for grey in (60, 110, 160, 205, 255)] + [(150, 60, 60)], np.uint8)
    picture = np.tile(bars.repeat(64, 0), (192, 1, 1))
    clean = write_video(tmp_path / "clean.mp4", [(picture, 0), (picture, 1 / 15)], crf="12")
    options = HDR.format(transfer, 1000).split()
    subprocess.run(["ffmpeg", "-v", "error", "-i", clean, *options, tmp_path / "hdr.mp4"], check=True)
    *greys, red = next(iter(open_source(tmp_path / "hdr.mp4"))).rgb[96, 32::64].astype(int)
    light = (bars[:5] / 255) ** 2.4 * 1000 / 203
    assert np.abs(greys - 255 * (light * (1 + light / 4.926**2) / (1 + light)) ** (1 / 2.4)).max() < 6
    assert red[0] > red[1] + 70 and abs(red[1] - red[2]) < 12
