import numpy as np
from geometry import boxes_of, cameras_at, circling
from hippocam.memory.objects.oriented_boxes import fit_oriented_box
from hypothesis import given
from hypothesis import strategies as st


@given(st.floats(-0.6, 0.6), st.floats(-0.6, 0.6), st.floats(0.7, 1.4))
def test_parallax_finds_an_object_though_its_points_lie_about_the_depth(x, y, lie):
    cameras, centre = cameras_at(circling(12, turn=2.5)), np.array([x, y, 0.45])
    boxes, depths = boxes_of(cameras, centre)
    box3d = fit_oriented_box(cameras, np.arange(12), boxes, np.zeros(12, bool), lie * depths, np.full(12, 0.3))
    assert np.abs(box3d.centre - centre).max() < 0.08
