"""Finds a model's files on disk, downloading them the first time, and says which checkpoint they are."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from ..errors import HippocamError

log = logging.getLogger(__name__)

# Never the pickled .bin weights, which can run code when they are loaded.
FILES = ["*.jinja", "*.json", "*.safetensors", "*.txt"]


@dataclass(frozen=True)
class Checkpoint:
    """A model's identity. `revision` is the hub's commit, or a digest of the weights in a local folder."""

    name: str
    revision: str
    folder: Path


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """`name` is a Hugging Face id or a local folder. The network is used only if the files aren't on disk."""
    if Path(name).is_dir():
        found = Checkpoint(str(Path(name).resolve()), _digest(Path(name)), Path(name))
        if revision not in (None, found.revision):
            raise HippocamError(f"the weights in {name} are not the ones that this memory was made with")
        return found
    if (folder := _cached(name, revision)) is None:
        log.info("Downloading the model %s (only this once)", name)
        folder = download(name, FILES, revision)
        if not any(folder.glob("*.safetensors")):
            raise HippocamError(f"the model {name} has no .safetensors weights")
    return Checkpoint(name, folder.name, folder)


def _digest(folder: Path) -> str:
    weights = sorted(folder.glob("*.safetensors"))
    if not weights:
        raise HippocamError(f"{folder} holds no .safetensors weights")
    digest = hashlib.sha256()
    for path in weights:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=FILES, local_files_only=True))
    except (OSError, ValueError):
        return None
    # An interrupted download leaves the small files without the weights.
    return folder if any(folder.glob("*.safetensors")) else None


def download(name: str, files: list[str], revision: str | None = None, repo_type: str = "model") -> Path:
    """Fetch the matching files of a hub repository, with progress and without telemetry."""
    from huggingface_hub import constants, snapshot_download

    before, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        return Path(snapshot_download(name, repo_type=repo_type, revision=revision, allow_patterns=files))
    except Exception as error:
        cause = next((line for line in str(error).splitlines() if line.strip()), type(error).__name__)
        raise HippocamError(f"can't download the {repo_type} {name}: {cause}") from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before
