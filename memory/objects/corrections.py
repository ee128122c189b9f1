"""The user's corrections, laid over the things that were derived. They name detections, which never change."""

from dataclasses import replace

from ..mapping.replacement import successors
from ..storage.records import Correction
from ..storage.store import Store
from .instances import Instance, merged

OF_PLACES = ("name", "separate")
OF_INSTANCES = ("rename", "merge", "split", "dismiss")


def corrected(instances: list[Instance], corrections: list[Correction], store: Store) -> list[Instance]:
    for correction in (one for one in corrections if one.kind in OF_INSTANCES):
        named = list(dict.fromkeys(filter(None, holders(instances, correction, store))))
        instances = [instance for instance in instances if instance not in named]
        if correction.kind == "merge" and named:
            named = [merged(*named)] if len(named) > 1 else named
        elif correction.kind == "split" and len(named) == 1:
            named = _split(named[0], _groups(correction, store)[1])
        if correction.kind != "dismiss":
            instances += [replace(instance, given_name=correction.words or instance.given_name) for instance in named]
    return sorted(instances, key=lambda instance: instance.id)


def holders(instances: list[Instance], correction: Correction, store: Store) -> list[Instance | None]:
    """For each object that it names, the thing that this now is."""
    return [_holder(instances, group) for group in _groups(correction, store)]


def _groups(correction: Correction, store: Store) -> list[set[int]]:
    if not store.replacements():
        return [set(group) for group in correction.subject]
    return [{heir for own in group for heir in successors(store, own)} for group in correction.subject]


def _holder(instances: list[Instance], detection_ids: set[int]) -> Instance | None:
    """The thing that now has most of these detections."""
    shares = {
        instance: len(detection_ids.intersection(instance.detection_ids + instance.strays)) for instance in instances
    }
    return max((instance for instance in instances if shares[instance]), key=shares.__getitem__, default=None)


def _split(instance: Instance, leaving: set[int]) -> list[Instance]:
    parts = []
    for leaves in (False, True):
        own = [pair for pair in zip(instance.detection_ids, instance.keyframe_ids) if (pair[0] in leaving) == leaves]
        if ids := [detection_id for detection_id, _ in own]:
            changes = {"detection_ids": ids, "keyframe_ids": [key for _, key in own]}
            strays = [] if leaves else instance.strays
            parts.append(
                replace(instance, id=instance.id if instance.id in ids else min(ids), strays=strays, **changes)
            )
    return parts
