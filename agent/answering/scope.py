"""The moments that a query may look at. All of its evidence, and every time that it states, lies within them."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from itertools import groupby

import numpy as np

from ..graph.scene_graph import SceneGraph
from ..language.times import ORDINALS, STRETCH, Test, read_time
from .members import Member, UnanswerableError

# A keyframe that is the latest for longer than this stands for a still scene, at any time until the next.
STILL_S = 3.0


class Scope:
    def __init__(self, graph: SceneGraph, place_ids: Iterable[int] | None = None, time: str | None = None) -> None:
        self.place_ids = None if place_ids is None else set(place_ids)
        self.time = time
        self._graph, self._inventory = graph, graph.inventory

    @cached_property
    def moments(self) -> dict[int, float]:
        """The keyframes, each with its first time within the scope, counted over all sources."""
        search, inventory = self._graph.search, self._inventory
        moments = dict(zip(search.keyframe_ids.tolist(), search.times_s.tolist()))
        if self.place_ids is not None:
            moments = {
                key: moments[key]
                for key in sorted(key for own in self.place_ids for key in self._graph.places.keyframes(own))
            }
        if not self.time:
            return moments
        if found := STRETCH.fullmatch(self.time):
            return self._stretch(moments, ORDINALS[found[1]], found[2] == "visit")
        is_still = np.diff(search.times_s, append=inventory.length_s) > STILL_S
        still, within = set(search.keyframe_ids[is_still].tolist()), {}
        for key, start_s in moments.items():
            times_s = (
                np.arange(start_s, inventory.shown_until_s(key)).tolist() or [start_s] if key in still else [start_s]
            )
            for time_s in times_s:
                if self._passes(key, time_s):
                    within[key] = time_s
                    break
        return within

    def views(self, member: Member) -> list[int]:
        """The keyframes within it that show an object or a place, in order."""
        if member.is_place:
            keys = self._graph.places.keyframes(member.place_id)
        else:
            keys = self._graph.seen_in(member.instance) if member.instance else [member.keyframe_id or 0]
        return [key for key in keys if key in self.moments] if self.time else keys

    def holds(self, member: Member) -> bool:
        """An object is in its own place, though it may also show through a doorway."""
        return (self.place_ids is None or member.place_id in self.place_ids) and (
            not self.time or bool(self.views(member))
        )

    def clearest(self, member: Member, among: Iterable[int] | None = None) -> int:
        """Its best view within the scope, or among some keyframes."""
        if member.keyframe_id and among is None:
            return member.keyframe_id
        if member.is_place:
            best = [self._graph.places.best_view(member.place_id)]
        else:
            best = member.instance.keyframe_ids if member.instance else []
        if among is None and not self.time and best and best[0] in self._inventory.keyframes:
            return best[0]
        views = self.views(member) if among is None else list(among)
        allowed = set(views)
        return next((key for key in best if key in allowed), views[len(views) // 2])

    def runs(self, members: Iterable[Member]) -> list[list[int]]:
        """The keyframes of each time that any of them came into view. For places these are the visits."""
        members = list(members)
        keys = sorted({key for one in members for key in self.views(one)})
        if members and members[0].is_place:
            return [list(own) for _, own in groupby(keys, self._inventory.visit_at)]
        runs: list[list[int]] = []
        for key in keys:
            if runs and self._graph.search.runs_on(runs[-1][-1], key):
                runs[-1].append(key)
            else:
                runs.append([key])
        return runs

    def start_s(self, keyframe_id: int) -> float:
        return (
            self.moments[keyframe_id]
            if self.time and keyframe_id in self.moments
            else self._inventory.overall_s(keyframe_id)
        )

    def end_s(self, keyframe_id: int) -> float:
        """Until when a keyframe is the latest, within the scope."""
        start_s, end_s = self.start_s(keyframe_id), self._inventory.shown_until_s(keyframe_id)
        if not self.time or STRETCH.fullmatch(self.time):
            return max(start_s, end_s)
        return next(
            (one for one in np.arange(end_s, start_s, -0.25).tolist() if self._passes(keyframe_id, one)), start_s
        )

    def _passes(self, keyframe_id: int, time_s: float) -> bool:
        test, needs_clock = self._test
        return test(time_s, self._inventory.clock_at(keyframe_id, time_s) if needs_clock else None)

    @cached_property
    def _test(self) -> tuple[Test, bool]:
        try:
            test, needs_clock = read_time(self.time or "", self._inventory.length_s, datetime.now().astimezone())
        except ValueError as error:
            raise UnanswerableError(f"I can't read that time: {error}.") from None
        if needs_clock and not any(source.started_at for source in self._inventory.sources.values()):
            raise UnanswerableError("I don't know the time of day at which this was filmed.")
        return test, needs_clock

    def _stretch(self, moments: dict[int, float], number: int, is_visit: bool) -> dict[int, float]:
        """One of the sources, or that visit to each place."""
        inventory = self._inventory

        def nth(parts: list) -> list:
            return parts[-1:] if number < 0 else parts[number - 1 : number]

        if not is_visit:
            chosen = nth(sorted({one.source_id for one in inventory.keyframes.values()}))
            return {key: own for key, own in moments.items() if inventory.keyframes[key].source_id in chosen}
        by_place = groupby(sorted(inventory.visits, key=lambda one: one.place_id), lambda one: one.place_id)
        visits = {visit.id for _, own in by_place for visit in nth(list(own))}
        return {key: own for key, own in moments.items() if inventory.visit_at(key).id in visits}
