import math

import numpy as np
import pytest
from hippocam.evals.spatial.truth import TrueBox
from hippocam.memory.places.alignment import Tie, aligned
from hippocam.memory.places.boxes import Box, bearing
from hippocam.memory.places.estimates import Estimate, fused
from hippocam.memory.places.relations import Body, relations
from hypothesis import given
from hypothesis import strategies as st

SPOTS, SIDES = st.floats(-3, 3), st.floats(0.05, 2)
BOXES = st.builds(Box, st.tuples(SPOTS, SPOTS, SPOTS), st.tuples(SIDES, SIDES, SIDES), st.floats(0, math.pi))
TRAITS = st.sets(st.sampled_from(["stands", "hangs", "fitted", "legs", "cradles", "holds"]))
TABLE = Body(Box((0, 0, 0.375), (1.6, 0.9, 0.75)), {"stands", "legs"})
SHELF = Body(Box((0, 0, 1), (0.9, 0.35, 2)), {"stands", "cradles", "holds"})


def true_box(box):
    cos, sin = math.cos(box.yaw), math.sin(box.yaw)
    return TrueBox(np.array(box.centre), np.array(box.size), np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]))


@given(BOXES, BOXES)
def test_the_gap_is_that_between_the_closest_points(first, second):
    assert first.gap(second) == pytest.approx(second.gap(first))
    assert first.gap(second) == pytest.approx(true_box(first).gap(true_box(second)), abs=0.02)


def test_crossed_boxes_touch_though_no_corner_is_inside():
    assert Box((0, 0, 0), (4, 0.2, 1)).gap(Box((0, 0, 0), (0.2, 4, 1))) == 0


def test_left_is_positive():
    assert [round(bearing((1, 1), (1, 5), target)) for target in [(0, 1), (2, 1), (1, 9)]] == [90, -90, 0]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (Body(Box((0.3, 0.1, 0.8), (0.1, 0.1, 0.1))), TABLE, {"on"}),
        (Body(Box((0.3, 0.1, 0.15), (0.4, 0.3, 0.3))), TABLE, {"under"}),
        (Body(Box((0, 0, 1.9), (0.4, 0.4, 0.3)), {"hangs"}), TABLE, {"above"}),
        (Body(Box((0, 0.5, 0.45), (0.5, 0.5, 0.9)), {"stands", "cradles"}), TABLE, {"next to"}),
        (Body(Box((0, 2, 0.45), (0.5, 0.5, 0.9)), {"stands"}), TABLE, set()),
        (Body(Box((0.1, 0, 1.2), (0.05, 0.2, 0.25))), SHELF, {"on", "inside"}),
        # Its box is too far along the line of sight, and so has sunk through the top.
        (Body(Box((0.9, 0, 0.65), (0.1, 0.1, 0.1)), (), (-2, 0, 1.5)), TABLE, {"on"}),
    ],
)
def test_relations_follow_from_boxes_and_traits(one, other, expected):
    assert relations(one, other) == expected


@given(BOXES, TRAITS, BOXES, TRAITS)
def test_relations_agree_with_their_converses(box, traits, other_box, other_traits):
    one, other = Body(box, traits), Body(other_box, other_traits)
    own, converse = relations(one, other), relations(other, one)
    assert ("next to" in own) == ("next to" in converse)
    assert ("under" in own) == bool(converse & {"on", "above"})
    assert not {"on", "inside"} & own or not {"on", "inside"} & converse


def test_a_witness_that_the_others_belie_counts_for_little():
    found = fused([Estimate(1.0, 0.1), Estimate(1.05, 0.1), Estimate(0.95, 0.1), Estimate(3.0, 0.1)])
    assert found.range[0] < 1 < found.value < 1.05
    assert found.error < 0.1


@given(st.integers(0, 1000))
def test_maps_in_a_ring_are_laid_side_by_side_by_their_points(seed):
    rng = np.random.default_rng(seed)
    points, ties = 3 * np.exp(2j * np.pi * np.arange(12) / 12) + rng.normal(0, 0.3, 12), []
    for map_id in range(6):
        turn, shift = np.exp(2j * np.pi * rng.random()), complex(*rng.normal(0, 5, 2))
        ties += [Tie(map_id, at % 12, turn * points[at % 12] + shift, 1.0) for at in range(2 * map_id, 2 * map_id + 4)]
    placings, found = aligned([*ties, Tie(9, "alone", 0j, 1.0)])
    assert set(placings) == set(range(6))
    turn = (found[6] - found[0]) / (points[6] - points[0])
    assert [found[at] - found[0] for at in range(12)] == pytest.approx(turn * (points - points[0]), abs=0.05)
    assert abs(turn) == pytest.approx(1, abs=0.01)
