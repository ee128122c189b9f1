"""Finds moments by words, down to a small thing that showed for one frame. Scores here are log odds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..memory.region_index import RegionIndex
from ..memory.things import Thing
from ..sensors.boxes import area, iou
from ..sensors.lexicon import SHARPNESS, Words, weights
from .inventory import Inventory
from .words import embed_texts, embed_words

MOST_REGIONS, MOST_FRAMES = 400, 40
# Sightings closer in time than this are one appearance.
ONE_APPEARANCE_S = 3.5
# For a thing of one frame and one of a few seconds: how long before and after it must be gone, and what that is worth.
BREVITY = ((0.9, 8.0, 0.0), (3.0, 12.0, -2.0))
NEIGHBOURS = 20


@dataclass(frozen=True)
class Glimpse:
    """A keyframe that seems to show a noun, which it does if `score` is above 0."""

    noun: str
    keyframe_id: int
    box: np.ndarray | None
    score: float
    thing: Thing | None = None


@dataclass(frozen=True)
class Appearance:
    best: Glimpse
    first_id: int
    last_id: int


class Search:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._faculties = inventory.faculties
        self._lexicon = inventory.faculties.lexicon
        self.keyframe_ids = np.array(list(inventory.keyframes), int)
        self.times_s = np.array([inventory.overall_s(key) for key in inventory.keyframes])

    def likeness(self, text: str) -> np.ndarray:
        """Each keyframe's cosine with a sentence."""
        return self.moments @ embed_texts(self._faculties.models, [text])[0]

    def appearances(self, noun: str, least: float = 0.0, look_again: bool = True) -> list[Appearance]:
        """Each time that it came into view, in order. A second look is taken only if nothing else shows it."""
        inventory = self._inventory
        glimpses = [one for one in self.glimpses(noun) if one.score > least]
        things = inventory.believed(noun, look_again and not any(one.score > 0 for one in glimpses))
        for thing in things:
            clarity = {key: 6 - rank / len(thing.keyframe_ids) for rank, key in enumerate(thing.keyframe_ids)}
            glimpses += [Glimpse(noun, key, None, clarity.get(key, 5), thing) for key in inventory.seen_in(thing)]
        runs: list[list[Glimpse]] = []
        for one in sorted(glimpses, key=lambda one: one.keyframe_id):
            if runs and self._runs_on(runs[-1][-1].keyframe_id, one.keyframe_id):
                runs[-1].append(one)
            else:
                runs.append([one])
        found = []
        for run in runs:
            best = max(run, key=lambda one: one.score)
            sure = [one.keyframe_id for one in run if one.score > 0] or [best.keyframe_id]
            # Where it stands as a known thing, a lone glimpse elsewhere needs to be plain.
            if best.thing or not things or best.score > least + 1.5:
                found.append(Appearance(best, sure[0], sure[-1]))
        return found

    def glimpses(self, noun: str) -> list[Glimpse]:
        """The likeliest keyframes, by their regions and as whole pictures, the best first."""
        word, _ = self._word(noun)
        lifts = self.lifts(noun)
        rows = self.regions.search(word.joint, 4, MOST_REGIONS)
        by_regions = self.regions.table["keyframe_id"][rows]
        keys = np.union1d(by_regions, self.keyframe_ids[np.argsort(-lifts)[:MOST_FRAMES]])
        keys = np.intersect1d(keys, self.keyframe_ids)
        return self._scored(noun, keys, lifts[np.searchsorted(self.keyframe_ids, keys)])

    def lifts(self, noun: str) -> np.ndarray:
        """How much more each keyframe looks like the noun than the usual one does."""
        odds = SHARPNESS * (self.moments @ self._word(noun)[0].vectors.T) - self._word_odds.mean(1, keepdims=True)
        return (odds - np.median(odds, axis=0)).max(1)

    def is_scene(self, noun: str) -> bool:
        """Whether it describes some whole picture about as well as any known word does."""
        odds = SHARPNESS * (self.moments @ self._word(noun)[0].vectors.T).max(1)
        return bool((odds > self._word_odds.max(1) - 1).any())

    def fits(self, noun: str, rows: np.ndarray) -> np.ndarray:
        """The lead that the noun has on these regions over every word that means something else."""
        (word, kin), said, lexicon = self._word(noun), self.regions.testimony(rows), self._lexicon
        table = self.regions.table[rows]
        backed = lexicon.backed([{label: score**2} for label, score in table[["label", "score"]].tolist()])
        own = (said @ word.joint.T).max(1) + (backed * kin).max(1)
        return own - np.where(kin, -np.inf, said @ lexicon.joint.T + backed).max(1)

    @cached_property
    def oddities(self) -> list[Glimpse]:
        """Things that showed for a moment where they were not just before or after, the plainest first."""
        odds = self._word_odds - self._word_odds.mean(1, keepdims=True)
        spikes = np.max([odds - self._around(odds, near_s, far_s) + worth for near_s, far_s, worth in BREVITY], axis=0)
        spikes[:, self._lexicon.is_background] = -np.inf
        found, inventory = [], self._inventory
        standing = {(one.place_id, one.name) for thing, one in inventory.objects.items() if not thing.absent_ids}
        for at in np.argsort(-spikes.max(1))[: MOST_FRAMES * 2].tolist():
            key, names = self.keyframe_ids[at : at + 1], inventory.vocabulary.names
            words = (word for word in np.argsort(-spikes[at])[:3].tolist() if spikes[at, word] > 2)
            tried = [self._scored(names[word], key, spikes[at, word : word + 1])[0] for word in words]
            best = max(tried, key=lambda one: one.score, default=None)
            if (
                best
                and (inventory.visit_at(best.keyframe_id).place_id, inventory.vocabulary.family(best.noun))
                not in standing
            ):
                found.append(best)
        kept: list[Glimpse] = []
        for one in sorted(found, key=lambda one: -one.score):
            if not any(self._runs_on(one.keyframe_id, other.keyframe_id) for other in kept):
                kept.append(one)
        return kept

    def nearness(self, glimpse: Glimpse, landmark: str) -> float:
        """What speaks for a landmark's standing beside the glimpse."""
        rows, gaps = self._beside(glimpse)
        by_regions = (self.fits(landmark, rows).clip(-6, 2) - gaps).max(initial=-6)
        return float(by_regions + 0.3 * self.lifts(landmark)[np.searchsorted(self.keyframe_ids, glimpse.keyframe_id)])

    def landmark(self, glimpse: Glimpse) -> str | None:
        """The name of the sizeable thing that is plainest and nearest."""
        (rows, gaps), vocabulary = self._beside(glimpse), self._inventory.vocabulary
        table, scores = self.regions.table[rows], {}
        for row, gap, word, box, own in zip(rows, gaps.tolist(), table["word"], table["box"], table["id"].tolist()):
            listed = self._inventory.object_of_sighting.get(own)
            name = listed.name if listed else vocabulary.family(vocabulary.names[word])
            if (
                name != vocabulary.family(glimpse.noun)
                and not (vocabulary.mask(name) & self._lexicon.is_background).any()
            ):
                sureness = 2.5 if listed else min(float(self.fits(name, row[None])[0]), 2)
                scores[name] = max(sureness + min(np.log(area(box) / 150**2), 0.5) - 1.5 * gap, scores.get(name, -9))
        return max(scores, key=scores.__getitem__, default=None)

    def box_of(self, glimpse: Glimpse) -> np.ndarray | None:
        if glimpse.thing is None:
            return glimpse.box
        own = dict(zip(glimpse.thing.keyframe_ids, glimpse.thing.sighting_ids)).get(self._shown_by(glimpse.keyframe_id))
        return None if own is None else self._inventory.sighting(own).box

    @cached_property
    def moments(self) -> np.ndarray:
        self._faculties.moments.update()
        return self._faculties.moments.vectors_of(self.keyframe_ids.tolist())

    @cached_property
    def regions(self) -> RegionIndex:
        self._faculties.regions.update()
        return self._faculties.regions

    @cached_property
    def _word_odds(self) -> np.ndarray:
        return SHARPNESS * self.moments @ self._lexicon.vectors.T

    def _word(self, noun: str) -> tuple[Words, np.ndarray]:
        """The words that stand for it, and the mask of those that are no rivals to it."""
        vocabulary, lexicon = self._inventory.vocabulary, self._lexicon
        if noun in vocabulary.meanings:
            own = vocabulary.mask(noun)
            broader = np.isin(vocabulary.names, vocabulary.kinds(vocabulary.meanings[noun]))
            return Words(lexicon.vectors[own], lexicon.queries[own]), own | broader
        word = embed_words(self._faculties.models, [noun])
        return word, lexicon.synonyms(word)

    def _scored(self, noun: str, keys: np.ndarray, lifts: np.ndarray) -> list[Glimpse]:
        rows, queries = self.regions.rows_of(keys), self._word(noun)[0].queries
        table = self.regions.table[rows]
        traits = self.regions.testimony(rows)[:, -queries.shape[1] :] / weights(np.sqrt(area(table["box"])))[1][:, None]
        by_region = self.fits(noun, rows).clip(-3, 4) + ((traits @ queries.T).max(1) + 2).clip(-2, 2)
        found = []
        for key, lift in zip(keys.tolist(), lifts.tolist()):
            own = np.flatnonzero(table["keyframe_id"] == key)
            best = own[by_region[own].argmax()] if len(own) else None
            box, worth = (None, -4.0) if best is None or by_region[best] < -4 else (table["box"][best], by_region[best])
            found.append(Glimpse(noun, key, box, 0.6 * (float(worth) + lift - 5.5)))
        return sorted(found, key=lambda one: -one.score)

    def _beside(self, glimpse: Glimpse) -> tuple[np.ndarray, np.ndarray]:
        """The other regions of its keyframe, and how far each is from it, in lengths of 60 pixels."""
        rows, box = self.regions.rows_of([self._shown_by(glimpse.keyframe_id)]), self.box_of(glimpse)
        boxes = self.regions.table["box"][rows]
        if box is None:
            return rows, np.zeros(len(rows))
        gaps = np.linalg.norm(np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).clip(0), axis=1)
        # Things that stand side by side reach about as low in the picture.
        gaps = (gaps + 0.3 * np.abs(boxes[:, 3] - box[3])) / 60
        is_other = (iou(boxes, box) < 0.5) & (area(boxes) > 0.5 * area(box))
        return rows[is_other], gaps[is_other]

    def _shown_by(self, keyframe_id: int) -> int:
        """The keyframe whose regions stand for this one's."""
        return self._inventory.keyframes[keyframe_id].retraces or keyframe_id

    def _runs_on(self, first: int, second: int) -> bool:
        """A still scene has no keyframes, so two in a row belong together however long the time between them."""
        inventory = self._inventory
        is_soon = abs(inventory.overall_s(first) - inventory.overall_s(second)) < ONE_APPEARANCE_S
        is_next = abs(first - second) == 1 and inventory.keyframes[first].shot_id == inventory.keyframes[second].shot_id
        return is_soon or is_next

    def _around(self, odds: np.ndarray, near_s: float, far_s: float) -> np.ndarray:
        """The most that each word scores between these many seconds away, and never less than it usually does."""
        most = np.tile(np.median(odds, axis=0), (len(odds), 1))
        for step in range(1, min(NEIGHBOURS, len(odds))):
            gaps_s = self.times_s[step:] - self.times_s[:-step]
            pairs = np.flatnonzero((gaps_s > near_s) & ((gaps_s < far_s) | (step == 1)))
            most[pairs] = np.maximum(most[pairs], odds[pairs + step])
            most[pairs + step] = np.maximum(most[pairs + step], odds[pairs])
        return most
