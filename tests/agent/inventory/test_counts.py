import numpy as np
import pytest
from hippocam.agent.inventory.counts import count_chances, count_range
from hypothesis import given
from hypothesis import strategies as st

NUMBERS = {"missed": 0.05, "missed share": 0.05, "range": 0.8}


@given(st.lists(st.floats(0, 1), max_size=40))
def test_a_range_holds_the_count_and_its_share_of_the_chances(beliefs):
    (fewest, most), chances = count_range(beliefs, NUMBERS), count_chances(beliefs, NUMBERS)
    assert 0 <= fewest <= sum(belief > 0.5 for belief in beliefs) <= most
    assert chances[fewest : most + 1].sum() >= 0.8
    assert chances @ np.arange(len(chances)) == pytest.approx(1.05 * sum(beliefs) + 0.05)


@pytest.mark.parametrize(
    ("beliefs", "expected"), [([], (0, 0)), ([0.99], (1, 1)), ([0.99, 0.45], (1, 2)), ([1.0] * 20, (20, 22))]
)
def test_a_range_widens_with_doubt_and_allows_for_misses_in_a_crowd(beliefs, expected):
    assert count_range(beliefs, NUMBERS) == expected
