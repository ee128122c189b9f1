"""The few things that a user may choose, and how they are squared with an existing memory."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..sensors.errors import HippocamError
from ..sensors.runtime.checkpoints import Checkpoint, find_checkpoint

DEFAULT_MODELS = {
    "image_text": "timm/ViT-B-16-SigLIP2",
    "appearance": "facebook/dinov2-small",
    "detector": "facebook/detr-resnet-50",
    "spotter": "google/owlvit-base-patch32",
}
DEFAULT_REASONER = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Models are Hugging Face ids or local folders. What is left as None is the memory's own, or else the default."""

    image_text: str | None = None
    """A SigLIP or SigLIP2 checkpoint in open_clip's format."""
    appearance: str | None = None
    """A DINOv2 checkpoint."""
    detector: str | None = None
    """A DETR checkpoint."""
    spotter: str | None = None
    """An OWL-ViT or OWLv2 checkpoint."""
    second_look: str | None = None
    """Any of transformers' zero-shot detectors, to look again for every noun that is asked about."""
    odometry: str | None = None
    """`module:Class` of another way to locate the camera, which follows `memory.mapping.odometry.Odometry`."""
    vocabulary: Path | str | None = None
    """A file of the words that objects are listed under."""
    fitted: Path | str | None = None
    """A file from `hippocam-eval fit`, in place of the one that ships."""
    reasoner: str | None = None
    """A vision-language chat model for transformers, or with `endpoint` the name that the endpoint knows it by."""
    endpoint: str | None = None
    """The URL of an OpenAI-compatible API, such as http://localhost:8000/v1. It is sent the keyframes to be read."""
    disk_mb: float | None = None
    """What the memory should fit in. It gives up repeats and picture quality for that, and never an object."""
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.disk_mb is not None and not 0 < self.disk_mb < 1e12:
            raise HippocamError(f"the disk budget must be above 0 MB, not {self.disk_mb}")
        if self.endpoint and not (self.reasoner and re.match(r"https?://[^/\s]", self.endpoint)):
            raise HippocamError("an endpoint needs an http:// or https:// URL, and its model's name as the reasoner")

    def checkpoints(self, stored: Mapping[str, Mapping[str, str]] | None = None) -> dict[str, Checkpoint]:
        """`stored` holds the name and revision of each model that a memory was made with."""
        found = {}
        for role, default in DEFAULT_MODELS.items():
            identity = (stored or {}).get(role)
            name = getattr(self, role) or (identity["name"] if identity else default)
            if identity and name != identity["name"] and not Path(name).is_dir():
                raise HippocamError(
                    f"this memory was made with {identity['name']}, and its vectors mean nothing to {name}; "
                    "leave the model unset, or move the memory to it with: hippocam rebuild"
                )
            found[role] = find_checkpoint(name, identity["revision"] if identity else None)
        return found
