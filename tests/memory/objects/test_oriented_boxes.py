import numpy as np
from geometry import boxes_of, cameras_at, circling
from hippocam.memory.objects.oriented_boxes import AXES, fit_oriented_boxes
from hypothesis import given
from hypothesis import strategies as st


@given(st.floats(-0.6, 0.6), st.floats(-0.6, 0.6), st.floats(0.7, 1.4))
def test_parallax_finds_each_object_though_its_points_lie_about_the_depth(x, y, lie):
    cameras, centres = cameras_at(circling(12, turn=2.5)), np.array([[x, y, 0.45], [y, -x, 0.45]])
    boxes, depths = map(np.array, zip(*(boxes_of(cameras, centre) for centre in centres)))
    frames, give, trust = np.tile(np.arange(12), (2, 1)), np.ones((2, 12, 4)), np.full((2, 12), 0.3)
    found = fit_oriented_boxes(cameras, frames, boxes, give, lie * depths, trust, np.array([AXES, AXES]))
    assert np.abs(found.centre - centres).max() < 0.08
