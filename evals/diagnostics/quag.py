"""QUAG: impair one way in which the reasoner's pictures and words attend to each other, and see what it costs."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from ...sensors.errors import HippocamError
from ...sensors.reasoning.reasoners import LocalReasoner
from ..rooms.suites import lettered, needles

# The blocks that each mode evens out. The first letter is the query's modality, and the second the key's.
SHORT_CIRCUITS = {"unimodal": ("VV", "TT"), "crossmodal": ("VT", "TV"), "video": ("VV", "TV"), "text": ("TT", "VT")}
AVERAGED_KEYS = {"vid-avg": ("VV", "TV"), "text-avg": ("TT", "VT"), "text-vid-avg": ("VV", "TV", "TT", "VT")}
MODES = ["none", *SHORT_CIRCUITS, *AVERAGED_KEYS]


def attention_weights(logits: torch.Tensor, visible: torch.Tensor, is_video: torch.Tensor, mode: str) -> torch.Tensor:
    """`logits` end in (queries, keys), the queries being the last of the keys. `visible` says what each may see.

    QUAG-attention puts a modality's mean token in place of each of its tokens. Here the mean is over the keys that a
    row may see, after rotary encoding, which is the same as evening out their logits.
    """
    logits = _evened(logits.masked_fill(~visible, 0), visible, is_video, AVERAGED_KEYS.get(mode, ()))
    weights = logits.masked_fill(~visible, -torch.inf).softmax(-1)
    return _evened(weights, visible, is_video, SHORT_CIRCUITS.get(mode, ()))


def _evened(
    values: torch.Tensor, visible: torch.Tensor, is_video: torch.Tensor, blocks: tuple[str, ...]
) -> torch.Tensor:
    for queries, keys in blocks:
        block = visible & (is_video[-values.shape[-2] :, None] == (queries == "V")) & (is_video == (keys == "V"))
        means = (values * block).sum(-1, keepdim=True) / block.sum(-1, keepdim=True).clamp(min=1)
        values = torch.where(block, means, values)
    return values


@contextmanager
def impaired(reasoner: LocalReasoner, mode: str) -> Iterator[None]:
    """In every head and layer of its language model. Whatever is not a picture's token is text, the prefix too."""
    model, prompt = reasoner.model, list[torch.Tensor]()

    def note_prompt(_: Any, __: Any, inputs: dict[str, Any]) -> None:
        if inputs["input_ids"].shape[1] > 1:
            prompt[:] = [inputs["input_ids"][0] == model.config.image_token_id]

    def attend(module: Any, query: Any, key: Any, value: Any, mask: Any, scaling: float, **_: Any) -> tuple[Any, Any]:
        key, value = (part.repeat_interleave(module.num_key_value_groups, 1) for part in (key, value))
        is_video = torch.nn.functional.pad(prompt[0], (0, key.shape[2] - len(prompt[0])))
        positions = torch.arange(key.shape[2], device=key.device)
        visible = positions <= positions[-query.shape[2] :, None]
        weights = attention_weights((query @ key.mT).float() * scaling, visible, is_video, mode).to(value.dtype)
        return (weights @ value).transpose(1, 2).contiguous(), weights

    AttentionInterface.register("quag", attend)
    AttentionMaskInterface.register("quag", eager_mask)
    config = model.config.get_text_config()
    before, hook = config._attn_implementation, model.register_forward_pre_hook(note_prompt, with_kwargs=True)
    config._attn_implementation = "quag"
    try:
        yield
    finally:
        config._attn_implementation = before
        hook.remove()


def probe_table(reasoner: LocalReasoner, takes: Path, count: int) -> str:
    """Markdown: in each mode, how often it picks the odd object in a needle's frame from four choices."""
    if not (stills := needles(takes)):
        raise HippocamError(f"{takes} holds no needles; make them with `hippocam-eval render`")
    rng, names, right = random.Random(0), sorted({name for name, _, _ in stills}), dict.fromkeys(MODES, 0)
    chosen = rng.sample(stills, min(count, len(stills)))
    for name, _, path in chosen:
        choice = lettered(name, rng.sample([other for other in names if other != name], 3), rng)
        prompt = "\n".join(
            ["Question: Which of these is on the floor?", "Choices:", *choice["options"], "Answer with the letter."]
        )
        for mode in MODES:
            with impaired(reasoner, mode), Image.open(path) as image:
                reply = reasoner.reply(prompt, [np.array(image)], 4)
            right[mode] += reply.removeprefix("Answer:").strip()[:1] == choice["answer"]
    lines = [f"| {mode} | {own} |" for mode, own in right.items()]
    return "\n".join([f"| Mode | Right, of {len(chosen)} |", "| --- | --- |", *lines])
