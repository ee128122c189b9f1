"""A labelled memory, taken through association and naming stage by stage, with the examples that each stage gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from ...agent.inventory.beliefs import Belief
from ...agent.inventory.components import Components
from ...agent.inventory.crops import Crops
from ...memory.objects.affinity import Evidence, Groups
from ...memory.objects.association import associate
from ...memory.objects.derivation import LEAST_REAL, fitted_association, group_features, instances_of
from ...memory.objects.fitted import Fitted
from ...memory.objects.groups import Group
from ...memory.objects.tracklets import Matches
from .decisions import Outcomes
from .training import Examples
from .truth import Label, Truth

# A box of uncertain truth that is less likely than this to show a noun teaches nothing of its doubles.
PLAUSIBLE_ODDS = -1.0


class Study:
    """Call its methods in order. Each takes the classifiers of the stages before, fitted without this memory."""

    def __init__(
        self, components: Components, truth: Truth, fold: int, counts: Mapping[str, int], is_real: bool = True
    ) -> None:
        self.fold, self.counts = fold, counts
        self._components, self._truth = components, truth
        self._examples = partial(Examples, fold=fold, is_real=is_real)
        self._sites = list(map(Matches.of, components.scene_builder.observations()))
        self._named = {name for label in truth.labels.values() for name in label.names}

    def links(self, _: Fitted) -> Iterator[Examples]:
        for site in (site for site in self._sites if len(site.first)):
            labels = [self._truth.labels.get(one.id) for one in site.observations.detections]
            yield self._examples(site.features, _are_same(labels, site.first, site.second))

    def pairs(self, fitted: Fitted) -> list[Examples]:
        """Until there is a classifier of pairs, the labels decide what is joined. Then it meets its own mistakes."""
        found, known = [], dict[Group, Label | None]()

        def judge(groups: Groups, first: np.ndarray, second: np.ndarray) -> np.ndarray:
            known.update({group: self._truth.of(_ids(group)) for group in groups.groups if group not in known})
            features, targets = (
                groups.features(first, second),
                _are_same([known[one] for one in groups.groups], first, second),
            )
            found.append(self._examples(features, targets))
            if "same" in fitted.classifiers:
                return fitted["same"](features)
            plainness = (features["link share"] + features["joint"]) / 2
            return np.where(np.isnan(targets), plainness, targets * (0.6 + 0.4 * plainness))

        for site in self._sites:
            chances = site.chances(fitted)
            associate(Evidence(site, chances), site.tracklets(chances), judge)
        return found

    def groups(self, fitted: Fitted) -> Iterator[Examples]:
        associations = [fitted_association(site, fitted) for site in self._sites]
        self._grouped = [(one, group_features(one, self._components.lexicon)) for one in associations]
        for association, features in self._grouped:
            ids = list(map(_ids, association.groups.groups))
            firsts, labels = self._truth.firsts(ids), map(self._truth.of, ids)
            targets = [np.nan if _is_vague(label) else number in firsts for number, label in enumerate(labels)]
            yield self._examples(features, np.array(targets, float))

    def nouns(self, fitted: Fitted) -> Iterator[Examples]:
        """For the vocabulary, the names in its own labels, and the nouns that were counted."""
        own = self._components
        self._instances = [
            replace(instance, place_id=site)
            for site, (association, features) in enumerate(self._grouped)
            for instance in instances_of(association, features, fitted["real"](features) > LEAST_REAL, own.lexicon)
        ]
        self._labels = [self._truth.of(one.detection_ids) for one in self._instances]
        self._namer, self._weighed = own.crops.namer_for(self._instances), []
        counted = (own.vocabulary.meanings.get(noun, noun) for noun in self.counts)
        names = self._truth.nouns or sorted(
            {*compress(own.vocabulary.names, ~own.lexicon.is_background), *self._named, *counted}
        )
        for name in names:
            if self._namer.model and len((weighed := self._namer.model.noun_features(self._namer.noun(name)))[0]):
                self._weighed.append((name, *weighed))
                yield self._examples(weighed[1], np.array([self._shows(self._labels[row], name) for row in weighed[0]]))

    def also(self, fitted: Fitted) -> Iterator[Examples]:
        """For each noun that is there: whether each instance shows it."""
        self._ranked = []
        for name, rows, features in self._weighed:
            if name in self._named and self._namer.model:
                order, rivals = self._namer.model.rival_features(rows, fitted["noun"](features))
                self._ranked.append((name, labels := [self._labels[row] for row in rows[order]], rivals))
                yield self._examples(rivals, np.array([self._shows(label, name) for label in labels]))

    def distinct(self, _: Fitted) -> Iterator[Examples]:
        """For those after the first that do show it: whether each is not one before it again."""
        for name, labels, rivals in self._ranked:
            targets, taken = np.full(len(labels), np.nan), set[str]()
            for rank, (label, odds) in enumerate(zip(labels, rivals["shows"])):
                maybe = {key for key, own in label.maybe if own == name} if label else set()
                if label and label.id and name in label.names:
                    targets[rank] = label.id not in taken
                    taken.add(label.id)
                elif maybe and maybe <= taken and odds > PLAUSIBLE_ODDS:
                    targets[rank] = 0
                elif len(maybe) == 1 and odds > 0:
                    taken |= maybe
            yield self._examples(rivals, np.where(rivals["is top"], np.nan, targets))

    def outcomes(self, fitted: Fitted) -> Outcomes:
        own, neutral = (
            self._components,
            replace(fitted, numbers={"asked": 0, "further slope": 1, "listed": 0.4}),
        )
        namer = Crops(own.store, own.models, own.vocabulary, own.lexicon, neutral).namer_for(self._instances)
        listable = [
            (Belief(*(own[[row]] for own in vars(namer.belief(family)).values())), family in label.names)
            for row, (one, label) in enumerate(zip(namer.listing, self._labels))
            if one.is_listed and label and (family := own.vocabulary.family(one.name))
        ]
        return Outcomes([(namer.belief(noun), count) for noun, count in self.counts.items()], listable)

    def _shows(self, label: Label | None, name: str) -> float:
        if label is None or (label.kind == "unknown" and self._truth.nouns is None):
            return np.nan
        return np.nan if any(name == own for _, own in label.maybe) else float(name in label.names)


def _ids(group: Group) -> list[int]:
    return [group.observations.detections[row].id for row in group.rows]


def _is_vague(label: Label | None) -> bool:
    return label is None or label.kind == "unknown" or (bool(label.names) and not label.id)


def _are_same(labels: Sequence[Label | None], first: np.ndarray, second: np.ndarray) -> np.ndarray:
    pairs = ((labels[a], labels[b]) for a, b in zip(first.tolist(), second.tolist()))
    return np.array([a and b and a.is_same(b) for a, b in pairs], float)
