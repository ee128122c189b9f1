import numpy as np
import pytest
import torch
from hippocam.sensors.checkpoints import find_checkpoint
from hippocam.sensors.detector import DetrDetector
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.runtime import Runtime, load_transformer
from media import demo_frames
from transformers import AutoModelForObjectDetection


def test_a_local_model_is_known_by_its_weights(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"one")
    revision = find_checkpoint(str(tmp_path)).revision
    (tmp_path / "model.safetensors").write_bytes(b"two")
    with pytest.raises(HippocamError, match="not the ones"):
        find_checkpoint(str(tmp_path), revision)


def test_a_download_sends_no_telemetry_and_fails_in_one_line(monkeypatch):
    import huggingface_hub

    was_off = []

    def refuse(name, local_files_only=False, **_):
        was_off.extend([huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY] * (not local_files_only))
        raise OSError("no route\nand a long story")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)
    with pytest.raises(HippocamError, match=r"download the model some/model: no route$"):
        find_checkpoint("some/model")
    assert was_off == [True]


def test_an_unknown_device_is_refused():
    with pytest.raises(HippocamError, match="abacus"):
        Runtime.choose("abacus")


@pytest.mark.models
def test_folding_the_norms_leaves_the_detector_as_it_was(models):
    folder, runtime = models.checkpoints["detector"].folder, Runtime(torch.device("cpu"), torch.float32)
    rgb = demo_frames(7, 7.1)[0][0]
    with torch.inference_mode():
        logits = load_transformer(AutoModelForObjectDetection, folder)(runtime.pixels([rgb])).logits[0]
    assert np.allclose(DetrDetector(folder, runtime).detect(rgb).scores, 1 - logits.softmax(-1)[:, -1], atol=0.01)


@pytest.mark.models
def test_a_frame_has_the_same_vector_with_its_grid_as_without(models):
    rgb = demo_frames(31, 31.1)[0][0]
    vector, _ = models.image_text.embed_frame(rgb)
    assert vector @ models.image_text.embed_images([rgb])[0] > 0.999
    bathroom, forest = models.embed_texts(["a bathroom", "a forest"]) @ vector
    assert bathroom > forest + 0.03
