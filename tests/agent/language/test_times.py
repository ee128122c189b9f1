from datetime import UTC, datetime, timedelta

import pytest
from hippocam.agent.language.times import read_time


@pytest.mark.parametrize(
    ("phrase", "inside", "outside"),
    [("this morning", 3600, 5 * 3600), ("after 30 s", 31, 29), ("between 1 and 2 minutes", 90, 130),
     ("in the last hour", 35000, 30000), ("before 9:30 am", 5000, 5500), ("at 1:20", 81, 90)],
)  # fmt: skip
def test_times_are_read_on_the_video_or_the_clock(phrase, inside, outside):
    start = datetime(2027, 1, 2, 8, tzinfo=UTC)
    test, _ = read_time(phrase, 36000, start + timedelta(hours=10))
    assert [test(time_s, start + timedelta(seconds=time_s)) for time_s in (inside, outside)] == [True, False]
