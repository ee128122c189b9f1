"""The local reasoner, on a tiny random Gemma 3 that is saved as current checkpoints are."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
import transformers
from hippocam.agent import HippocamError
from hippocam.evals.models.vlm import VisionLanguageModel
from hippocam.sensors.cache import Cache
from hippocam.sensors.reasoning.reasoners import LocalReasoner
from hippocam.sensors.runtime.checkpoints import find_checkpoint
from hippocam.sensors.runtime.torch_runtime import TorchRuntime
from tokenizers import Tokenizer, models, pre_tokenizers, processors

CPU = TorchRuntime(torch.device("cpu"), torch.float32)
PICTURE = np.full((3, 40, 3), 200, np.uint8)
SPECIAL = ["<pad>", "<eos>", "<bos>", "<boi>", "<eoi>", "<img>", "[THINK]", "[/THINK]"]
WORDS = [*SPECIAL, "?", "A", "C", "no", "<think>", "</think>"]
TURNS = "{% for part in messages[0].content %}{{ '<boi>' if part.type == 'image' else part.text }} {% endfor %}"


def save_gemma(folder, template="{{ bos_token }}" + TURNS, dtype=torch.float32):
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.post_processor = processors.TemplateProcessing("<bos> $A", special_tokens=[("<bos>", 2)])
    words.add_special_tokens(SPECIAL)
    marks = {"boi_token": "<boi>", "eoi_token": "<eoi>", "image_token": "<img>"}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", eos_token="<eos>", bos_token="<bos>", extra_special_tokens=marks
    )
    pictures = transformers.Gemma3ImageProcessor(size={"height": 16, "width": 16})
    transformers.Gemma3Processor(pictures, tokenizer, template, image_seq_length=4).save_pretrained(folder)
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Gemma3Config(
        text_config=tower | {"vocab_size": len(WORDS), "num_key_value_heads": 1, "head_dim": 8},
        vision_config=tower | {"image_size": 16, "patch_size": 8},
        mm_tokens_per_image=4,
        boi_token_index=3,
        eoi_token_index=4,
        image_token_index=5,
    )
    torch.manual_seed(0)
    model = transformers.Gemma3ForConditionalGeneration(config)
    # As in the real one, a layer's output is beyond float16.
    model.model.language_model.layers[0].post_feedforward_layernorm.weight.data.fill_(1e7)
    model.to(dtype).save_pretrained(folder)
    return folder


def saying(reasoner, words):
    """Its model now says these words, as far as it is allowed."""

    def generate(input_ids, max_new_tokens, **_):
        said = [WORDS.index(word) for word in words.split()][:max_new_tokens]
        return torch.cat([input_ids, torch.tensor([said])], 1)

    reasoner.model.generate = generate
    return reasoner


@pytest.mark.parametrize("template", [TURNS, "{{ bos_token }}" + TURNS])
@pytest.mark.parametrize("images", [[], [PICTURE]])
def test_a_prompt_has_one_start_token_whether_or_not_the_template_writes_it(tmp_path, template, images):
    ids = LocalReasoner(save_gemma(tmp_path, template), CPU).inputs("A C", images)["input_ids"][0]
    picture = ["<boi>", *["<img>"] * 4, "<eoi>"] * len(images)
    assert [WORDS[at] for at in ids] == ["<bos>", *picture, "A", "C"]


def test_a_model_without_a_chat_template_is_refused(tmp_path):
    (save_gemma(tmp_path) / "chat_template.jinja").unlink()
    with pytest.raises(HippocamError, match="chat template"):
        LocalReasoner(tmp_path, CPU)


@pytest.mark.parametrize(
    ("opening", "words", "answer"),
    [
        ("", "C <eos>", "C"),
        ("", "C no no no no no", "C no no no"),
        ("", "<think> A no no no no no </think> C <eos>", "C"),
        ("", "[THINK] A no no no no no [/THINK] C <eos>", "C"),
        ("<think>\n", "A no no no no no </think> C <eos>", "C"),
        ("<think> </think>", "C <eos>", "C"),
    ],
)
def test_thoughts_get_room_of_their_own_and_are_no_part_of_the_answer(tmp_path, opening, words, answer):
    reasoner = saying(LocalReasoner(save_gemma(tmp_path, TURNS + opening), CPU), words)
    assert reasoner.reply("A C", [PICTURE], longest=4) == answer


def test_a_thought_that_never_ends_is_no_answer(tmp_path):
    reasoner = saying(LocalReasoner(save_gemma(tmp_path), CPU), "<think>" + " A" * 9000)
    with pytest.raises(HippocamError, match="still thinking"):
        reasoner.reply("A C")


@pytest.mark.parametrize(
    ("saved", "has_bfloat16", "used"),
    [
        (torch.bfloat16, True, torch.bfloat16),
        (torch.bfloat16, False, torch.float32),
        (torch.float32, True, torch.float32),
        (torch.float16, True, torch.float16),
    ],
)
def test_on_cuda_a_language_model_keeps_the_precision_of_its_checkpoint(
    tmp_path, monkeypatch, saved, has_bfloat16, used
):
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bfloat16)
    as_on_cuda = TorchRuntime(torch.device("cpu"), torch.float16)
    reasoner = LocalReasoner(save_gemma(tmp_path, dtype=saved), as_on_cuda)
    baseline = VisionLanguageModel(find_checkpoint(str(tmp_path)), as_on_cuda, Cache(None))
    inputs = reasoner.inputs("A C", [PICTURE])
    assert {reasoner.model.dtype, inputs["pixel_values"].dtype, baseline.runtime.dtype} == {used}
    assert bool(reasoner.model(**inputs).logits.isfinite().all()) == (used != torch.float16)
