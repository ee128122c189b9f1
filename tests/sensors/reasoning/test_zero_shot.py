import pytest
import torch
import transformers
from hippocam.agent.settings import SENTENCE_MODEL
from hippocam.sensors.perception.models import Models
from hippocam.sensors.reasoning.zero_shot import ZeroShotFinder
from hippocam.sensors.runtime.checkpoints import find_checkpoint
from hippocam.sensors.runtime.torch_runtime import TorchRuntime
from media import demo_frames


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
