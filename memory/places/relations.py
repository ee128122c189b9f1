"""How one object stands to another, from their boxes in metres."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from .boxes import Box

ON, UNDER, INSIDE, NEXT_TO, ABOVE = RELATIONS = "on", "under", "inside", "next to", "above"
# The traits of a kind of thing. It stands on the floor; hangs, and bears nothing; is fitted, and rests on nothing; has
# room beneath it; has things lying on it below its top, as a sofa or a bookshelf does; holds things within it.
STANDS, HANGS, FITTED, HAS_LEGS, CRADLES, HOLDS = "stands", "hangs", "fitted", "legs", "cradles", "holds"
# The usual error of a box's side.
SLACK_M = 0.2
# How far a box may be out along the line of sight, as a share of its distance from the camera.
RANGE_ERROR = 0.3
# Two things are next to each other within an arm's length.
NEXT_TO_M = 0.7


@dataclass(frozen=True)
class Body:
    box: Box
    traits: Collection[str] = ()
    eye: tuple[float, float, float] | None = None
    """Where the camera stood for its clearest view. A box is least sure along that line of sight."""

    def lowered_to(self, level: float) -> "Body | None":
        """Moved along its line of sight until it rests at a level, if it needn't go far."""
        if self.eye is None or min(self.eye[2] - level, self.eye[2] - self.box.bottom) < SLACK_M:
            return None
        factor = (self.eye[2] - level) / (self.eye[2] - self.box.bottom)
        x, y, z = (eye + factor * (own - eye) for eye, own in zip(self.eye, self.box.centre))
        return (
            Body(replace(self.box.scaled(factor), centre=(x, y, z)), self.traits)
            if abs(math.log(factor)) < RANGE_ERROR
            else None
        )


def relations(one: Body, other: Body) -> set[str]:
    """Those in which the first stands to the second."""
    if one.box.level_gap(other.box) > NEXT_TO_M:
        return set()
    own, converse = _upon(one, other), _upon(other, one)
    if converse & {ON, ABOVE}:
        own.add(UNDER)
    if UNDER in converse:
        own.add(ABOVE)
    # A chair that is pushed in is still next to its table.
    is_beside = not (own or converse) or (STANDS in one.traits and STANDS in other.traits and ON not in own | converse)
    return own | {NEXT_TO} if is_beside and one.box.gap(other.box) <= NEXT_TO_M else own


def _upon(one: Body, other: Body) -> set[str]:
    box, base = one.box, other.box
    reach, is_higher = base.reach(box.centre[:2]), box.centre[2] > base.centre[2]
    is_over = reach <= min(SLACK_M, base.length / 4) and box.length < base.length
    is_rug = base.size[2] < 2 * SLACK_M and {STANDS} == set(other.traits)
    is_grounded = STANDS in one.traits and not is_rug and box.bottom < base.top - SLACK_M / 2
    is_tray = base.size[2] < base.length and STANDS not in one.traits
    is_loose = not (is_grounded or HANGS in one.traits or FITTED in one.traits)
    if is_over and is_loose and HANGS not in other.traits and (other.traits or is_tray):
        if HOLDS in other.traits and base.bottom < box.centre[2] < base.top - min(SLACK_M, base.size[2]) / 2:
            return {ON, INSIDE} if CRADLES in other.traits else {INSIDE}
        lowest = base.bottom + SLACK_M if CRADLES in other.traits and reach == 0 else base.top - SLACK_M
        is_resting = lowest <= box.bottom <= base.top + min(SLACK_M, base.size[2])
        if is_resting and (is_higher or CRADLES in other.traits):
            return {ON}
    lowered = STANDS not in one.traits and HAS_LEGS in other.traits and is_loose and one.lowered_to(base.top)
    if lowered and base.reach(lowered.box.centre[:2]) == 0 and lowered.box.length < base.length:
        return {ON}
    if is_over and HAS_LEGS in other.traits and reach == 0 and base.bottom - SLACK_M < box.top < base.top:
        return {UNDER}
    is_aligned = min(reach, box.reach(base.centre[:2])) <= SLACK_M
    return {ABOVE} if is_aligned and is_higher and box.bottom > base.top else set()
