"""Tells whoever has asked about new objects, new places, revisits, and a thing that they are waiting for."""

import logging
import math
import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...memory.storage.records import Keyframe
from ...sensors.errors import HippocamError
from ..answers import Evidence
from ..inventory.components import Components
from ..inventory.inventory import Inventory
from ..language.nouns import noun_of
from ..language.wording import Wording

log = logging.getLogger(__name__)

EVENTS = ("object", "place", "revisit")
REQUEST = re.compile(
    r"(?:(?:tell|alert|notify|warn) me |let me know )?(?:(?:when|if|whenever) (?:you (?:see|spot|find)|there is) )?(.+)"
)
# The scene is derived again at most this often, and for at most this share of the time.
SOONEST_S, SHARE_OF_TIME = 3.0, 0.2
LONGEST_CHECK_S = 60.0
# A place that has been looked at for less may yet be recognised.
SURE_OF_A_PLACE_S = 10.0
GONE_AFTER_S = 5.0


@dataclass
class StandingQuery:
    noun: str
    callback: Callable[[Evidence], object]
    seen_s: float = -math.inf
    is_in_view: bool = False


class Events:
    def __init__(self, components: Callable[[], Components]) -> None:
        self._components = components
        self._callbacks = defaultdict[str, list[Callable[[Any], object]]](list)
        self._standing_queries: list[StandingQuery] = []
        self._told_detections, self._told_visits = set[int](), set[tuple[int, bool]]()
        self._next_check = 0.0

    @property
    def is_due(self) -> bool:
        return self.has_listeners and time.monotonic() >= self._next_check

    @property
    def has_listeners(self) -> bool:
        return bool(self._callbacks)

    def listen(self, event: str, callback: Callable[[Any], object], inventory: Inventory) -> None:
        if event not in EVENTS:
            raise HippocamError(f"there is no event {event!r}; try one of {', '.join(EVENTS)}")
        if not self.has_listeners:
            self.news(inventory, time.monotonic(), is_over=True)
        self._callbacks[event].append(callback)

    def look_out(self, request: str, callback: Callable[[Evidence], object]) -> None:
        wording, components = Wording.of(request), self._components()
        found = REQUEST.fullmatch(re.sub(r"^(?:when|if) ", r"tell me \g<0>", wording.text))
        if not (wording.is_english and found and (noun := noun_of(found[1], components.vocabulary.meanings))):
            raise HippocamError(f'I can look out for a thing, as in "tell me when you see a cat", but not {request!r}')
        self._standing_queries.append(StandingQuery(noun, callback))

    def postpone(self) -> float:
        """No check is due until the one that now starts has given its news. Returns the time."""
        self._next_check = time.monotonic() + LONGEST_CHECK_S * self.has_listeners
        return time.monotonic()

    def news(self, inventory: Inventory, started: float, is_over: bool = False) -> list[tuple[str, object]]:
        """What is yet to be told. `started` is when the work of deriving the inventory began."""
        found: list[tuple[str, object]] = []
        places = {place.id: place for place in inventory.scene.places()}
        for visit in inventory.visits:
            is_new = visit.id == visit.place_id
            is_sure = (
                is_over
                or not is_new
                or visit != inventory.visits[-1]
                or visit.end_s - visit.start_s > SURE_OF_A_PLACE_S
            )
            if is_sure and (visit.keyframe_id, is_new) not in self._told_visits:
                self._told_visits.add((visit.keyframe_id, is_new))
                found.append(("place", places[visit.id]) if is_new else ("revisit", visit))
        for instance, listed in inventory.objects.items():
            # Until its place is settled, it may be a known object seen again.
            is_settled = any(
                (inventory.visit_at(min(instance.keyframe_ids)).keyframe_id, own) in self._told_visits
                for own in (True, False)
            )
            if is_settled:
                found += [("object", listed)] * self._told_detections.isdisjoint(
                    instance.detection_ids + instance.strays
                )
                self._told_detections.update(instance.detection_ids)
        self._next_check = time.monotonic() + max(SOONEST_S, (time.monotonic() - started) / SHARE_OF_TIME)
        return found

    def tell(self, news: list[tuple[str, object]]) -> None:
        for event, subject in news:
            for callback in self._callbacks.get(event, ()):
                _call(callback, subject)

    def look_at(self, keyframe: Keyframe) -> None:
        """Call the lookouts whose thing has just come into view. They aren't kept waiting to learn its place."""
        components = self._components()
        store = components.store
        if not self._standing_queries or not (detections := store.detections([keyframe.retraces or keyframe.id])):
            return
        for query in self._standing_queries:
            detection, _ = components.single_frames.plainest(detections, query.noun) or (None, 0)
            if detection and not query.is_in_view and abs(keyframe.time_s - query.seen_s) > GONE_AFTER_S:
                source = store.sources()[keyframe.source_id]
                _call(query.callback, Evidence.of(keyframe, source.name, store.jpeg(keyframe.id), detection.box))
            if detection or query.is_in_view:
                query.seen_s, query.is_in_view = keyframe.time_s, detection is not None


def _call(callback: Callable[[Any], object], subject: object) -> None:
    try:
        callback(subject)
    except Exception:
        # A fault in the caller's code must not cost the memory its frames.
        log.exception("A callback failed")
