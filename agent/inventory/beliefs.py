"""The one belief: how likely each instance is to be an object of its own, and to be what a noun says.

Each noun is weighed by itself, so a desk can be a table too. One classifier says whether an instance shows the noun.
The likeliest in a place says whether the place has any. Given that it has, two more go down the others in order, and
say whether each also shows it, and whether it is then distinct from those before.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp

from ...memory.objects.fitted import Features, Fitted
from ...memory.objects.instances import Instance
from ...memory.objects.neighbours import Neighbours
from ...memory.objects.tracklets import paired_dots
from ...sensors.perception.lexicon import SHARPNESS, Lexicon, Words
from ...sensors.runtime.base import unit_vectors

# A noun that trails an instance's best word by more than this, in log odds, isn't put to the classifiers.
HOPELESS = 6.0
# The weights of a softmax over the vocabulary that fits the labelled objects' names best.
JOINT, LABEL_ODDS = {"open": 1.5, "pooled": 0.6, "crop": 0.55, "surround": -0.15, "place": -0.55}, 1.5
# The mean of fewer crops than this says more of those objects than of their place.
FEW_INSTANCES = 10
# Past these, a surer first one and a longer line say nothing more against the next.
SURE_ODDS, CROWD = 1.0, 2.7


@dataclass(frozen=True)
class Noun:
    words: Words
    """Itself, and its narrower kinds."""
    own: np.ndarray
    """The mask of the vocabulary's words that mean it, or one of its kinds."""
    broader: np.ndarray
    """The mask of those that it is a kind of."""


@dataclass(frozen=True)
class Belief:
    """Of each instance, for one noun."""

    presence: np.ndarray
    """The chance that its place has any."""
    given_presence: np.ndarray
    """The chance that it is one, and no likelier one again, if its place has any. It is 1 for the likeliest there."""

    def chances(self, numbers: Mapping[str, float], is_asked: bool) -> np.ndarray:
        """People mostly ask about what is there, which raises the odds of the place likeliest to have it."""
        is_raised = is_asked & (self.presence == self.presence.max(initial=0))
        further = numbers["further slope"] * logit(self.given_presence)
        # Once a place is taken to have some, doubt about that says nothing of how many.
        return expit(np.minimum(logit(self.presence) + numbers["asked"] * is_raised, further))


class Beliefs:
    """`crops` has a unit vector for each instance."""

    def __init__(self, instances: Sequence[Instance], crops: np.ndarray, lexicon: Lexicon, fitted: Fitted) -> None:
        self._lexicon, self._fitted = lexicon, fitted
        self._alone = {name: np.array([one.features[name] for one in instances]) for name in instances[0].features}
        classes = np.array([one.class_embeddings for one in instances], np.float32)
        looks, surrounds = (
            np.array([getattr(one, key) for one in instances], np.float32) for key in ("appearance", "surround")
        )
        self._embeddings = {
            "open": classes[:, 0],
            "open best": classes[:, 1],
            "pooled": looks,
            "crop": crops,
            "surround": surrounds,
        }
        self._sizes = np.log(np.array([(one.radius, one.half_height) for one in instances]) + 1e-3)
        self._map_ids = np.array([one.map_id for one in instances])
        self._places = np.unique([one.place_id for one in instances], return_inverse=True)[1]
        # Every crop of a bathroom looks a little like a toilet, and every blurred one a little like a shadow.
        totals = np.zeros((self._places.max() + 1, crops.shape[1]), np.float32)
        np.add.at(totals, self._places, crops)
        usual = totals / (np.bincount(self._places) + FEW_INSTANCES).astype(np.float32)[:, None]
        self._embeddings["place"] = usual[self._places]
        self._backed = lexicon.backed([one.backing for one in instances], weighs=False)
        self._peaks = lexicon.backed([one.label_peaks for one in instances], weighs=False).clip(max=1)
        self._labelled = np.array([sum(one.backing.values()) for one in instances])
        self._scores = self._scored(lexicon)
        self.odds = self._scores["joint"] + LABEL_ODDS * self._backed
        """(instances, words): a rough ranking of the vocabulary."""
        self._best = self.odds.max(1)
        self._neighbours = Neighbours.of(instances)
        self._parts, self._whole_words, self._nesting = self._nested()

    def __call__(self, noun: Noun) -> Belief:
        belief, (rows, features) = Belief(*np.zeros((2, len(self._places)))), self.noun_features(noun)
        if len(rows):
            shows = self._fitted["noun"](features)
            order, features = self.rival_features(rows, shows)
            presence = _highest(self._places[rows], shows, self._places.max() + 1)
            belief.presence[rows] = presence[self._places[rows]]
            further = self._fitted["also"](features) * self._fitted["distinct"](features)
            belief.given_presence[rows[order]] = np.where(features["is top"], 1, further)
        return belief

    def noun_features(self, noun: Noun) -> tuple[np.ndarray, Features]:
        """The instances that may show it, with what each model says for it and for its rivals."""
        lexicon, kin = self._lexicon, noun.own | noun.broader
        is_known = np.array_equal(noun.words.vectors, lexicon.vectors[noun.own])
        scores = (
            {name: own[:, noun.own] for name, own in self._scores.items()} if is_known else self._scored(noun.words)
        )
        backed = self._backed[:, kin].max(1, initial=0)
        rows = np.flatnonzero((scores["joint"].max(1) + LABEL_ODDS * backed > self._best - HOPELESS) | (backed > 0.5))
        is_sibling = np.isin(lexicon.family_ids, lexicon.family_ids[kin]) & ~kin
        is_rival = ~kin & ~is_sibling
        features = {name: values[rows] for name, values in self._alone.items()}
        for name, values in scores.items():
            own, others = values[rows].max(1), self._scores[name][rows]
            features[f"{name} for it"] = own - others.mean(1) * (name not in ("open", "open best"))
            features[f"{name} lead"] = own - others[:, is_rival].max(1, initial=-50)
        joint, own = self._scores["joint"][rows], np.asarray(logsumexp(scores["joint"][rows], axis=1))
        cosines = lexicon.vectors @ noun.words.vectors.T
        likeness = cosines.max(1)
        total = np.asarray(logsumexp(joint, axis=1))
        chances = np.exp(joint - np.logaddexp(total, own - 50 * is_known)[:, None])
        # The legs of a chair pass for a stool, but they are much of a chair, look like one, and have a like name.
        is_other, nearness = ~kin[self._whole_words], (likeness[self._whole_words] - likeness.mean()).clip(0)
        nesting = {name: is_other * values for name, values in self._nesting.items()} | {
            "within its kind": ~is_other * self._nesting["within"],
            "within a near word": is_other * nearness * self._nesting["within"],
            "much of a near word": is_other * nearness * self._nesting["much of"],
        }
        for name, values in nesting.items():
            features[name] = _highest(self._parts, values, len(self._places))[rows]
        return rows, features | {
            "share": own - logsumexp(np.where(kin, -50, joint), axis=1),
            "sibling lead": (own - joint[:, is_sibling].max(1, initial=-50)).clip(max=1),
            "broader lead": (joint[:, noun.broader].max(1, initial=-50) - own).clip(0),
            "background": chances @ lexicon.is_background,
            "rivals alike": (chances * ~noun.own) @ likeness / (chances @ ~noun.own + 1e-9),
            "common word": np.full(len(rows), float(cosines.mean())),
            "label agrees": backed[rows],
            "label peak": logit(self._peaks[rows][:, kin].max(1, initial=0).clip(0.5, 0.999)),
            "label differs": (self._labelled[rows] - backed[rows]).clip(0),
        }

    def rival_features(self, rows: np.ndarray, shows: np.ndarray) -> tuple[np.ndarray, Features]:
        """The order of these instances, likeliest first, and in that order how each stands to those before it."""
        odds = logit(shows.clip(1e-4, 1 - 1e-4))
        order = np.lexsort((-(odds + 0.5 * self._alone["strength"][rows]), self._places[rows]))
        rows, shows, odds, count = rows[order], shows[order], odds[order], len(rows)
        tops = np.searchsorted(self._places[rows], self._places[rows])
        # Where there is one, whatever comes near the likeliest may be one too.
        chances = shows / np.maximum(shows[tops], shows)
        rank = np.full(len(self._places), -1)
        rank[rows] = np.arange(count)
        mine, theirs = rank[self._neighbours.pairs].T
        is_live = (mine >= 0) & (theirs >= 0)
        mine, theirs = mine[is_live], theirs[is_live]
        relations = {name: values[is_live] for name, values in self._neighbours.relations.items()}
        ahead, is_nested = chances[theirs] * (theirs < mine), 1 - relations["apart"]

        def over_neighbours(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
            found = np.zeros(count)
            combine.at(found, mine, values)
            return found

        sums, is_top = np.cumsum(chances) - chances, tops == np.arange(count)
        # The halves of one thing are apart in every frame, but one stands on the other.
        before = sums - sums[tops]
        apart = over_neighbours(np.add, ahead * relations["apart"] * (1 - relations["stacked"]))
        alone = {name: values[rows] for name, values in self._alone.items()}
        likeness = {
            f"{name} like top": paired_dots(unit_vectors(self._embeddings[name][rows]), np.arange(count), tops)
            for name in ("open", "pooled", "crop")
        }
        # Things of a kind are much of a size and shape. Sizes compare only on one map.
        wider, taller = (self._sizes[rows] - self._sizes[rows[tops]]).T
        is_mapped = self._map_ids[rows] == self._map_ids[rows[tops]]
        # The detectors find things of a kind about as often and as surely as each other.
        lags = {
            f"{name} behind top": (alone[name][tops] - alone[name]).clip(0)
            for name in ("support", "score", "label score")
        }
        return order, alone | likeness | lags | {
            "narrower than top": is_mapped * (-wider).clip(0, 2),
            "lower than top": is_mapped * (-taller).clip(0, 2),
            "unlike shape": np.abs(wider - taller).clip(max=2),
            "shows": odds,
            "is top": is_top,
            "behind top": (odds[tops].clip(max=SURE_ODDS) - odds).clip(0),
            "weaker than top": alone["strength"][tops] - alone["strength"],
            "unlike side": np.abs(alone["side"][tops] - alone["side"]),
            "same noun double": over_neighbours(np.maximum, ahead * np.sqrt(relations["double"])),
            "held": over_neighbours(np.maximum, ahead * relations["held"] * is_nested),
            "holds": over_neighbours(np.add, ahead * relations["holds"] * is_nested).clip(max=2),
            "overlaps": over_neighbours(np.maximum, ahead * np.maximum(relations["holds"], relations["held"])),
            "holds later": over_neighbours(np.add, (chances[theirs] - ahead) * relations["holds"]).clip(max=2),
            "stacked": over_neighbours(np.maximum, ahead * relations["stacked"]),
            "same footprint": over_neighbours(np.maximum, ahead * relations["footprint"]),
            "before": np.log1p(before.clip(max=CROWD)),
            "seen apart": np.log1p(apart),
            "never apart": np.log1p((before - apart).clip(0, CROWD - 1)),
            "apart from all": (apart + 0.1) / (before + 0.1),
        }

    def _nested(self) -> tuple[np.ndarray, np.ndarray, Features]:
        """For each instance that lies within a better-seen one: its row, that one's best word, and how they stand."""
        relations, strength, families = self._neighbours.relations, self._alone["strength"], self._lexicon.family_ids
        parts, wholes = self._neighbours.pairs.T
        within = relations["held"] * (1 - relations["apart"]) * expit(2 * (strength[wholes] - strength[parts]))
        own = np.flatnonzero(within > 0.1)
        parts, words, within = parts[own], self.odds.argmax(1)[wholes[own]], within[own]
        lag = self._best[parts] - np.where(families[words, None] == families, self.odds[parts], -np.inf).max(1)
        return (
            parts,
            words,
            {
                "within": within,
                "within a like one": within / (1 + lag / 2),
                "much of": within * relations["holds"][own],
                "on the footprint of": within * relations["stacked"][own],
            },
        )

    def _scored(self, words: Words) -> dict[str, np.ndarray]:
        """(instances, words) log odds by each embedding, and by all of them."""
        lexicon = self._lexicon
        # A word near the mean of all words fits everything a little, and one far from it fits nothing well.
        even = Words(_evened(words.vectors, lexicon.vectors), _evened(words.queries, lexicon.queries))

        def scored(name: str, by: Words) -> np.ndarray:
            return self._embeddings[name] @ (by.queries if name.startswith("open") else SHARPNESS * by.vectors).T

        joint = np.sum([weight * scored(name, even) for name, weight in JOINT.items()], axis=0)
        return {name: scored(name, words) for name in self._embeddings} | {"joint": joint}


def _highest(rows: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Of the values given for each row, or 0."""
    found = np.zeros(count)
    np.maximum.at(found, rows, values)
    return found


def _evened(vectors: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """Counted from the vocabulary's mean, and as far from it as its words usually are."""
    mean = vocabulary.mean(0)
    return unit_vectors(vectors - mean) * np.linalg.norm(vocabulary - mean, axis=1).mean()
