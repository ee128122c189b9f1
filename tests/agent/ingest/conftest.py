"""Recordings whose keyframes were chosen beforehand, so that two memories can be given exactly the same ones."""

import copy
import functools
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hippocam.agent import Agent, Caption
from hippocam.memory.mapping.replacement import stored_view
from hippocam.sensors.cache import cache_folder, digest
from hippocam.sensors.data.frames import Frame, Source
from hippocam.sensors.tracking import keyframes
from hippocam.sensors.tracking.keyframes import FEW_POINTS, View

FRAME_S = 1 / 16
FRAMES_A_KEYFRAME = 8
# Seconds of the demo. The table is seen from two sides, and "scan" goes over all of "table" and further.
CLIPS = {"table": (8, 14), "scan": (8, 18), "again": (42, 47), "bath": (26, 31), "walk": (5, 20)}


@dataclass
class ChosenFrame(Frame):
    view: View | None = None
    number: int = 0


class ChosenKeyframes:
    """Stands in for the selector. As with a tracker, a shot runs on across lost frames if enough stays in sight."""

    edit_s = None

    def __init__(self):
        self._last = None

    def push(self, frame):
        if frame.view is None:
            return None
        last, self._last = self._last, frame
        follows = last is not None and frame.view.follows
        if follows and last.number + 1 != frame.number:
            follows = len(np.intersect1d(last.view.track_ids, frame.view.track_ids)) >= FEW_POINTS
        return replace(frame.view, follows=follows)


class Reel(Source):
    """Clips with a cut between each two. Every keyframe has a caption, and a serial number in its picture's file."""

    def __init__(self, name, clips, missing=()):
        self.name = self.fingerprint = name
        self.clips, self.missing = clips, set(missing)
        shown = [replace(view, follows=at > 0) for clip in clips for at, view in enumerate(clip)]
        self.pictures = [view.jpeg for view in shown]
        self.views = [
            replace(view, time_s=self.time_s(at), jpeg=view.jpeg + self.serial(at)) for at, view in enumerate(shown)
        ]
        self.kept = [at for at in range(len(shown)) if at not in self.missing]
        self.captions = [Caption(self.time_s(at), self.time_s(at) + 0.25, self.words(at)) for at in self.kept]

    def without(self, numbers):
        return Reel(self.name, self.clips, self.missing | set(numbers))

    def serial(self, number):
        return f"<picture {number} of {self.name}>".encode()

    def words(self, number):
        return f"<caption {number} of {self.name}>"

    @staticmethod
    def time_s(number):
        return number * FRAMES_A_KEYFRAME * FRAME_S

    def span(self, numbers):
        """The times of all the frames of these keyframes."""
        return self.time_s(numbers[0]), self.time_s(numbers[-1] + 1) - FRAME_S / 2

    def __iter__(self):
        if self.kept and self.kept[0]:
            # The clock starts where it did.
            yield ChosenFrame(0.0, lambda: None)
        for at in self.kept:
            for step in range(FRAMES_A_KEYFRAME):
                view = None if step else self.views[at]
                yield ChosenFrame(self.time_s(at) + step * FRAME_S, lambda: None, view=view, number=at)


@pytest.fixture(scope="session")
def reel(demo_memory, models):
    """Makes a recording from its name and those of its clips."""
    with Agent(demo_memory, models=models) as agent, agent.records() as store:
        stored = store.keyframes().values()
        clips = {
            name: [stored_view(store, one) for one in stored if start_s <= one.time_s < end_s]
            for name, (start_s, end_s) in CLIPS.items()
        }
    return lambda name, *shown: Reel(name, [clips[clip] for clip in shown])


@pytest.fixture(scope="session")
def recordings(models):
    """The features of each picture and the vector of each text, made once."""
    features, find = {}, keyframes.find_features

    def find_features(grey):
        if (key := digest(grey)) not in features:
            features[key] = find(grey)
        return features[key]

    @functools.cache
    def embed_text(role, text):
        return models.cache.array(digest(models.identities[role], text), lambda: models.embed_texts(role, [text])[0])

    return find_features, lambda role, texts: np.array([embed_text(role, text) for text in texts])


@pytest.fixture
def recorded(models, recordings, monkeypatch):
    """Models for watching a `reel`."""
    own = copy.copy(models)
    own.keyframe_selector, own.embed_texts = ChosenKeyframes, recordings[1]
    monkeypatch.setattr(keyframes, "find_features", recordings[0])
    return own


@pytest.fixture(scope="session")
def answers():
    """All that a memory says, without the ids of objects and keyframes, which count what was forgotten too."""

    def of(agent):
        def shown(evidence):
            return evidence.source, evidence.time_s, evidence.place_id, evidence.box

        def visits(place):
            return [(one.id, one.source, one.start_s, one.end_s) for one in place.visits]

        with agent.records() as store:
            captions = [caption for _, caption in store.captions()]
        return {
            "objects": sorted(
                (one.detail, one.sightings, one.first_seen_s, one.status, shown(one.evidence))
                for one in agent.objects()
            ),
            "places": [visits(place) for place in agent.places()],
            "loops": {(here.source, there.source) for here, there in agent.loops()},
            "gaps": agent.gaps(),
            "captions": captions,
            "counts": [agent.ask(f"How many {noun} are there?").value for noun in ("chairs", "sofas", "bathtubs")],
        }

    return of


@pytest.fixture(scope="session")
def on_disk():
    """Every byte in a memory's folder and in the user's cache, but for the prepared models."""

    def of(folder):
        cached = [path for path in cache_folder().iterdir() if path.name != "networks"]
        files = [file for path in (folder, *cached) for file in (path, *path.rglob("*")) if file.is_file()]
        return b"".join(file.read_bytes() for file in files)

    return of
