from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from geometry import FOCAL, boxes_of, cameras_at, circling
from hippocam.memory.objects.coverage import adds_little
from hippocam.memory.objects.derivation import fitted_association
from hippocam.memory.objects.fitted import FILE, Fitted
from hippocam.memory.objects.observations import Footage, Observations
from hippocam.memory.objects.tracklets import Matches
from hippocam.memory.storage.records import Detection, Geometry, Keyframe
from hippocam.sensors.perception.lexicon import Lexicon

VIEWS = 36
LEXICON = Lexicon(np.eye(2), np.eye(2, 3), np.array([False, True]), np.arange(2), {})
STORE = SimpleNamespace(
    image=lambda _: np.full((480, 640, 3), 128, np.uint8), links=lambda _: [], vector=lambda *_: np.ones(1)
)


def identical_objects(spots, rng):
    """A walk round them, on which the tracks break every six views. Returns which object each detection is of."""
    cameras, keyframes, geometry, detections = cameras_at(circling(VIEWS)), [], [], []
    solid = np.vstack([spot + rng.uniform(-0.2, 0.2, (20, 3)) for spot in spots])
    boxes = np.stack([boxes_of(cameras, spot)[0] for spot in spots], 1) + np.tile([320, 240], 2)
    for view, points in enumerate(cameras.to_camera(np.arange(VIEWS), solid)):
        keyframes.append(Keyframe(view + 1, 1, 1, view / 2, 0.1, 0, 640, 480, 1, None))
        ids, ones = np.arange(len(solid)) + 1000 * (view // 6), np.ones(len(solid))
        pixels = FOCAL * points[:, :2] / points[:, 2:]
        geometry.append(Geometry(view / 2, pixels, ids, ones, np.eye(4), FOCAL, points[:, 2], ones > 0))
        for box in boxes[view] + rng.normal(0, 2, (len(spots), 4)):
            detections.append(
                Detection(box, 0.8, None, np.array([1.0, 0]), np.array([1.0, 0, 0]), len(detections) + 1, view + 1)
            )
    footage = Footage(STORE, keyframes, geometry, cameras, np.ones(VIEWS, int), np.ones(VIEWS, bool))
    return Observations(footage, detections, LEXICON), np.tile(np.arange(len(spots)), VIEWS)


@pytest.mark.parametrize("count", range(1, 6))
def test_identical_objects_are_told_apart_by_where_they_stand(count):
    rng = np.random.default_rng(count)
    spots = rng.permutation(list(product((-0.7, 0.0, 0.7), (-0.7, 0.0, 0.7), [0.45])))[:count]
    observations, owners = identical_objects(spots, rng)
    groups = fitted_association(Matches.of(observations), Fitted.read(FILE)).groups.groups
    whole = [group for group in groups if len(group.rows) > 6]
    assert sorted(np.bincount(owners[group.rows]).argmax() for group in whole) == list(range(count))
    assert all(np.abs(one.box3d.centre - spots[np.bincount(owners[one.rows]).argmax()]).max() < 0.15 for one in whole)


@pytest.mark.parametrize(
    ("kept", "moved_px", "surprise", "is_passed_over"),
    [(80, 70, 0, True), (10, 70, 0, False), (100, 0, 0, False), (80, 70, 0.05, False)],
)
def test_the_detectors_pass_over_only_a_view_that_moved_and_mostly_overlaps(kept, moved_px, surprise, is_passed_over):
    before = SimpleNamespace(points=np.zeros((100, 2)), track_ids=np.arange(100))
    now = SimpleNamespace(points=np.full((100, 2), moved_px), track_ids=np.arange(100) + 100 - kept)
    assert adds_little(now, before, surprise) == is_passed_over
