"""What the places are called: by the user's name for them, or else by the kind of room that they look like."""

import re
from collections import defaultdict
from functools import cache, cached_property

import numpy as np

from ..inventory.inventory import Inventory
from ..language.rooms import ROOM_KINDS, ROOM_SYNONYMS, ROOM_WORDS, kind_in
from ..language.selections import ANYWHERE, COLOURS, HERE, MATERIALS
from ..language.text_embeddings import embed_nouns
from ..language.wording import folded
from .search import Search

CLOSE_SECOND = 0.012
# A room has several colours, and may go by any of its few plainest.
PLAINEST = 3


class PlaceNames:
    def __init__(self, inventory: Inventory, search: Search) -> None:
        self._inventory = inventory
        self._search = search
        named = (one for one in inventory.corrections if one.kind == "name")
        self.given = {inventory.visit_at(key).place_id: one.words or "" for one in named for (key,) in one.subject}
        for method in ("kind", "called", "_qualities"):
            vars(self)[method] = cache(getattr(self, method))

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

    def keyframes(self, place_id: int) -> list[int]:
        return self._search.keyframe_ids[self._rows[place_id]].tolist()

    def kind(self, place_id: int) -> str:
        return kind_in(folded(self.given.get(place_id, ""))) or ROOM_KINDS[int(self._cosines[place_id].argmax())]

    def label(self, place_id: int) -> str:
        return self.given.get(place_id) or f"the {self.kind(place_id)} (place {place_id})"

    def called(self, name: str, is_plural: bool = False) -> list[int]:
        """The places that a name stands for. A name that the user gave comes first, though "kitchens" are all."""
        visits, name = self._inventory.visits, folded(name)
        given = {key: folded(own) for key, own in self.given.items() if key in self._rows}
        named = [key for key, own in given.items() if own == name]
        if named and not (is_plural and ROOM_SYNONYMS.get(name, name) in ROOM_KINDS):
            return named
        if name == ANYWHERE:
            return list(self._rows)
        if name == HERE:
            # Where tracking breaks off, one room may be taken for two.
            last = visits[-1]
            alike = (
                one
                for one in visits
                if one.source_id == last.source_id and self._is_piece_of(one.place_id, last.place_id)
            )
            return list(dict.fromkeys([last.place_id, *(one.place_id for one in alike)]))
        if found := re.fullmatch(r"(?:place|room) (\d+)", name):
            return [visit.place_id for visit in visits if visit.id == int(found[1])]
        if (kind := ROOM_SYNONYMS.get(name, name)) not in ROOM_KINDS:
            return [key for key, own in given.items() if name in ROOM_WORDS and f" {name} " in f" {own} "]
        lags = {
            key: own.max() - own[ROOM_KINDS.index(kind)]
            for key, own in self._cosines.items()
            if not kind_in(given.get(key, ""))
        }
        # A meeting room and a dining room look much alike, so a close second will do where none comes first.
        return [key for key in self._rows if self.kind(key) == kind] or [
            key for key, lag in lags.items() if lag == min(lags.values()) < CLOSE_SECOND
        ]

    def is_room(self, name: str) -> bool:
        return name in ROOM_WORDS or bool(self.called(name))

    def that_look(self, place_ids: list[int], quality: str) -> list[int]:
        """The one of these that is most of a colour or material, if that is among its plainest."""
        choices = COLOURS if quality in COLOURS else MATERIALS
        leads = {key: self._qualities(key, tuple(choices)) for key in place_ids}
        at = choices.index(quality)
        plain = [key for key, own in leads.items() if (own > own[at]).sum() < PLAINEST]
        return [max(plain, key=lambda key: leads[key][at] - leads[key].mean())] if plain else []

    def quality(self, place_id: int, choices: list[str]) -> str:
        return choices[int(self._qualities(place_id, tuple(choices)).argmax())]

    def _qualities(self, place_id: int, choices: tuple[str, ...]) -> np.ndarray:
        texts = embed_nouns(self._inventory.components.models, [f"{one} {self.kind(place_id)}" for one in choices])
        return texts @ self._search.moments[self._rows[place_id]].mean(0)

    def _is_piece_of(self, place_id: int, other_id: int) -> bool:
        """They are of one kind, with no name or walked doorway to tell them apart."""
        inventory, both = self._inventory, (place_id, other_id)
        is_walked_into = any(
            inventory.keyframes[one.keyframe_id].shot_id < one.keyframe_id
            for one in inventory.visits
            if one.place_id in both
        )
        return self.kind(place_id) == self.kind(other_id) and not is_walked_into and self.given.keys().isdisjoint(both)
