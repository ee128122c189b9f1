"""Finds moments by words, down to a small thing that showed for one frame.

Scores here are log odds, with weights rounded from a logistic fit on rendered and real frames.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...memory.objects.instances import Instance
from ...memory.storage.detection_index import DetectionIndex
from ...sensors.data.boxes import area
from ...sensors.perception.lexicon import SHARPNESS, Words
from ..inventory.inventory import Inventory
from ..language.text_embeddings import embed_texts
from .actors import NAMES_AN_ACTOR, Actors
from .text_queries import BROADER_ALLOWANCE, TextQuery

MOST_DETECTIONS, MOST_FRAMES = 400, 40
# Detections closer in time than this are one appearance.
ONE_APPEARANCE_S = 3.5
# A thing seen in fewer keyframes than this is held to the standard of a glimpse.
STEADY = 4
STEADY_SCORE = 20.0
# Crops are checked from the likeliest down, until this many have failed.
MOST_FAILURES, MOST_CROPS, WORTH_A_CROP = 6, 24, -3.0


@dataclass(frozen=True)
class Glimpse:
    """A keyframe that seems to show a noun, which it does if `score` is above 0."""

    noun: str
    keyframe_id: int
    score: float
    detection_id: int | None = None
    instance: Instance | None = None


@dataclass(frozen=True)
class Appearance:
    best: Glimpse
    first_id: int
    last_id: int


class Search:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.keyframe_ids = np.array(list(inventory.keyframes), int)
        self.times_s = np.array([inventory.overall_s(key) for key in inventory.keyframes])
        self._components = inventory.components
        self._queries: dict[str, TextQuery] = {}
        self._lifts: dict[str, np.ndarray] = {}

    def likeness(self, text: str) -> np.ndarray:
        """Each keyframe's cosine with a sentence."""
        vector = embed_texts(self._components.models, [text])[0]
        of_pictures = self.moments @ vector
        return self.actors.likeness(vector, of_pictures) if NAMES_AN_ACTOR.search(text.casefold()) else of_pictures

    def appearances(
        self, noun: str, least: float = 0.0, every_glimpse: bool = False, look_again: bool = True
    ) -> list[Appearance]:
        """Each time that it came into view, in order.

        These are the objects that a count takes. With `every_glimpse`, each keyframe is also searched by itself.
        """
        inventory = self.inventory
        believed = inventory.believed(noun, look_again)
        steady = [instance for instance in believed if self._is_steady(instance) or not every_glimpse]
        if every_glimpse:
            glimpses = self._checked(noun, steady)
            steady = steady if steady or any(one.score > 0 for one in glimpses) else believed
        else:
            glimpsed = [] if believed else inventory.glimpsed(noun)
            glimpses = [Glimpse(noun, one.keyframe_id, belief, one.id) for one, belief in glimpsed]
        for instance in steady:
            clarity = {key: 1 - rank / len(instance.keyframe_ids) for rank, key in enumerate(instance.keyframe_ids)}
            glimpses += [
                Glimpse(noun, key, STEADY_SCORE + clarity.get(key, 0), None, instance)
                for key in inventory.seen_in(instance)
            ]
        runs: list[list[Glimpse]] = []
        for one in sorted((one for one in glimpses if one.score > least), key=lambda one: one.keyframe_id):
            if runs and self.runs_on(runs[-1][-1].keyframe_id, one.keyframe_id):
                runs[-1].append(one)
            else:
                runs.append([one])
        found = []
        for run in runs:
            best = max(run, key=lambda one: one.score)
            sure = [one.keyframe_id for one in run if one.score > 0] or [best.keyframe_id]
            found.append(Appearance(best, sure[0], sure[-1]))
        return found

    def glimpses(self, noun: str, keys: np.ndarray) -> list[Glimpse]:
        """What these keyframes say for it, by their regions and as whole pictures, the best first."""
        rows, lifts = self.detections.rows_of(keys), self.lifts(noun)[np.searchsorted(self.keyframe_ids, keys)]
        table = self.detections.table[rows]
        worth = 0.65 * self.fits(noun, rows).clip(-5, 4) + _for_size(table["box"])
        found = []
        for key, lift in zip(keys.tolist(), lifts.tolist()):
            own = np.flatnonzero(table["keyframe_id"] == key)
            best = own[worth[own].argmax()] if len(own) else None
            by_region = -2.0 if best is None else max(float(worth[best]), -2.0)
            found.append(Glimpse(noun, key, by_region + lift - 4, None if best is None else int(table["id"][best])))
        return sorted(found, key=lambda one: -one.score)

    def with_crop(self, glimpse: Glimpse) -> Glimpse:
        """Scored again by its region's crop, which tells a small thing best."""
        if glimpse.detection_id is None:
            return glimpse
        lead = np.clip(
            self.text_query(glimpse.noun).on_crop(self._components.crops.vector(glimpse.detection_id)), -4, 4
        )
        lift = self.lifts(glimpse.noun)[np.searchsorted(self.keyframe_ids, glimpse.keyframe_id)]
        return replace(glimpse, score=float(0.8 * lift + 1.5 * lead - 3))

    def narrowed(self, glimpse: Glimpse) -> Glimpse:
        """Under the word of its family that its crop fits best, the narrower ones being given an allowance."""
        vocabulary = self.inventory.vocabulary
        if glimpse.detection_id is None:
            return glimpse
        odds = SHARPNESS * self._components.lexicon.vectors @ self._components.crops.vector(glimpse.detection_id)
        family = vocabulary.family(glimpse.noun)
        odds[vocabulary.names.index(family)] -= BROADER_ALLOWANCE
        return replace(glimpse, noun=vocabulary.names[np.where(vocabulary.mask(family), odds, -np.inf).argmax()])

    def fits(self, noun: str, rows: np.ndarray) -> np.ndarray:
        """The lead that the noun has on these regions over every word that means something else."""
        labels = [{label: score**2} for label, score in self.detections.table[rows][["label", "score"]].tolist()]
        return self.text_query(noun).on_detections(self.detections.joint_embeddings(rows), labels)

    def is_scene(self, noun: str) -> bool:
        """Whether it describes some whole picture about as well as any known word does."""
        odds = self._centred(self.text_query(noun).words).max(1)
        return bool((odds > self.word_odds.max(1) - 1).any())

    def text_query(self, noun: str) -> TextQuery:
        if noun not in self._queries:
            self._queries[noun] = TextQuery.of(noun, self._components)
        return self._queries[noun]

    def lifts(self, noun: str) -> np.ndarray:
        """How much more each keyframe looks like it than the usual one does."""
        if noun not in self._lifts:
            odds = self._centred(self.text_query(noun).words)
            self._lifts[noun] = (odds - np.median(odds, axis=0)).max(1)
        return self._lifts[noun]

    def runs_on(self, first: int, second: int) -> bool:
        """A still scene has no keyframes, so two in a row belong together however long the time between them."""
        inventory = self.inventory
        is_soon = abs(inventory.overall_s(first) - inventory.overall_s(second)) < ONE_APPEARANCE_S
        is_one_shot = inventory.keyframes[first].shot_id == inventory.keyframes[second].shot_id
        return is_soon or (abs(first - second) == 1 and is_one_shot)

    @cached_property
    def moments(self) -> np.ndarray:
        self._components.moments.update()
        return self._components.moments.vectors_of(self.keyframe_ids.tolist())

    @cached_property
    def actors(self) -> Actors:
        return Actors(self.inventory)

    @cached_property
    def detections(self) -> DetectionIndex:
        self._components.detections.update()
        return self._components.detections

    @cached_property
    def word_odds(self) -> np.ndarray:
        """(keyframes, words)."""
        return self._centred(self._components.lexicon)

    def _is_steady(self, instance: Instance) -> bool:
        """Before a still camera, one keyframe may stand for a long time."""
        inventory, keys = self.inventory, set(instance.keyframe_ids) & self.inventory.keyframes.keys()
        shown_s = sum(inventory.shown_until_s(key) - inventory.overall_s(key) for key in keys)
        return len(instance.keyframe_ids) >= STEADY or shown_s > ONE_APPEARANCE_S

    def _centred(self, words: Words) -> np.ndarray:
        """Against the mean word, since a blank picture is a little like everything."""
        return SHARPNESS * self.moments @ (words.vectors - self._components.lexicon.vectors.mean(0)).T

    def _checked(self, noun: str, steady: list[Instance]) -> list[Glimpse]:
        """The likeliest glimpses outside the detections of steady things."""
        text_query = self.text_query(noun)
        by_detections = self.detections.table["keyframe_id"][
            self.detections.search(text_query.words.joint, 4, MOST_DETECTIONS)
        ]
        keys = np.intersect1d(
            [*by_detections, *self.keyframe_ids[np.argsort(-self.lifts(noun))[:MOST_FRAMES]]], self.keyframe_ids
        )
        keys = np.setdiff1d(keys, [key for instance in steady for key in self.inventory.seen_in(instance)])
        checked: list[Glimpse] = []
        unchecked: list[Glimpse] = []
        for one in (
            one
            for one in self.glimpses(noun, keys)
            if one.score > WORTH_A_CROP and one.detection_id not in self.inventory.overruled
        ):
            beside = next((other for other in checked if self.runs_on(one.keyframe_id, other.keyframe_id)), None)
            if beside and beside.score > 0:
                unchecked.append(replace(one, score=min(one.score, beside.score - 0.01)))
            elif sum(other.score < 0 for other in checked) < MOST_FAILURES:
                checked.append(self.with_crop(one) if len(checked) < MOST_CROPS else one)
        return checked + unchecked


def _for_size(boxes: np.ndarray) -> np.ndarray:
    """A speck passes for anything."""
    return np.log(area(boxes) / 70**2).clip(max=0)
