from types import SimpleNamespace

import numpy as np
import pytest
from geometry import FOCAL, cameras_at, circling
from hippocam.memory.places.rooms import split_rooms

SIDE, VIEWS = 5.0, 60


def view_in_room(pose, centre):
    """What a camera sees of the walls of a square room."""

    def surface(pixels):
        rays = np.column_stack([pixels / FOCAL, np.ones(len(pixels))]) @ pose[:2, :3].T
        return pixels, ((centre + np.sign(rays) * SIDE / 2 - pose[:2, 3]) / rays).min(1)

    return SimpleNamespace(surface=surface, usual_depth=lambda: SIDE / 2)


@pytest.mark.parametrize("count", [1, 4, 40])
def test_an_uncut_tour_keeps_its_rooms_apart_however_many_there_are(count):
    centres = np.repeat([(room // 5, abs(room % 10 - 4.5) - 0.5) for room in range(count)], VIEWS, axis=0) * SIDE
    poses = np.tile(circling(VIEWS, radius=1.5, turn=6.2)[::-1], (count, 1, 1))
    poses[:, :2, 3] += centres + np.random.default_rng(0).normal(0, 0.2, centres.shape)
    rooms = split_rooms(cameras_at(poses), list(map(view_in_room, poses, centres))).reshape(count, VIEWS)
    assert (rooms == rooms[:, :1]).all()
    assert len(set(rooms[:, 0])) == count
