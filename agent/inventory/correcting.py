"""Checks what a user wants put right, and turns it into a correction that outlasts further watching."""

from collections.abc import Sequence

from ...memory.objects.corrections import OF_INSTANCES, OF_PLACES
from ...sensors.errors import HippocamError
from ..language.nouns import singular
from .inventory import Inventory

LONGEST_NAME = 80


def correction_of(
    inventory: Inventory, kind: str, ids: Sequence[int], words: str | None
) -> tuple[list[list[int]], str | None]:
    """Its subject and its words."""
    if kind not in (*OF_PLACES, *OF_INSTANCES):
        raise HippocamError(f"there is no correction {kind!r}; try one of {', '.join((*OF_PLACES, *OF_INSTANCES))}")
    if len(set(ids)) < 2 if kind in ("merge", "split") else len(ids) != 1:
        raise HippocamError(f"{kind} takes {'two ids or more' if kind in ('merge', 'split') else 'one id'}")
    name = " ".join((words or "").split())
    if kind in ("name", "rename") and not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise HippocamError(f"a name needs 1 to {LONGEST_NAME} printable characters")
    if kind in OF_PLACES:
        return [[_keyframe_of(inventory, kind, ids[0])]], name or None
    instances = {instance.id: instance for instance in inventory.counted}
    if unknown := [one for one in (ids[:1] if kind == "split" else ids) if one not in instances]:
        raise HippocamError(f"there is no object {unknown[0]}")
    first = instances[ids[0]]
    if kind == "split":
        staying = [own for own in first.detection_ids if own not in ids[1:]]
        if not staying or not set(ids[1:]) <= set(first.detection_ids):
            raise HippocamError(f"split takes an object and then some, but not all, of its sightings: {first.id}")
        subject = [staying, list(ids[1:])]
    else:
        subject = [instances[one].detection_ids for one in dict.fromkeys(ids)]
    is_rename = kind == "rename"
    return subject, singular(name.casefold(), inventory.vocabulary.meanings) if is_rename else inventory.counted[
        first
    ].name


def _keyframe_of(inventory: Inventory, kind: str, visit_id: int) -> int:
    if (visit := next((one for one in inventory.visits if one.id == visit_id), None)) is None:
        raise HippocamError(f"there is no {'place' if kind == 'name' else 'visit'} {visit_id}")
    if kind == "separate":
        if visit.id == visit.place_id:
            raise HippocamError(f"visit {visit_id} is joined to no earlier place")
        if inventory.keyframes[visit.keyframe_id].shot_id != visit.keyframe_id:
            raise HippocamError(f"visit {visit_id} was walked into without a cut, so the map itself places it")
        if visit.keyframe_id in inventory.store.thinned():
            raise HippocamError(
                f"visit {visit_id} showed the very same pictures as an earlier one, and they weren't kept"
            )
    return visit.keyframe_id
