import numpy as np
import open_clip
import pytest
import torch
from hippocam.sensors.models.detr import detr_network
from hippocam.sensors.models.siglip import load_siglip
from hippocam.sensors.runtime.torch_modules import Normaliser, load_transformer
from media import demo_frames
from transformers import AutoModelForObjectDetection, AutoModelForZeroShotObjectDetection, AutoTokenizer


@pytest.mark.models
def test_words_get_the_vectors_that_open_clip_and_transformers_give(models):
    texts = ["A photo of a chair.", "Ada\u2019s  T-shirt, a_b (café)!", "word " * 80]
    folder = models.checkpoints["image_text"].folder
    with torch.inference_mode():
        true = load_siglip(folder).encode_text(open_clip.get_tokenizer(f"local-dir:{folder}")(texts), normalize=True)
        assert (models.embed_texts("image_text", texts) * true.numpy()).sum(1).min() > 0.999
        folder = models.checkpoints["spotter"].folder
        tokens = AutoTokenizer.from_pretrained(folder)(texts, padding=True, truncation=True, return_tensors="pt")
        towers = load_transformer(AutoModelForZeroShotObjectDetection, folder).owlvit
        true = torch.nn.functional.normalize(towers.text_projection(towers.text_model(**tokens).pooler_output))
        assert (models.embed_texts("spotter", texts)[:, :-1] * true.numpy()).sum(1).min() > 0.999


@pytest.mark.models
def test_folding_the_norms_leaves_the_detector_as_it_was(exact):
    rgb = demo_frames(7, 7.1)[0][0]
    model = load_transformer(AutoModelForObjectDetection, exact.checkpoints["detector"].folder)
    with torch.inference_mode():
        logits = model(Normaliser()(torch.from_numpy(rgb[None]))).logits
    assert np.allclose(exact.model("detector").runner(detr_network).run(rgb[None])[0], logits.numpy(), atol=0.02)
