import pytest
import torch
from hippocam.agent.settings import SENTENCE_MODEL
from hippocam.sensors.reasoning.sentences import MOST_TOKENS, SentenceEncoder
from hippocam.sensors.runtime.base import unit_vectors
from hippocam.sensors.runtime.checkpoints import find_checkpoint
from hippocam.sensors.runtime.torch_modules import load_transformer
from transformers import AutoModel, AutoTokenizer

pytestmark = pytest.mark.models


def test_sentences_of_any_lengths_get_the_models_own_vectors_in_order():
    sentences = ["Ada hides the key.", "Why?", "The coffee gets cold.", "and so on " * 99, "", "Zoë reads the fee."]
    folder = find_checkpoint(SENTENCE_MODEL).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer(sentences, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt")
    with torch.inference_mode():
        states = load_transformer(AutoModel, folder)(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
    likeness = (SentenceEncoder(folder).embed(sentences) * unit_vectors(states.sum(1).numpy())).sum(1)
    assert likeness.min() > 0.999
