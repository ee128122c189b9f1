"""The user's corrections, laid over the things that were derived. They name sightings, which never change."""

from dataclasses import replace

from .pairing import merged
from .records import Correction
from .replacement import successors
from .store import Store
from .things import PORTRAITS, Thing

OF_PLACES = ("name", "separate")
OF_THINGS = ("rename", "merge", "split", "dismiss")


def corrected(things: list[Thing], corrections: list[Correction], store: Store) -> list[Thing]:
    has_replacements = bool(store.replacements())
    for correction in (one for one in corrections if one.kind in OF_THINGS):
        groups = [
            {heir for own in group for heir in (successors(store, own) if has_replacements else [own])}
            for group in correction.subject
        ]
        named = list(dict.fromkeys(thing for group in groups if (thing := _holder(things, group))))
        things = [thing for thing in things if thing not in named]
        if correction.kind == "merge" and named:
            named = [replace(merged(*named), lookalikes=0)] if len(named) > 1 else named
        elif correction.kind == "split" and len(named) == 1:
            named = _split(named[0], groups[1])
        if correction.kind != "dismiss":
            things += [replace(thing, given_name=correction.words) for thing in named]
    return sorted(things, key=lambda thing: thing.id)


def _holder(things: list[Thing], sighting_ids: set[int]) -> Thing | None:
    """The thing that now has most of these sightings."""
    shares = {thing: len(sighting_ids.intersection(thing.sighting_ids + thing.strays)) for thing in things}
    return max((thing for thing in things if shares[thing]), key=shares.__getitem__, default=None)


def _split(thing: Thing, leaving: set[int]) -> list[Thing]:
    parts = []
    for leaves in (False, True):
        own = [pair for pair in zip(thing.sighting_ids, thing.keyframe_ids) if (pair[0] in leaving) == leaves]
        if ids := [sighting_id for sighting_id, _ in own]:
            changes = {"sighting_ids": ids, "keyframe_ids": [key for _, key in own], "portraits": ids[:PORTRAITS]}
            strays = [] if leaves else thing.strays
            parts.append(replace(thing, id=thing.id if thing.id in ids else min(ids), strays=strays, **changes))
    return parts
