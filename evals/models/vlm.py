"""SmolVLM2, run a frame at a time with its keys and values in the caller's hands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn.functional import avg_pool2d, scaled_dot_product_attention
from transformers import AutoModelForImageTextToText, AutoTokenizer
from transformers.models.llama.modeling_llama import rotate_half

from ...sensors.cache import Cache, digest
from ...sensors.data.images import resized
from ...sensors.runtime.checkpoints import Checkpoint
from ...sensors.runtime.torch_modules import load_transformer
from ...sensors.runtime.torch_runtime import TorchRuntime
from .cache import source_digest

TOKENS_ON_LONG_SIDE = 8
BEFORE_IMAGE, AFTER_IMAGE = "<fake_token_around_image><global-img>", "<fake_token_around_image>"
OPENING = "<|im_start|>User: "
FRAMES_PREFIX = "These are frames of a video.\n"

# Keys and values are one tensor, (layers, 2, heads, tokens, head width). Keys are kept before rotary encoding, so that
# any choice of them can be given consecutive positions. A context is asked for them with the layer and its queries.
Context = Callable[[int, torch.Tensor], list[torch.Tensor]]


def everything(parts: Sequence[torch.Tensor]) -> Context:
    return lambda layer, _: [part[layer] for part in parts]


@dataclass(frozen=True)
class Picture:
    """A frame on a grid of up to 8 by 8 tokens."""

    key: str
    tokens: torch.Tensor
    """(rows, columns, width), as the language model takes them."""
    latents: torch.Tensor
    """(rows, columns, width), before the projector."""


class VisionLanguageModel:
    def __init__(self, checkpoint: Checkpoint, runtime: TorchRuntime, cache: Cache) -> None:
        self.checkpoint = checkpoint
        self.runtime = runtime.for_language_model(checkpoint.folder)
        self.identity = digest(checkpoint.revision, self.runtime.name, source_digest(VisionLanguageModel))
        self._cache = cache

    @torch.inference_mode()
    def see(self, rgb: np.ndarray) -> Picture:
        """The frame keeps its shape, which is the same as padding it to a square and dropping the padding's tokens."""

        def encode() -> dict[str, np.ndarray]:
            inner = self._model.model
            merge, patch_px = self._model.config.scale_factor, self._model.config.vision_config.patch_size
            rows, columns = (max(round(TOKENS_ON_LONG_SIDE * side / max(rgb.shape[:2])), 1) for side in rgb.shape[:2])
            image = resized(rgb, columns * merge * patch_px, rows * merge * patch_px)
            pixels = torch.from_numpy(image[None]).to(self.runtime.device).permute(0, 3, 1, 2) / 127.5 - 1
            patches = inner.vision_model(pixels.to(self.runtime.dtype)).last_hidden_state
            blocks = patches.view(rows, merge, columns, merge, -1).transpose(1, 2)
            tokens = inner.connector.modality_projection(blocks.flatten(2))
            return {"tokens": tokens.half().cpu().numpy(), "latents": blocks.mean((2, 3)).half().cpu().numpy()}

        key = digest(self.identity, rgb)
        found = self._cache.arrays(key, encode)
        return Picture(key, torch.from_numpy(found["tokens"]), torch.from_numpy(found["latents"]))

    def read_text(self, text: str, context: Context) -> torch.Tensor:
        """The text's keys and values."""
        return self._forward(self._embed(text), context)[1]

    def read_picture(self, picture: Picture, context: Context) -> tuple[torch.Tensor, torch.Tensor]:
        """The final hidden states on the picture's grid, and its keys and values."""
        tokens = picture.tokens.flatten(0, 1).to(self.runtime.device, self.runtime.dtype)
        hidden, memory = self._forward(
            torch.cat([self._embed(BEFORE_IMAGE), tokens, self._embed(AFTER_IMAGE)]), context
        )
        return hidden[2:-1].view(*picture.tokens.shape[:2], -1), memory

    @staticmethod
    def pooled(memory: torch.Tensor, picture: Picture) -> torch.Tensor:
        """A picture's keys and values averaged two by two. The tokens that mark its ends stay."""
        grid = memory[..., 2:-1, :].flatten(0, 2).mT.unflatten(2, picture.tokens.shape[:2])
        small = avg_pool2d(grid, 2, ceil_mode=True).flatten(2).mT.unflatten(0, memory.shape[:3])
        return torch.cat([memory[..., :2, :], small, memory[..., -1:, :]], -2)

    @torch.inference_mode()
    def reply(self, question: str, context: Context, longest: int = 16, repetition_penalty: float = 1.0) -> str:
        """Close the user's turn with the question, and decode greedily. The context is consulted once a layer."""
        held: dict[int, list[torch.Tensor]] = {}
        own: list[torch.Tensor] = []

        def extended(layer: int, queries: torch.Tensor) -> list[torch.Tensor]:
            if layer not in held:
                held[layer] = context(layer, queries)
            return held[layer] + [part[layer] for part in own]

        said: list[int] = []
        inputs = self._embed(f"{question}<end_of_utterance>\nAssistant:")
        while len(said) < longest:
            hidden, memory = self._forward(inputs, extended)
            own.append(memory)
            logits = self._model.lm_head(hidden[-1]).float()
            logits[said] = torch.minimum(logits[said] * repetition_penalty, logits[said] / repetition_penalty)
            token = logits.argmax()
            if int(token) == self._tokenizer.convert_tokens_to_ids("<end_of_utterance>"):
                break
            said.append(int(token))
            inputs = self._model.get_input_embeddings()(token[None])
        return self._tokenizer.decode(said, skip_special_tokens=True).strip()

    @cached_property
    def frames_prefix(self) -> torch.Tensor:
        return self.read_text(OPENING + FRAMES_PREFIX, everything([]))

    @torch.inference_mode()
    def _forward(self, inputs: torch.Tensor, context: Context) -> tuple[torch.Tensor, torch.Tensor]:
        language, hidden, made = self._model.model.text_model, inputs, []
        count, size = len(inputs), 0
        cos = sin = mask = torch.empty(0)
        for index, layer in enumerate(language.layers):
            attention, normed = layer.self_attn, layer.input_layernorm(hidden)
            queries, keys, values = (
                project(normed).view(count, -1, attention.head_dim).transpose(0, 1)
                for project in (attention.q_proj, attention.k_proj, attention.v_proj)
            )
            made.append(torch.stack([keys, values]))
            keys, values = torch.cat([*context(index, queries), made[-1]], -2)
            if size != keys.shape[1]:
                size = keys.shape[1]
                positions = torch.arange(size, device=inputs.device)
                cos, sin = language.rotary_emb(inputs, positions[None])
                mask = (positions <= positions[-count:, None]).repeat(attention.num_key_value_groups, 1)
            queries = queries * cos[:, -count:] + rotate_half(queries) * sin[:, -count:]
            keys = keys * cos + rotate_half(keys) * sin
            # The heads that share keys go through as one longer run of queries.
            grouped = queries.reshape(len(keys), -1, attention.head_dim)
            mixed = scaled_dot_product_attention(grouped[None], keys[None], values[None], mask)
            hidden = hidden + attention.o_proj(mixed.reshape(queries.shape).transpose(0, 1).flatten(1))
            hidden = hidden + layer.mlp(layer.post_attention_layernorm(hidden))
        return language.norm(hidden), torch.stack(made)

    @torch.inference_mode()
    def _embed(self, text: str) -> torch.Tensor:
        ids = self._tokenizer(text, add_special_tokens=False, return_tensors="pt").input_ids[0]
        return self._model.get_input_embeddings()(ids.to(self.runtime.device))

    @cached_property
    def _model(self) -> Any:
        model = load_transformer(AutoModelForImageTextToText, self.checkpoint.folder)
        frequencies = model.model.text_model.rotary_emb.inv_freq
        model.to(self.runtime.device, self.runtime.dtype)
        # In half precision, the angles of late positions would be wrong.
        model.model.text_model.rotary_emb.inv_freq = frequencies.to(self.runtime.device)
        return model

    @cached_property
    def _tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(self.checkpoint.folder, local_files_only=True)
