import cv2
import numpy as np
import pytest
from cameras import dissolve, each, fade_through, joined, with_captions
from hippocam.sensors.data.frames import Frame
from hippocam.sensors.tracking.keyframes import KeyframeSelector
from media import demo_frames, pan, wallpaper


@pytest.fixture(scope="module")
def shots():
    return demo_frames(9, 13), demo_frames(27, 31)


def kept(frames):
    """The keyframes, without those that an edit takes back."""
    selector, views = KeyframeSelector(), []
    for rgb, time_s in frames:
        views += filter(None, [selector.push(Frame(time_s, lambda rgb=rgb: rgb))])
        views = [view for view in views if selector.edit_s is None or view.time_s <= selector.edit_s]
    return views


@pytest.mark.parametrize(
    ("edit", "length_s"),
    [
        (dissolve, 0.5),
        (dissolve, 1),
        (dissolve, 2),
        (fade_through(0), 1),
        (fade_through(255), 1),
        (fade_through(0), 2.2),
    ],
)
def test_a_gradual_edit_is_one_cut_and_leaves_no_blended_keyframe(shots, edit, length_s):
    views = kept(joined(*shots, edit, length_s))
    first, second = (view.time_s for view in views if not view.follows)
    assert first == 0 and 4 - length_s / 5 <= second < 4.7
    assert not [view for view in views if 4 - 0.75 * length_s < view.time_s < second]


def test_a_cut_under_a_logo_and_captions_is_a_cut(shots):
    views = kept(each(with_captions, joined(*shots, dissolve, 0)))
    assert [round(view.time_s, 2) for view in views if not view.follows] == [0, 4]


def test_a_fade_in_and_a_fade_out_leave_one_shot(shots):
    faded = [(cv2.convertScaleAbs(rgb, alpha=min(at, 1, max(3.8 - at, 0))), at) for rgb, at in shots[0]]
    views = kept(faded)
    assert [view.follows for view in views] == [False] + [True] * (len(views) - 1)
    assert views[0].time_s > 0.8 and views[-1].time_s < 3.1


def test_a_camera_in_the_dark_is_watched_again(shots):
    lamp = cv2.circle(np.zeros((480, 640, 3), np.uint8), (40, 40), 30, (255, 255, 255), -1)
    frames = shots[0][:15] + [(lamp * (at > 80), at / 15) for at in range(15, 105)]
    assert kept(frames)[-1].rgb[40, 40].min() > 200


def test_a_change_of_light_and_something_passing_close_are_no_edits(shots):
    dimmed = [(cv2.convertScaleAbs(rgb, alpha=np.interp(at, [1, 2], [1, 0.3])), at) for rgb, at in shots[0]]
    wall, door = wallpaper(0)[:, :640], np.hstack([wallpaper(1), wallpaper(2)])
    passing = [
        (np.hstack([near[:, 640 - 16 * at :], wall[:, 16 * at :]]), at / 15) for at, near in enumerate(pan(door, 40, 0))
    ]
    for frames in (dimmed, passing):
        assert sum(not view.follows for view in kept(frames)) == 1
