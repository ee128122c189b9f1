import numpy as np
from hippocam.sensors.data.frames import Frame
from hippocam.sensors.data.images import equalised_grey
from hippocam.sensors.tracking.features import find_features, match_features
from hippocam.sensors.tracking.keyframes import KeyframeSelector
from hippocam.sensors.tracking.tracks import PointTracker
from media import pan, wallpaper


def views_of(images, fps=15):
    selector = KeyframeSelector()
    pushed = (selector.push(Frame(number / fps, lambda rgb=rgb: rgb)) for number, rgb in enumerate(images))
    return [view for view in pushed if view]


def test_a_still_camera_gives_one_keyframe():
    assert len(views_of(pan(wallpaper(0), 60, step_px=0))) == 1


def test_tracks_follow_a_pan():
    first, second, *rest = views_of(pan(wallpaper(0), 45))
    _, old, new = np.intersect1d(first.track_ids, second.track_ids, return_indices=True)
    shift = np.median(second.points[new] - first.points[old], axis=0)
    assert np.allclose(shift, [-8 * 15 * second.time_s, 0], atol=0.5)
    assert all(view.follows for view in [second, *rest])


def test_a_cut_is_a_surprise_and_what_follows_does_not_depend_on_what_came_before():
    shot = pan(wallpaper(1), 30)
    after = [view for view in views_of(pan(wallpaper(0), 15) + shot) if view.time_s >= 1]
    assert not after[0].follows
    assert after[0].surprise > 0.1
    assert [view.jpeg for view in after] == [view.jpeg for view in views_of(shot)]


def test_something_seen_for_one_frame_gets_a_keyframe():
    images = pan(wallpaper(0), 30, step_px=1)
    images[20][100:260, 200:360] = (255, 0, 255)
    assert 20 in [round(15 * view.time_s) for view in views_of(images)]


def test_a_blank_video_is_harmless():
    (view,) = views_of([np.zeros((480, 640, 3), np.uint8)] * 30)
    assert len(find_features(view.grey).points) == len(view.points) == 0


def test_features_match_the_same_wall_in_other_light_and_not_another_wall():
    wall = wallpaper(0)
    here, moved, other = (
        find_features(equalised_grey(np.ascontiguousarray(image)))
        for image in (wall[:, :640], (wall[:, 200:840] * 0.7).astype(np.uint8), wallpaper(1)[:, :640])
    )
    pairs = match_features(here, moved)
    assert len(pairs) > 100
    assert np.allclose(np.median(here.points[pairs[:, 0]] - moved.points[pairs[:, 1]], axis=0), [200, 0], atol=1)
    assert len(match_features(here, other)) < 25


def test_a_noisy_still_camera_is_hardly_tracked_yet_misses_neither_a_flash_nor_a_slow_change(monkeypatch):
    rng, wall, followed, follow = np.random.default_rng(0), wallpaper(0)[:, :640], [], PointTracker.follow
    monkeypatch.setattr(PointTracker, "follow", lambda *given: followed.append(1) or follow(*given))
    images = [(wall + rng.integers(-4, 5, wall.shape)).clip(0, 255).astype(np.uint8) for _ in range(150)]
    assert (len(views_of(images)), len(followed) < 20) == (1, True)
    images[40][100:260, 200:360] = (255, 0, 255)
    for number in range(90, 150):
        images[number][300:380, 100:180] = wall[300:380, 100:180] * ((149 - number) / 60)
    numbers = [round(15 * view.time_s) for view in views_of(images)]
    assert 40 in numbers and numbers[-1] > 100
