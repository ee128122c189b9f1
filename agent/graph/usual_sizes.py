"""What each kind of thing usually measures, and how it stands."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...memory.places.estimates import Estimate
from ..language.vocabulary import Vocabulary

# Beside the traits of `relations`: it has no square corners.
ROUND = "round"
USUAL_ROOMS_M2 = {
    "room": Estimate(20, 0.9), "bathroom": Estimate(7, 0.6), "kitchen": Estimate(13, 0.55),
    "bedroom": Estimate(14, 0.45),
    "office": Estimate(18, 0.65), "dining room": Estimate(18, 0.6), "living room": Estimate(23, 0.45),
    "meeting room": Estimate(27, 0.55),
}  # fmt: skip


@dataclass(frozen=True)
class UsualSize:
    height_m: Estimate
    length_m: Estimate
    """The longer of its level sides."""
    traits: frozenset[str]


def usual_size(noun: str, vocabulary: Vocabulary) -> UsualSize | None:
    """A noun that the vocabulary lacks is a kind of its last word."""
    name = vocabulary.meanings.get(noun) or vocabulary.meanings.get(noun.rpartition(" ")[2], noun)
    return next((usual_sizes()[kind] for kind in vocabulary.kinds(name) if kind in usual_sizes()), None)


@cache
def usual_sizes() -> dict[str, UsualSize]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return {
        name: UsualSize(
            Estimate(*map(float, height.split())), Estimate(*map(float, length.split())), frozenset(traits.split())
        )
        for name, height, length, traits in (line.split(",") for line in lines if not line.startswith("#"))
    }
