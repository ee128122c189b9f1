import subprocess
import sys
import wave

import numpy as np
import pillow_heif
import pytest
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources.opening import open_source
from media import DEMO, number_of, numbered, write_video
from PIL import Image


def test_frames_are_timed_by_their_stamps_from_the_first(tmp_path):
    frames = [(rgb, time_s) for (rgb, _), time_s in zip(numbered(4), (5, 5.1, 5.5, 9))]
    source = open_source(write_video(tmp_path / "uneven.mkv", frames))
    assert [frame.time_s for frame in source] == pytest.approx([0, 0.1, 0.5, 4], abs=0.002)
    assert source.damage is None


def test_a_name_with_a_colon_and_accents_is_a_file(tmp_path, monkeypatch):
    write_video(tmp_path / "café 12:30.mp4", numbered(3))
    monkeypatch.chdir(tmp_path)
    assert [number_of(frame) for frame in open_source("café 12:30.mp4")] == [0, 1, 2]


def test_a_video_whose_tags_are_not_utf8_opens(tmp_path):
    path = write_video(tmp_path / "old.mkv", numbered(3))
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert [number_of(frame) for frame in open_source(path)] == [0, 1, 2]


def test_leaving_a_video_early_does_not_hang_once_another_library_has_turned_on_pyavs_logging():
    program = (
        "import sys, av.logging; from hippocam.agent import open_source; av.logging.set_level(av.logging.ERROR);"
        "print(sum(round(open_source(sys.argv[1]).duration_s) for _ in range(50)))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program, DEMO], timeout=60)) == 50 * 56


def test_seeking_gives_just_the_frames_asked_for(tmp_path):
    video = open_source(write_video(tmp_path / "clip.mp4", numbered(20), g="4"))
    assert [number_of(frame) for frame in video.between(3, 5.5)] == [6, 7, 8, 9, 10]


@pytest.mark.parametrize(
    ("names", "order"),
    [(["10.png", "2.png", "1.PNG"], [2, 1, 0]), (["7.5.png", "7.125.png", "7.25.png"], [1, 2, 0])],
)
def test_a_folder_plays_in_natural_order_at_its_rate(tmp_path, names, order):
    for name, (rgb, _) in zip(names, numbered(3)):
        Image.fromarray(rgb).save(tmp_path / name)
    (tmp_path / "._2.png").write_bytes(b"finder")
    frames = list(open_source(tmp_path, fps=4))
    assert [number_of(frame) for frame in frames] == order
    assert [frame.time_s for frame in frames] == [0, 0.25, 0.5]


def test_photos_are_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = Image.new("RGB", (64, 48))
    photo.paste("white", (0, 0, 16, 48))
    photo.save(tmp_path / "1.jpg", exif=exif)
    rgb = next(iter(open_source(tmp_path))).rgb
    assert rgb.shape == (64, 48, 3)
    assert rgb[:12].min() > 200 > rgb[20:].max()


def test_an_iphones_photos_are_read_and_turned_upright_once(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(numbered(1)[0][0]).save(tmp_path / "IMG_0.JPG")
    for number, (rgb, _) in list(enumerate(numbered(5)))[1:]:
        pillow_heif.from_pillow(Image.fromarray(rgb)).save(tmp_path / f"IMG_{number}.HEIC", quality=95)
    assert [number_of(frame) for frame in open_source(tmp_path)] == [*range(5)]
    photo = Image.new("RGB", (96, 64))
    photo.paste("white", (0, 0, 16, 64))
    pillow_heif.from_pillow(photo).save(tmp_path / "turned.heic", exif=exif.tobytes())
    (frame,) = open_source(tmp_path / "turned.heic")
    assert frame.rgb.shape == (96, 64, 3)
    assert frame.rgb[:12].min() > 200 > frame.rgb[20:].max()


@pytest.mark.parametrize(
    ("name", "white", "kind"),
    [("16.png", 65535, np.uint16), ("12.png", 4095, np.uint16), ("16.tif", 65535, ">u2"), ("float.tif", 1, np.float32)],
)
def test_a_deep_grey_picture_has_the_greys_of_an_ordinary_one(tmp_path, name, white, kind):
    grey = np.tile(np.arange(0, 192, 3), (48, 1))
    Image.fromarray((grey / 255 * white).astype(kind)).save(tmp_path / name)
    (frame,) = open_source(tmp_path / name)
    assert np.array_equal(frame.rgb, np.dstack([grey] * 3))


def test_an_unreadable_photo_is_skipped_and_named(tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "1.jpg")
    (tmp_path / "2.jpg").write_text("no")
    pillow_heif.from_pillow(Image.effect_noise((64, 64), 50)).save(cut := tmp_path / "3.heic")
    cut.write_bytes(cut.read_bytes()[:-500])
    Image.new("RGB", (640, 64)).save(tmp_path / "4-panorama.jpg")
    source = open_source(tmp_path)
    assert len(list(source)) == 1
    assert "2.jpg, 3.heic, 4-panorama.jpg" in source.damage


def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path):
    (tmp_path / "cut.mp4").write_bytes(DEMO.read_bytes()[:200_000])
    source = open_source(tmp_path / "cut.mp4")
    assert 30 < len(list(source)) < 200
    assert "cut short" in source.damage


def write_sound(path):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("gone.mp4", lambda path: None, "no such file"),
        ("empty.mp4", lambda path: path.touch(), "empty"),
        ("song.wav", write_sound, "sound but no video"),
        ("notes.txt", lambda path: path.write_text("minutes of the meeting\n" * 500), "not a video"),
        ("noise.mp4", lambda path: path.write_bytes(np.random.default_rng(0).bytes(5000)), "not a video"),
        ("folder", lambda path: path.mkdir(), "no readable image"),
        ("sliver.png", lambda path: Image.new("RGB", (640, 40)).save(path), "640x40"),
    ],
)
def test_what_cannot_be_watched_is_refused_with_its_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(HippocamError, match=f"{name}.*{cause}"):
        open_source(tmp_path / name)
