import pytest
import torch
import transformers
from hippocam.agent import Agent, Settings
from hippocam.agent.settings import DEFAULT_MODELS, SENTENCE_MODEL
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.perception.models import Models
from hippocam.sensors.reasoning.zero_shot import ZeroShotFinder
from hippocam.sensors.runtime.checkpoints import find_checkpoint
from hippocam.sensors.runtime.torch_runtime import TorchRuntime
from media import demo_frames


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


@pytest.mark.models
def test_a_frame_is_nearest_to_the_words_for_it(models):
    vector = models.look(demo_frames(31, 31.1)[0][0]).moment()
    bathroom, forest = models.embed_texts("image_text", ["a bathroom", "a forest"]) @ vector
    assert bathroom > forest + 0.03


@pytest.mark.models
@pytest.mark.parametrize("architecture", ["owlv2", "grounding-dino"])
def test_a_tiny_random_zero_shot_detector_runs_through_its_adapter(tmp_path, models, architecture):
    tower = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    if architecture == "owlv2":
        config = transformers.Owlv2Config(
            text_config=tower, vision_config=tower | {"image_size": 672, "patch_size": 32}, projection_dim=32
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(models.checkpoints["spotter"].folder)
        processor = transformers.Owlv2Processor(
            transformers.Owlv2ImageProcessor(size={"height": 672, "width": 672}), tokenizer
        )
    else:
        backbone = transformers.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_indices=[2, 3, 4])
        sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
        config = transformers.GroundingDinoConfig(backbone_config=backbone, text_config=tower, num_queries=20, **sizes)
        tokenizer = transformers.AutoTokenizer.from_pretrained(find_checkpoint(SENTENCE_MODEL).folder)
        images = transformers.GroundingDinoImageProcessor(size={"shortest_edge": 240, "longest_edge": 320})
        processor = transformers.GroundingDinoProcessor(images, tokenizer)
    torch.manual_seed(0)
    transformers.AutoModelForZeroShotObjectDetection.from_config(config).save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    runtime, rgb = TorchRuntime(torch.device("cpu"), torch.float32), demo_frames(7, 7.1)[0][0]
    boxes, chances = ZeroShotFinder(tmp_path, runtime).find(rgb, "socket")
    assert boxes.shape == (len(chances), 4) and len(chances)
    assert (boxes >= 0).all() and (boxes <= [640, 480, 640, 480]).all()
    if architecture == "owlv2":
        own = Models({"spotter": find_checkpoint(str(tmp_path))})
        assert (own.look(rgb).patch_boxes.class_embeddings @ own.embed_texts("spotter", ["a socket"]).T).shape == (
            20 * 15,
            1,
        )


@pytest.mark.models
def test_another_detector_can_take_the_second_look(models, tmp_path):
    with Agent(tmp_path, Settings(second_look=DEFAULT_MODELS["spotter"]), models) as agent:
        for frame in demo_frames(7, 9):
            agent.observe(*frame)
        answer = agent.ask("How many tables?")
        assert (answer.value, any("second look" in step for step in answer.steps)) == (1, True)
