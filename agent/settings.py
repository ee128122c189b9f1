"""The few things that a user may choose, and how they are squared with an existing memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..sensors.checkpoints import Checkpoint, find_checkpoint
from ..sensors.errors import HippocamError

DEFAULT_MODELS = {
    "image_text": "timm/ViT-B-16-SigLIP2",
    "appearance": "facebook/dinov2-small",
    "detector": "facebook/detr-resnet-50",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Models are Hugging Face ids or local folders. What is left as None is the memory's own, or else the default."""

    image_text: str | None = None
    """A SigLIP or SigLIP2 checkpoint in open_clip's format."""
    appearance: str | None = None
    """A DINOv2 checkpoint."""
    detector: str | None = None
    """A DETR checkpoint."""
    vocabulary: Path | str | None = None
    """A file of the words that objects are listed under."""
    device: str = "auto"

    def checkpoints(self, stored: Mapping[str, Mapping[str, str]] | None = None) -> dict[str, Checkpoint]:
        """`stored` holds the name and revision of each model that a memory was made with."""
        if stored is None:
            return {role: find_checkpoint(getattr(self, role) or name) for role, name in DEFAULT_MODELS.items()}
        found = {}
        for role, identity in stored.items():
            name = getattr(self, role) or identity["name"]
            if name != identity["name"] and not Path(name).is_dir():
                raise HippocamError(
                    f"this memory was made with {identity['name']}, and its vectors mean nothing to {name}; "
                    "leave the model unset, or start a new memory"
                )
            found[role] = find_checkpoint(name, identity["revision"])
        return found
