"""OWL-ViT and OWLv2, taken apart so that a picture is read without knowing the words."""

from pathlib import Path
from typing import Any

import numpy as np

from ..data.boxes import from_centres
from ..data.images import WORKING_SIDE, resized
from ..runtime.base import Network
from .protocols import Model, PatchBoxes
from .text_towers import encode_text, text_network


def owl_pictures(folder: Path) -> Network:
    """OWL-ViT is given pictures stretched to a square. OWLv2 learned from padded ones, and can do without padding."""
    import torch
    from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

    from ..runtime.torch_modules import Normaliser

    model, towers = _load(folder)
    tower, head, config = towers.vision_model, model.class_head, model.config.vision_config
    side, is_stretched = config.image_size // config.patch_size, model.config.model_type == "owlvit"
    positions = tower.embeddings.position_embedding.weight.detach()
    first, positions = tower.embeddings.class_embedding.detach() + positions[0], positions[1:]
    if is_stretched:
        # A keyframe has no more detail than this, and the checkpoint's own 768 pixels cost half as much again.
        grid, side = positions.T.reshape(1, -1, side, side), WORKING_SIDE // config.patch_size
        positions = torch.nn.functional.interpolate(grid, (side, side), mode="bicubic")[0].flatten(1).T.contiguous()
    tables = torch.nn.ParameterList([first, positions, model.compute_box_bias(side, side)])
    normalised = Normaliser(OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)

    def under(patches: Any, table: Any) -> Any:
        """The rows of a table over the whole square that the patches cover."""
        return table.unflatten(0, (side, side))[: patches.shape[2], : patches.shape[3]].flatten(0, 1)

    def forward(images: Any) -> tuple[Any, Any]:
        """For each patch, a box in shares of the square, and its class embedding."""
        patches = tower.embeddings.patch_embedding(normalised(images))
        tokens = patches.flatten(2).transpose(1, 2) + under(patches, tables[1])
        tokens = torch.cat([tables[0].expand(patches.shape[0], 1, -1), tokens], 1)
        tokens = tower.post_layernorm(tower.encoder(inputs_embeds=tower.pre_layernorm(tokens))[0])
        features = model.layer_norm(tokens[:, 1:] * tokens[:, :1])
        classes = torch.cat(
            [torch.nn.functional.normalize(head.dense0(features), dim=2), head.logit_shift(features)], 2
        )
        boxes = torch.sigmoid(model.box_head(features) + under(patches, tables[2]))
        return boxes, classes * (head.elu(head.logit_scale(features)) + 1)

    parts = {"tower": tower, "norm": model.layer_norm, "box_head": model.box_head, "class_head": head}
    return Network(
        parts | {"normalised": normalised, "tables": tables},
        forward,
        example=np.zeros((1, side * config.patch_size, side * config.patch_size, 3), np.uint8),
        facts={"patch_px": config.patch_size, "side": side, "is_stretched": is_stretched},
        free_axes=() if is_stretched else (1, 2),
        int8_layers=r"encoder\.layers",
        # Together with int8, it takes a quarter off the log odds.
        bears_bf16=False,
    )


def owl_texts(folder: Path) -> Network:
    """The tower is causal and reads its last real token, so the padding needs no mask."""
    from transformers import AutoTokenizer

    model, towers = _load(folder)
    tower, projection = towers.text_model, towers.text_projection
    return text_network(
        {"tower": tower, "projection": projection},
        lambda ids: projection(tower(input_ids=ids).pooler_output),
        AutoTokenizer.from_pretrained(folder, local_files_only=True),
        model.config.text_config.max_position_embeddings,
    )


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import AutoModelForZeroShotObjectDetection

    from ..runtime.torch_modules import load_transformer

    model = load_transformer(AutoModelForZeroShotObjectDetection, folder)
    return model, getattr(model, model.config.model_type)


class Owl(Model):
    model_types = ("owlvit", "owlv2")
    networks, text_networks = (owl_pictures,), (owl_texts,)

    def detect_patches(self, rgb: np.ndarray) -> PatchBoxes:
        owl = self.runner(owl_pictures)
        side, patch_px = owl.facts["side"], owl.facts["patch_px"]
        rows, columns = (min(max(round(length / patch_px), 1), side) for length in rgb.shape[:2])
        if owl.facts["is_stretched"]:
            rows = columns = side
        centred, classes = owl.run(resized(rgb, columns * patch_px, rows * patch_px)[None])
        shares = (from_centres(centred[0]) * side / np.tile([columns, rows], 2)).clip(0, 1)
        return PatchBoxes((shares * np.tile(rgb.shape[1::-1], 2)).astype(np.float32), classes[0].astype(np.float16))

    def embed_text(self, text: str) -> np.ndarray:
        """It ends in a 1, which takes in each box's own shift of the log odds."""
        return np.append(encode_text(self.runner(owl_texts), text), np.float32(1))
