import pytest
from hippocam.memory.mapping.segments import split_segments
from hippocam.memory.storage.records import Keyframe, SourceRecord


def segments(*shots, gap_s=1 / 15, matched=()):
    """Each shot lists, for keyframes half a second apart, the id of the one that each retraces."""
    keyframes = {}
    for shot in shots:
        first = len(keyframes) + 1
        for key, retraces in enumerate(shot, first):
            keyframes[key] = Keyframe(key, 1, first, (key - 1) / 2, gap_s, 0, 640, 480, 1, retraces)
    return split_segments(
        keyframes, {1: SourceRecord(1, "clip", None, 0, len(keyframes) / 2, None, None, 0)}, matched, {}
    )


def new(count):
    return [None] * count


def test_each_clip_between_cuts_is_a_segment_but_a_flash_is_not():
    assert [len(segment.keyframes) for segment in segments(new(20), new(1), new(5), new(20))] == [21, 5, 20]


def test_photos_that_do_not_overlap_are_still_one_segment():
    assert len(segments(new(1), new(4), new(2), new(9), new(3), gap_s=1)) == 1


@pytest.mark.parametrize(
    ("second", "matched", "learned"),
    [
        pytest.param([1, 2, *new(3), 6, 7], (), 0, id="blur"),
        pytest.param([1, 2, *new(10), 13, 14], (), 0, id="blank wall"),
        pytest.param([1, 2, *new(10), 13, 14], range(40), 10, id="same view with something new in it"),
        pytest.param([1, 2, *new(10), 3, 4], (), 10, id="detour"),
        pytest.param([1, 2, *new(10)], (), 10, id="going further"),
    ],
)
def test_a_retraced_path_teaches_only_where_it_differs(second, matched, learned):
    assert len(segments(new(20), second, matched=matched)[1].learned) == learned
