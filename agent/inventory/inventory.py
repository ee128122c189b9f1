"""The objects and places of one snapshot of a memory, named, with their evidence."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from ...memory.objects.changes import SAME_LOOK
from ...memory.objects.corrections import OF_INSTANCES, corrected
from ...memory.objects.instances import Instance
from ...memory.places.scene import Scene, Visit, visit_at
from ...memory.storage.records import Detection, Keyframe
from ...sensors.data.boxes import iou
from ...sensors.perception.proposals import SAME_BOX_OF_A_KIND
from ...sensors.tracking.keyframes import BREAK_S, is_sudden
from ..answers import Evidence, Object
from .components import Components
from .naming import BELIEVED, NEGLIGIBLE, Listing, Namer

PRESENT, MISSING, REMOVED = "present", "not seen on the last visit", "removed"


@dataclass(frozen=True)
class Candidate:
    instance: Instance
    belief: float


class Inventory:
    """Use it inside a transaction in which its scene is current. It leaves out what came after `until_s`."""

    def __init__(self, components: Components, scene: Scene, until_s: float = math.inf) -> None:
        self.components = components
        self.store = store = components.store
        self.scene = scene
        self.vocabulary = components.vocabulary
        self.until_s = until_s
        self.sources = store.sources()
        self._all_keyframes = store.keyframes()
        self.keyframes = {key: one for key, one in self._all_keyframes.items() if self.overall_s(key) <= until_s}
        self.corrections = store.corrections()
        self.instances = self._so_far(corrected(scene.instances, self.corrections, store))
        self.visits = [visit for visit in scene.visits if visit.keyframe_id in self.keyframes]
        self.length_s = min(sum(source.duration_s for source in self.sources.values()), until_s)
        self._looked_again: dict[str, list[Candidate]] = {}
        self._glimpsed: dict[str, list[tuple[Detection, float]]] = {}
        self._found_again: dict[int, Detection] = {}

    @cached_property
    def namer(self) -> Namer:
        """What was dismissed still stands in the way of its own doubles."""
        kept = {own for one in self.instances for own in one.detection_ids} if self.corrections else None
        gone = [one for one in self._so_far(self.scene.instances) if kept is not None and one.id not in kept]
        return self.components.crops.namer_for([*self.instances, *(replace(one, given_name="") for one in gone)])

    def candidates(self, noun: str, look_again: bool = True) -> list[Candidate]:
        """Whatever may be this, the surest first. A noun that the vocabulary lacks gets a second look."""
        if look_again and self.needs_second_look(noun):
            if noun not in self._looked_again:
                self._looked_again[noun] = self._with_second_look(noun)
            return self._looked_again[noun]
        return _candidates(self.namer.instances, self.namer.beliefs(noun))

    def glimpsed(self, noun: str) -> list[tuple[Detection, float]]:
        """Its plain detections, with the belief in each, in the keyframes that have to speak for themselves."""
        if noun not in self._glimpsed:
            found = (self.components.single_frames.plainest(own, noun) for own in self._brief)
            self._glimpsed[noun] = [one for one in found if one and one[0].id not in self.overruled]
        return self._glimpsed[noun]

    def needs_second_look(self, noun: str) -> bool:
        return not self.namer.knows(noun) or self.components.second_look.has_own_model

    def believed(self, noun: str, look_again: bool = True) -> list[Instance]:
        return [one.instance for one in self.candidates(noun, look_again) if one.belief > BELIEVED]

    @cached_property
    def objects(self) -> dict[Instance, Object]:
        """Those that are listed."""
        return {instance: one for instance, one in self.likely.items() if self.counted[instance].is_listed}

    @cached_property
    def likely(self) -> dict[Instance, Object]:
        """Those that are more likely than not what they are called, though nobody has asked."""
        return {one: self.object_of(one, own) for one, own in self.counted.items() if own.confidence > BELIEVED}

    @cached_property
    def counted(self) -> dict[Instance, Listing]:
        """The likely ones, and those that are counted only when they are asked about."""
        return {instance: one for instance, one in zip(self.instances, self.namer.listing) if one.is_counted}

    def holder(self, detection_ids: set[int]) -> Instance | None:
        """The counted instance that has one of these, or that the doubted one which has it is most likely again."""
        own = [one for one in self.instances if detection_ids.intersection(one.detection_ids + one.strays)]
        counted = {one.id: one for one in self.counted}
        if found := next((one for one in own if one.id in counted), None):
            return found
        family_of = {one.id: self.vocabulary.family(its.name) for one, its in zip(self.instances, self.namer.listing)}
        doubles = []
        for one in own:
            for other, (double, holds, held, apart) in zip(one.neighbour_ids, one.neighbours.tolist()):
                # Within a thing of its own kind it is a part of that, as a chair's back is.
                is_kin = family_of.get(other) == family_of[one.id]
                chance = max(double, (held if is_kin else min(holds, held)) * (1 - apart))
                if other in counted and chance > NEGLIGIBLE and counted[other].appearance @ one.appearance > SAME_LOOK:
                    doubles.append((is_kin, chance, other))
        return counted[max(doubles)[-1]] if doubles else None

    def object_of(self, instance: Instance, listing: Listing) -> Object:
        return Object(
            id=instance.id,
            name=self.vocabulary.family(listing.name),
            detail=listing.name,
            place_id=instance.place_id,
            confidence=round(listing.confidence, 2),
            sightings=len(instance.detection_ids),
            first_seen_s=round(self.overall_s(min(instance.keyframe_ids)), 3),
            map_id=instance.map_id,
            evidence=self.evidence_of(instance),
            status=self.status(instance),
        )

    @cached_property
    def object_of_detection(self) -> dict[int, Object]:
        return {own: one for instance, one in self.objects.items() for own in instance.detection_ids}

    @cached_property
    def likely_by_detection(self) -> dict[int, Object]:
        return {own: one for instance, one in self.likely.items() for own in instance.detection_ids}

    @cached_property
    def overruled(self) -> set[int]:
        """The detections on which the user has had the last word."""
        return {own for one in self.corrections if one.kind in OF_INSTANCES for group in one.subject for own in group}

    @cached_property
    def gaps(self) -> list[Keyframe]:
        """The keyframes that follow a break in the frames. Photos taken at a steady pace have none."""
        usual_s = {
            source_id: np.median([one.gap_s for one in own])
            for source_id, own in groupby(self._all_keyframes.values(), lambda one: one.source_id)
        }
        return [one for one in self.keyframes.values() if one.gap_s > max(BREAK_S, 1.5 * usual_s[one.source_id])]

    def seen_in(self, instance: Instance) -> list[int]:
        """The keyframes so far that show it, in order."""
        return self._with_retraces(instance.keyframe_ids)

    def away_in(self, instance: Instance) -> list[int]:
        """The keyframes so far that show its place without it, in order."""
        return self._with_retraces(instance.absent_ids)

    def status(self, instance: Instance) -> str:
        if not instance.absent_ids or max(self.away_in(instance), default=0) < self.seen_in(instance)[-1]:
            return PRESENT
        is_proven = instance.is_proven_absent and max(instance.absent_ids) > max(instance.keyframe_ids)
        return REMOVED if is_proven else MISSING

    def detection(self, detection_id: int) -> Detection:
        return self._found_again.get(detection_id) or self.store.detection(detection_id)

    def evidence_of(self, instance: Instance, near: int | None = None) -> Evidence:
        """Its clearest detection so far, or the one nearest to a keyframe. 0 gives its first."""
        seen = [(own, key) for own, key in zip(instance.detection_ids, instance.keyframe_ids) if key in self.keyframes]
        shown = near and (self.keyframes[near].retraces or near)
        detection_id, key = seen[0] if shown is None else min(seen, key=lambda pair: abs(pair[1] - shown))
        world_map, (x, y, z) = self.scene.world_map_of[instance.map_id], instance.position
        return self.evidence_at(
            near if near and shown == key else key,
            self.detection(detection_id).box,
            place_id=instance.place_id,
            object_id=instance.id if instance.id > 0 else None,
            position=(x, y, z),
            camera_pose=world_map.pose_of(key),
            world=world_map.world or f"map {world_map.id}",
            in_metres=world_map.is_metric,
            last_seen_s=round(self.overall_s(self.seen_in(instance)[-1]), 3),
        )

    def evidence_at(self, keyframe_id: int, box: np.ndarray | None = None, **more: Any) -> Evidence:
        keyframe = self._all_keyframes[keyframe_id]
        fields: dict[str, Any] = {"place_id": self.visit_at(keyframe_id).place_id} | more
        return Evidence.of(keyframe, self.sources[keyframe.source_id].name, self.store.jpeg(keyframe_id), box, **fields)

    def visit_at(self, keyframe_id: int) -> Visit:
        return visit_at(self.scene.visits, keyframe_id)

    def overall_s(self, keyframe_id: int) -> float:
        keyframe = self._all_keyframes[keyframe_id]
        return self.sources[keyframe.source_id].overall_s(keyframe.time_s)

    def shown_until_s(self, keyframe_id: int) -> float:
        """When the next keyframe of its source came or the frames broke off, counted over all sources."""
        source = self.sources[self._all_keyframes[keyframe_id].source_id]
        end_s = min(source.offset_s + source.duration_s, self.until_s)
        if (after := self._next.get(keyframe_id)) is None:
            return end_s
        return min(self.overall_s(after.id) - after.gap_s * (after.id in self._after_gaps), end_s)

    def clock_at(self, keyframe_id: int, overall_s: float) -> datetime | None:
        """The local time at a moment of the keyframe's source, if its start is known."""
        source = self.sources[self._all_keyframes[keyframe_id].source_id]
        if source.started_at is None:
            return None
        return datetime.fromisoformat(source.started_at).astimezone() + timedelta(seconds=overall_s - source.offset_s)

    def _so_far(self, instances: Iterable[Instance]) -> list[Instance]:
        return [instance for instance in instances if min(instance.keyframe_ids) in self.keyframes]

    def _with_retraces(self, keyframe_ids: list[int]) -> list[int]:
        again = (later for key in keyframe_ids for later in self._retracers.get(key, ()))
        return sorted(self.keyframes.keys() & {*keyframe_ids, *again})

    @cached_property
    def _next(self) -> dict[int, Keyframe]:
        return {one.id: after for one, after in pairwise(self._all_keyframes.values())}

    @cached_property
    def _after_gaps(self) -> set[int]:
        return {one.id for one in self.gaps}

    @cached_property
    def _retracers(self) -> dict[int, list[int]]:
        retracers = defaultdict[int, list[int]](list)
        for keyframe in self.keyframes.values():
            retracers[keyframe.retraces or 0].append(keyframe.id)
        return retracers

    @cached_property
    def _brief(self) -> list[list[Detection]]:
        """Of the keyframes that were too brief to join a map, and of those in which something suddenly showed."""
        sudden = {
            one.id
            for last, one in pairwise(self.keyframes.values())
            if one.id != one.shot_id and is_sudden(one.surprise, last.surprise)
        }
        mapped = {
            key for world_map in self.scene.world_maps for key in world_map.keyframe_ids
        } | self.store.replacements().keys()
        keys = (
            key for key, one in self.keyframes.items() if (key in sudden or key not in mapped) and one.retraces is None
        )
        return [list(own) for _, own in groupby(self.store.detections(keys), lambda one: one.keyframe_id)]

    def _with_second_look(self, noun: str) -> list[Candidate]:
        """Where both find a thing, the memory's own keeps its id, and takes what the second look made of it."""
        findings, known = self.components.second_look.findings(noun, self.scene), self.namer.instances
        self._found_again |= findings.detections
        weighed, rows_in = list(known), defaultdict[int, dict[int, int]](dict)
        for row, one in enumerate(known):
            for key, own in zip(one.keyframe_ids, one.detection_ids):
                rows_in[key][own] = row
        for one in sorted(self._so_far(findings.instances), key=lambda one: one.features["strength"]):
            same = Counter(
                rows_in[key][other.id]
                for key, own in zip(one.keyframe_ids, one.detection_ids)
                for other in self.store.detections([key])
                if other.id in rows_in[key] and iou(other.box, self.detection(own).box) > SAME_BOX_OF_A_KIND
            )
            if not same:
                weighed.append(one)
            elif self.components.second_look.has_own_model:
                row = same.most_common()[0][0]
                weighed[row] = replace(known[row], class_embeddings=one.class_embeddings)
        crops = self.components.crops
        namer = crops.namer_for(weighed, lambda own: findings.crop(own) if own < 0 else crops.vector(own))
        return _candidates([*known, *weighed[len(known) :]], namer.beliefs(noun))


def _candidates(instances: list[Instance], beliefs: np.ndarray) -> list[Candidate]:
    order = np.argsort(-beliefs, kind="stable")[: (beliefs > NEGLIGIBLE).sum()]
    return [Candidate(instances[index], float(beliefs[index])) for index in order]
