"""What the places are called: by the user's name for them, or else by the kind of room that they look like."""

import re
from collections import defaultdict
from functools import cached_property

import numpy as np

from ..inventory.inventory import Inventory
from ..language.planner import ROOM_KINDS, ROOM_SYNONYMS
from ..language.text_embeddings import embed_nouns
from .search import Search

CLOSE_SECOND = 0.012


class PlaceNames:
    def __init__(self, inventory: Inventory, search: Search) -> None:
        self._inventory = inventory
        self._search = search
        named = (one for one in inventory.corrections if one.kind == "name")
        self.given = {inventory.visit_at(key).place_id: one.words or "" for one in named for (key,) in one.subject}

    @cached_property
    def vectors(self) -> np.ndarray:
        return embed_nouns(self._inventory.components.models, ROOM_KINDS)

    @cached_property
    def _cosines(self) -> dict[int, np.ndarray]:
        """Of each place with each kind. Many views of a room show only a wall, so its best views speak for it."""
        return {
            key: np.quantile(self._search.moments[own] @ self.vectors.T, 0.85, axis=0)
            for key, own in self._rows.items()
        }

    @cached_property
    def _rows(self) -> dict[int, list[int]]:
        rows = defaultdict[int, list[int]](list)
        for row, key in enumerate(self._inventory.keyframes):
            rows[self._inventory.visit_at(key).place_id].append(row)
        return rows

    def best_view(self, place_id: int) -> int:
        """The keyframe in which it looks most like its kind."""
        own, kind = self._rows[place_id], self.vectors[ROOM_KINDS.index(self.kind(place_id))]
        return int(self._search.keyframe_ids[own[int((self._search.moments[own] @ kind).argmax())]])

    def kind(self, place_id: int) -> str:
        return ROOM_KINDS[int(self._cosines[place_id].argmax())]

    def label(self, place_id: int) -> str:
        return self.given.get(place_id) or f"the {self.kind(place_id)} (place {place_id})"

    def called(self, name: str) -> list[int]:
        """The places that a name stands for. A name that the user gave comes before any likeness."""
        visits, name = self._inventory.visits, name.casefold().removeprefix("the ")
        if given := [place_id for place_id, own in self.given.items() if own.casefold().removeprefix("the ") == name]:
            return given
        if name == "here":
            return [visits[-1].place_id]
        if found := re.fullmatch(r"(?:place|room) (\d+)", name):
            return [visit.place_id for visit in visits if visit.id == int(found[1])]
        if (kind := ROOM_SYNONYMS.get(name, name)) not in ROOM_KINDS:
            return []
        lags = {
            key: own.max() - own[ROOM_KINDS.index(kind)] for key, own in self._cosines.items() if key not in self.given
        }
        # A meeting room and a dining room look much alike, so a close second will do where none comes first.
        return [key for key, lag in lags.items() if lag == min(lags.values()) < CLOSE_SECOND]

    def is_room(self, name: str) -> bool:
        return name in ROOM_KINDS or name in ROOM_SYNONYMS or bool(self.called(name))

    @staticmethod
    def phrase(name: str) -> str:
        return name if re.fullmatch(r"(?:place|room) \d+|.*'s .*", name) else f"the {name}"
