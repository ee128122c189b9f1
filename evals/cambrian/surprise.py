"""How much a frame differs from what was expected of it."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch.nn.functional import cosine_similarity

from ...sensors.errors import HippocamError

HIDDEN = 512


def distance(expected: torch.Tensor, latents: torch.Tensor) -> float:
    """One minus the mean cosine over the grid."""
    if expected.shape != latents.shape:
        return 1.0
    return 1 - float(cosine_similarity(expected.float(), latents.float(), dim=-1).mean())


def baseline(latents: torch.Tensor) -> torch.Tensor:
    """The next frame as guessed without learning: each patch halfway between itself and the frame's mean.

    Cambrian-S trains its language model to carry the picture through to the head. Ours is frozen, so the head
    predicts only what to add to this guess.
    """
    return (latents.float() + latents.float().mean((0, 1))) / 2


def new_network(language_width: int, vision_width: int) -> torch.nn.Sequential:
    return torch.nn.Sequential(
        torch.nn.Linear(language_width, HIDDEN), torch.nn.GELU(), torch.nn.Linear(HIDDEN, vision_width)
    )


@dataclass(frozen=True)
class Head:
    """Predicts the next frame's latents from the language model's states for this one."""

    network: torch.nn.Sequential
    model: str
    """The vision-language model that it was trained on."""
    thresholds: dict[str, float]
    """"head" and "adjacent" end a segment. "memory" is the surprise below which a remembered frame is compressed."""

    @classmethod
    def load(cls, path: str | Path | None) -> "Head":
        """With no path, the head that comes with hippocam."""
        file = Path(path or Path(__file__).with_name("head.safetensors"))
        try:
            weights = load_file(file)
            with safe_open(file, "pt") as opened:
                facts = opened.metadata() or {}
            network = new_network(weights["0.weight"].shape[1], weights["2.weight"].shape[0])
            thresholds = {kind: float(facts[kind]) for kind in ("head", "adjacent", "memory")}
        except (OSError, KeyError, SafetensorError) as error:
            raise HippocamError(f"{file} is not a head made by `hippocam-eval train`: {error}") from error
        network.load_state_dict(weights)
        return cls(network, facts["model"], thresholds)

    def save(self, path: Path) -> None:
        facts = {"model": self.model} | {kind: f"{value:.4f}" for kind, value in self.thresholds.items()}
        save_file({name: weight.half() for name, weight in self.network.state_dict().items()}, path, facts)

    @torch.inference_mode()
    def predict(self, hidden: torch.Tensor, latents: torch.Tensor) -> torch.Tensor:
        return baseline(latents) + self.network(hidden.float().cpu())
