import math

import pytest
import torch
from hippocam.agent.settings import DEFAULT_REASONER
from hippocam.evals.diagnostics.quag import attention_weights, impaired
from media import demo_frames


@pytest.mark.parametrize(
    ("mode", "last_row"),
    [
        ("none", [0.1, 0.2, 0.3, 0.4]),
        ("crossmodal", [0.1, 0.25, 0.25, 0.4]),
        ("unimodal", [0.25, 0.2, 0.3, 0.25]),
        ("vid-avg", [share / (5 + 2 * math.sqrt(6)) for share in (1, math.sqrt(6), math.sqrt(6), 4)]),
    ],
)
def test_quag_matches_attention_worked_by_hand_and_sees_no_future(mode, last_row):
    logits, visible = torch.tensor([1.0, 2, 3, 4]).log().repeat(4, 1), torch.ones(4, 4).tril().bool()
    weights = attention_weights(logits, visible, torch.tensor([False, True, True, False]), mode)
    assert weights[-1].tolist() == pytest.approx(last_row)
    assert weights.sum(1).tolist() == pytest.approx([1] * 4)
    assert not weights.triu(1).any()


@pytest.mark.models
def test_the_real_reasoner_is_itself_unimpaired_and_another_when_impaired(models):
    reasoner, asked = (
        models.reasoner(DEFAULT_REASONER),
        ("What room is this? One word.", [demo_frames(31, 31.1)[0][0]], 3),
    )
    replies = {}
    for mode in ("none", "text"):
        with impaired(reasoner, mode):
            replies[mode] = reasoner.reply(*asked)
    assert replies["none"] == reasoner.reply(*asked) != replies["text"]
