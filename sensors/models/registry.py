"""Finds the model class that reads a checkpoint."""

import json
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from ..errors import HippocamError
from ..runtime.checkpoints import Checkpoint
from .protocols import Detector, ImageTextEncoder, Model, OpenVocabularyDetector, PlaceDescriptor

PROTOCOLS: dict[str, type] = {
    "appearance": PlaceDescriptor,
    "spotter": OpenVocabularyDetector,
    "detector": Detector,
    "image_text": ImageTextEncoder,
}


def model_class(role: str, checkpoint: Checkpoint) -> type[Model]:
    _import_models()
    known = {
        name: one for one in Model.__subclasses__() if issubclass(one, PROTOCOLS[role]) for name in one.model_types
    }
    if (kind := _model_type(checkpoint.folder)) not in known:
        raise HippocamError(
            f"the {role} model must be of the type {' or '.join(known)}, and {checkpoint.name} is {kind}"
        )
    return known[kind]


def _model_type(folder: Path) -> str:
    if (folder / "open_clip_config.json").exists():
        return "open_clip"
    try:
        return json.loads((folder / "config.json").read_bytes())["model_type"]
    except (OSError, ValueError, KeyError):
        return "of no stated type"


@cache
def _import_models() -> None:
    for module in iter_modules([str(Path(__file__).parent)]):
        import_module(f".{module.name}", __package__)
