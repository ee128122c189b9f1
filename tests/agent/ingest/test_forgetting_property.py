"""After any watches, corrections and forgets, a memory is one that never saw what was forgotten."""

import random
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hippocam.agent import Agent
from hippocam.agent.ingest import recorder

pytestmark = pytest.mark.models
PROGRAMMES = [["table"], ["table"], ["scan"], ["again"], ["bath"], ["bath", "table"], ["table"] * 3]


class CutOff(Exception):
    pass


@dataclass
class Named:
    """A rename, or a room's name, with the pictures that showed its subject."""

    number: int
    words: str
    pictures: set[bytes]
    is_room: bool
    must_hold: bool = True


class History:
    """Does things to a memory at random, and keeps its own account of what should be left."""

    def __init__(self, folder, models, reel, seed):
        self.folder, self.models, self.reel, self.seed, self.random = folder, models, reel, seed, random.Random(seed)
        self.reels, self.named, self.unnamed = {}, [], set()

    def watch(self):
        name = f"reel {self.seed}-{len(self.reels)}"
        reel = self.reels[name] = self.reel(name, *self.random.choice(PROGRAMMES))
        if self.random.random() < 0.3:
            stop_s = reel.time_s(self.random.randrange(2, len(reel.views)))

            def stop(time_s):
                if time_s > stop_s:
                    raise CutOff

            with suppress(CutOff), Agent(self.folder, models=self.models) as agent:
                agent.watch(reel, stop)
            self._forget(name, self._some_of(reel))
        with Agent(self.folder, models=self.models) as agent:
            agent.watch(reel)

    def correct(self):
        words, is_room = f"zq{self.seed}x{len(self.named)}x", self.random.random() < 0.4
        with Agent(self.folder, models=self.models) as agent, agent.snapshot() as inventory:
            taken = {one.words for one in self.named}
            if is_room and inventory.visits and not any(one.is_room for one in self.named):
                target = self.random.choice(inventory.visits).place_id
                keys = [key for key in inventory.keyframes if inventory.visit_at(key).place_id == target]
            elif free := [(own, one) for own, one in inventory.objects.items() if one.detail not in taken]:
                instance, listed = self.random.choice(free)
                target, keys, is_room = listed.id, inventory.seen_in(instance), False
            else:
                return
            pictures = {inventory.store.jpeg(key).rpartition(b"<picture")[0] for key in keys}
        with Agent(self.folder, models=self.models) as agent:
            number = agent.correct("name" if is_room else "rename", [target], words)
            agent.objects()
        self.named.append(Named(number, words, pictures, is_room))

    def forget(self):
        if names := [name for name, reel in self.reels.items() if reel.kept]:
            name = self.random.choice(names)
            self._forget(name, self._some_of(self.reels[name]) if self.random.random() < 0.6 else None)

    def _some_of(self, reel):
        start = self.random.choice(reel.kept)
        return range(start, min(start + self.random.choice([1, 1, 3, 9]), len(reel.views)))

    def _forget(self, name, numbers):
        reel = self.reels[name]
        with Agent(self.folder, models=self.models) as agent:
            before = self._stored(agent)
            count = agent.forget(name, *(reel.span(numbers) if numbers else ()))
            gone = before.keys() - self._stored(agent).keys()
        self.reels[name] = reel.without(numbers or reel.kept)
        assert count == len(gone)
        for own, number in gone:
            if own != name or number not in self.reels[name].missing:
                # Only a repeat that has lost both its original and its own source's spare may go unnamed.
                assert before[own, number] == "thinned" and self.reels[own].missing
                self.reels[own] = self.reels[own].without([number])
                self.unnamed.add(self.reels[own].words(number))
        for one in self.named:
            one.must_hold &= any(one.pictures <= self.pictures(reel) for reel in self.reels.values())

    def _stored(self, agent):
        with agent.records() as store:
            sources, thinned = store.sources(), store.thinned()
            return {
                (sources[one.source_id].name, round(2 * one.time_s)): "thinned" if key in thinned else "whole"
                for key, one in store.keyframes().items()
            }

    @staticmethod
    def pictures(reel):
        return {reel.pictures[at] for at in reel.kept}


@pytest.mark.parametrize("seed", [0, 3, 8, 13])
def test_a_memory_is_one_that_never_saw_what_was_forgotten(
    seed, tmp_path, recorded, reel, answers, on_disk, monkeypatch
):
    monkeypatch.setattr(recorder, "UNSETTLED", -1)
    history = History(tmp_path / "memory", recorded, reel, seed)
    steps = [history.watch, history.watch, history.correct, history.forget]
    history.random.shuffle(steps)
    for step in (history.watch, history.correct, *steps, history.forget):
        step()

    left, reels = on_disk(history.folder), history.reels.values()
    for one in reels:
        assert [at for at in one.missing if one.serial(at) in left] == []
        assert {words for words in map(one.words, one.missing) if words.encode() in left} <= history.unnamed
    with Agent(history.folder, models=recorded) as agent:
        with agent.records() as store:
            standing = {one.id for one in store.corrections()}
        for one in history.named:
            assert one.number in standing or not (one.must_hold or one.words.encode() in left)
            if not any(history.pictures(reel) for reel in reels):
                assert one.number not in standing
            if one.must_hold and one.is_room:
                assert agent.ask(f"How many chairs are in {one.words}?").value is not None
            elif one.must_hold:
                assert [other.detail for other in agent.objects()].count(one.words) == 1
        for number in standing:
            agent.undo(number)
        found = answers(agent)
    with Agent(tmp_path / "reference", models=recorded) as reference:
        for one in reels:
            reference.watch(one)
        expected = answers(reference)
    found["captions"] = [one for one in found["captions"] if one.text not in history.unnamed]
    assert found == expected
