import cv2
import numpy as np
import pytest
from cameras import FISHEYE_FOCAL_PX, dissolve, each, fisheye, joined, two_eyes, with_captions, with_deck
from hippocam.agent.ingest.recorder import Feed
from hippocam.sensors.data.frames import Frame
from hippocam.sensors.data.lenses import EQUIDISTANT
from hippocam.sensors.data.measurements import Measurements
from hippocam.sensors.data.mounting import Mounting
from hippocam.sensors.tracking.barrel import straightness
from hippocam.sensors.tracking.features import match_features
from hippocam.sensors.tracking.framer import Framer, reframed
from hippocam.sensors.tracking.keyframes import KeyframeSelector
from media import demo_frames, pan, wallpaper


@pytest.fixture(scope="module")
def walk():
    return demo_frames(1, 7)


def watched(frames, distortion=None, intrinsics=None, **options):
    """The keyframes, with every revision made."""
    source, views = Feed(), []
    source.mounting, source.distortion = Mounting.checked(**options), distortion
    framer = Framer(source, KeyframeSelector())
    for rgb, time_s in frames:
        view = framer.push(Frame(time_s, lambda rgb=rgb: rgb, Measurements.checked((640, 480), intrinsics=intrinsics)))
        while framer.revisions:
            for back, framing in enumerate(list(framer.revisions.pop(0)(reversed(views))), 1):
                views[-back] = reframed(views[-back], framing)
        views += filter(None, [view])
    return views


def difference(first, second):
    return cv2.absdiff(first, cv2.resize(second, first.shape[1::-1])).mean()


def test_ordinary_footage_keeps_its_keyframes_and_gets_no_note(caplog):
    frames, selector = demo_frames(18, 30), KeyframeSelector()
    plain = filter(None, (selector.push(Frame(time_s, lambda rgb=rgb: rgb)) for rgb, time_s in frames))
    assert [(view.jpeg, view.framing) for view in watched(frames)] == [(view.jpeg, None) for view in plain]
    assert not caplog.text


def test_the_options_crop_mask_and_turn_in_the_frames_own_pixels(walk):
    rgb = walk[0][0]
    (view,) = watched([(rgb, 0.0)], rotate=90, crop="0,0,480,360", mask=(0, 0, 120, 90))
    assert view.size == (480, 640)
    assert difference(view.rgb[200:], np.ascontiguousarray(np.rot90(rgb[:360, 150:480], -1))) < 3
    assert view.framing.masked[:160, 360:].all() and view.framing.masked.mean() == pytest.approx(1 / 16, abs=0.01)
    assert not [point for point in (*view.points, *view.features.points) if point[0] > 360 and point[1] < 160]


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(two_eyes, id="side by side"),
        pytest.param(lambda rgb: two_eyes(rgb, np.vstack), id="over and under"),
        pytest.param(lambda rgb: np.pad(rgb[:, :-16], ((0, 0), (110, 110), (0, 0))), id="bars at the sides"),
        pytest.param(lambda rgb: np.pad(two_eyes(rgb), ((60, 60), (0, 0), (0, 0))), id="two eyes between bars"),
    ],
)
def test_one_eye_is_watched_without_its_bars(walk, change, caplog):
    views = watched(each(change, walk[:50]))
    assert {view.framing.crop for view in views} == {views[0].framing.crop}
    assert difference(views[0].rgb, walk[0][0][:, :-16]) < 4
    assert "--crop none" in caplog.text
    assert watched(each(change, walk[:1]), crop="none")[0].framing is None


def test_eyes_that_were_squeezed_for_television_are_stretched_again(walk):
    (view,) = watched(each(lambda rgb: cv2.resize(two_eyes(rgb), (1280, 720)), walk[:1]))
    assert (view.framing.crop, view.size) == ((0, 0, 640, 720), (640, 360))


def test_a_pattern_that_repeats_is_not_two_eyes():
    assert (
        watched([(np.ascontiguousarray(np.tile(wallpaper(0)[:, 30:350], (1, 3, 1))[:, 97:737]), 0.0)])[0].framing
        is None
    )


def test_two_strips_of_a_wide_frame_are_not_two_eyes():
    assert watched([(np.tile(wallpaper(0)[:100, :640], (2, 1, 1)), 0.0)])[0].framing is None


def test_a_robots_body_is_left_out_of_every_keyframe(walk, caplog):
    views = watched(each(with_deck, walk))
    for view in views:
        assert view.framing.masked[390:, 140:500].all() and not view.framing.masked[:360].any()
        assert not [y for x, y in (*view.points, *view.features.points) if y > 384 and 130 < x < 510]
        assert (view.rgb[390:, 140:500].astype(int) @ [1, 0, -1]).max() < 100
    assert "--mask none" in caplog.text
    assert not any(view.framing for view in watched(each(with_deck, walk), mask="none"))


def test_captions_tie_no_two_shots_together_and_their_mask_goes_with_them(walk):
    frames = each(with_captions, joined(walk, demo_frames(27, 29), dissolve, 0))
    views = watched(frames + [(rgb, 8 + time_s) for rgb, time_s in demo_frames(40, 42)])
    first, second, third = (view for view in views if not view.follows)
    assert len(match_features(first.features, second.features)) < 15
    assert first.framing.masked[25:65, 495:615].all() and second.framing.masked[405:].all()
    assert not third.framing.mask and views[-1].framing is None


def test_the_scene_before_a_still_camera_is_not_fixed_to_it(walk):
    belts = pan(wallpaper(0), 75, 12)
    frames = [(np.vstack([walk[0][0][:260], belt[260:]]), at / 15) for at, belt in enumerate(belts)]
    assert not any(view.framing for view in watched(frames))


@pytest.mark.parametrize("focal_px", [FISHEYE_FOCAL_PX, 260])
def test_a_fisheye_is_measured_and_flattened(walk, focal_px):
    views = watched(fisheye(walk, focal_px))
    assert all(view.framing.lens.intrinsics[0] == pytest.approx(focal_px, rel=0.05) for view in views)
    assert sum(straightness(view.rgb) for view in views).argmax() <= 1


def test_a_given_distortion_is_undone_however_mild(walk, caplog):
    frames, intrinsics = fisheye(walk[:1], 450), [450, 450, 319.5, 239.5]
    (view,) = watched(frames, EQUIDISTANT, intrinsics)
    scale = view.measurements.intrinsics[0] / (320 / np.tan(320 / 450))
    truth = cv2.warpAffine(walk[0][0], cv2.getRotationMatrix2D((319.5, 239.5), 0, scale), (640, 480))
    assert difference(view.rgb[40:-40, 60:-60], truth[40:-40, 60:-60]) < 2
    assert watched(frames, EQUIDISTANT)[0].framing is None and "without its intrinsics" in caplog.text
