import numpy as np
import pytest
from hippocam.agent.retrieval.grounding import RATE, Span, combined, proposals


def test_a_span_is_where_the_likeness_holds_and_sub_events_keep_their_order():
    scores = np.repeat([0.02, 0.1, 0.02, 0.08, 0.02], [30, 45, 30, 30, 30])
    best, second, *_ = proposals(scores, is_change=False)
    assert (best.start_s, best.end_s) == pytest.approx((30 / RATE, 75 / RATE), abs=0.7)
    assert combined([[best, second], [Span(48, 52, 1), Span(0, 5, 9)]], "then").end_s == 52
    assert combined([[best], [second]], "while") is None
