import pytest
import torch
from hippocam.evals.methods.base import VLM
from hippocam.evals.models.vlm import OPENING, everything


@pytest.mark.models
def test_reading_in_pieces_matches_the_library_reading_at_once(workshop):
    vlm = workshop.vlm(VLM)
    start, rest = OPENING + "The capital of", " France is"
    ours, _ = vlm._forward(vlm._embed(rest), everything([vlm.read_text(start, everything([]))]))
    with torch.inference_mode():
        theirs = vlm._model.model.text_model(inputs_embeds=vlm._embed(start + rest)[None]).last_hidden_state[0]
    assert torch.cosine_similarity(ours[-1].float(), theirs[-1].float(), 0) > 0.995
