from itertools import product

import numpy as np
from geometry import boxes_of, cameras_at, circling
from hippocam.memory.objects.association import associate
from hippocam.memory.objects.tracklets import Observations
from hypothesis import given
from hypothesis import strategies as st


@given(st.integers(1, 5), st.integers(0, 100))
def test_identical_objects_are_told_apart_by_where_they_stand(count, seed):
    rng, cameras = np.random.default_rng(seed), cameras_at(circling(36))
    spots = rng.permutation(list(product((-0.7, 0.0, 0.7), (-0.7, 0.0, 0.7), [0.45])))[:count]
    boxes, depths = (np.stack(parts, 1) for parts in zip(*(boxes_of(cameras, spot) for spot in spots)))
    frames, owners, ones = np.arange(36).repeat(count), np.tile(np.arange(count), 36), np.ones(36 * count)
    boxes = boxes.reshape(-1, 4) + rng.normal(0, 2, (36 * count, 4))
    observations = Observations(cameras, frames, boxes, ones < 0, depths.ravel(), ones / 2, ones, ones[:, None])
    tracklets = [np.flatnonzero((owners == one) & (frames // 6 == part)) for one in range(count) for part in range(6)]
    groups = associate(observations, tracklets)
    assert sorted(np.bincount(owners[group.rows]).argmax() for group in groups) == list(range(count))
