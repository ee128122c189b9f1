"""Controls that count the agent's own detections with no memory of where anything is."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from ...agent.language.planner import Terms, plan
from ...agent.language.queries import Count
from ...agent.language.selections import Objects
from ...agent.language.text_embeddings import embed_words
from ...agent.language.vocabulary import Vocabulary, vocabulary_text
from ...agent.language.wording import Wording
from ...sensors.data.boxes import contains
from ...sensors.data.frames import Frame
from ...sensors.perception.lexicon import Lexicon
from ...sensors.perception.proposals import Proposal, joint_embeddings_of, odds_of
from ...sensors.tracking.keyframes import View
from ..benchmarks.datasets import Question
from .base import Reply
from .ours import Perceiving

SURE_DETECTION, SURE_SPOT = 0.9, 0.65
SHORTEST_TRACK = 3


class Detecting(Perceiving):
    def begin(self, questions: Sequence[Question]) -> None:
        self._selector = self.models.keyframe_selector()

    def sure_proposals(self, view: View) -> list[Proposal]:
        proposals = self.models.look(view.rgb).proposals(self._lexicon)
        return [
            proposal for proposal in proposals if proposal.score > (SURE_DETECTION if proposal.label else SURE_SPOT)
        ]

    def are(self, proposals: Sequence[Proposal], question: Question) -> np.ndarray | None:
        """Which proposals are best described by the question's noun."""
        asked = plan(Wording.of(question.text), Terms(self._vocabulary.meanings)).query
        if not isinstance(asked, Count) or not proposals:
            return np.zeros(0, bool) if isinstance(asked, Count) else None
        nouns = [one.noun for one in asked.walk() if isinstance(one, Objects)]
        odds = odds_of(proposals, self._lexicon)
        known = np.any([self._vocabulary.mask(noun) for noun in nouns], axis=0)[odds.argmax(1)]
        if new := [noun for noun in nouns if noun not in self._vocabulary.meanings]:
            return known | (
                (joint_embeddings_of(proposals) @ embed_words(self.models, new).joint.T).max(1) > odds.max(1)
            )
        return known

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.parse(vocabulary_text())

    @cached_property
    def _lexicon(self) -> Lexicon:
        return self._vocabulary.lexicon(partial(embed_words, self.models))


class MostSeenTogether(Detecting):
    """The most that any one keyframe shows."""

    def begin(self, questions: Sequence[Question]) -> None:
        super().begin(questions)
        self._proposals: list[Proposal] = []
        self._times_s: list[float] = []

    def observe(self, frame: Frame) -> None:
        if view := self._selector.push(frame):
            self._proposals += (proposals := self.sure_proposals(view))
            self._times_s += [view.time_s] * len(proposals)

    def answer(self, question: Question) -> Reply:
        fits = self.are(self._proposals, question)
        return None if fits is None else max(Counter(np.array(self._times_s)[fits].tolist()).values(), default=0)


class TrackerIds(Detecting):
    """A box that holds the same tracked points as one in the last few keyframes keeps its id. Ids are counted."""

    def begin(self, questions: Sequence[Question]) -> None:
        super().begin(questions)
        self._tracks: list[list[Proposal]] = []
        self._live: dict[int, tuple[set[int], float]] = {}

    def observe(self, frame: Frame) -> None:
        if (view := self._selector.push(frame)) is None:
            return
        free = {key: live for key, live in self._live.items() if view.follows and view.time_s - live[1] < 2}
        self._live = dict(free)
        for proposal in self.sure_proposals(view):
            points = set(view.track_ids[contains(proposal.box[None], view.points)[0]].tolist())
            shared = {key: len(points & old) / (len(points | old) + 1) for key, (old, _) in free.items()}
            track = max(shared, key=shared.__getitem__, default=None)
            if track is None or shared[track] < 0.15:
                track = len(self._tracks)
                self._tracks.append([])
            free.pop(track, None)
            self._tracks[track].append(proposal)
            self._live[track] = points, view.time_s

    def answer(self, question: Question) -> Reply:
        tracks = [track for track in self._tracks if len(track) >= SHORTEST_TRACK]
        fits = self.are([proposal for track in tracks for proposal in track], question)
        if fits is None or not tracks:
            return None if fits is None else 0
        return sum(float(own.mean()) > 0.5 for own in np.split(fits, np.cumsum(list(map(len, tracks)))[:-1]))
