import math
from contextlib import closing

import pytest
from hippocam.agent.ingest.recorder import Feed
from hippocam.memory.storage.database import Database
from hippocam.memory.storage.erasure import Span, erase
from hippocam.memory.storage.records import Keyframe
from hippocam.memory.storage.store import Store
from hippocam.sensors.data.captions import Caption

CAPTIONS = [Caption(0, math.inf, "narration"), Caption(9, 13, "door"), Caption(40, 44, "quiet")]


@pytest.mark.parametrize(
    ("start_s", "end_s", "captions", "duration_s", "gaps"),
    [
        pytest.param(100, 200, "narration door quiet", 60, [], id="after the end"),
        pytest.param(50, math.inf, "narration door quiet", 60, [], id="no keyframe, to the end"),
        pytest.param(41, 42, "narration door quiet", 60, [], id="no keyframe, a moment of a caption"),
        pytest.param(39, 45, "narration door", 60, [], id="no keyframe, a whole caption"),
        pytest.param(9.5, 10.5, "narration quiet", 60, [(9.5, 20)], id="a keyframe"),
        pytest.param(19, 21, "narration door quiet", 60, [], id="the last keyframe of a scene that stays still"),
        pytest.param(19, 60, "narration door", 19, [], id="the end"),
        pytest.param(0, 60, "", None, [], id="all of it"),
    ],
)
def test_a_span_takes_only_the_words_and_the_time_in_it(tmp_path, start_s, end_s, captions, duration_s, gaps):
    with closing(Database(tmp_path)) as database:
        store, source, span = Store(database), Feed(), Span([1], start_s, end_s)
        source.captions = CAPTIONS
        store.set_duration(store.add_source(source, 0), 60)
        for key, time_s in enumerate((0, 10, 20), 1):
            store.add_thinned(Keyframe(key, 1, 1, time_s, 0.1 * bool(time_s), 0, 640, 480, 1, None))
        erase(store, span, {key for key, one in store.keyframes().items() if span.holds(one)})
        assert [caption.text for _, caption in store.captions()] == captions.split()
        assert [one.duration_s for one in store.sources().values()] == [duration_s] * (duration_s is not None)
        assert [(one.time_s - one.gap_s, one.time_s) for one in store.keyframes().values() if one.gap_s > 1] == gaps
