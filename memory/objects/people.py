"""People take one another's places, so one who comes after another has left is the same only if they look it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .changes import Absence, Placement
from .groups import Group

SAME_PERSON = 0.95


@dataclass(frozen=True, eq=False)
class _Stay(Placement):
    """One person's time in a spot. They are away whenever it is empty or somebody else has it."""

    elsewhere: np.ndarray

    @cached_property
    def absences(self) -> list[Absence]:
        first, last, frames = int(self.group.frames[0]), int(self.group.frames[-1]), self.elsewhere
        gaps = Absence(-1, first, frames[frames < first], False), Absence(last, np.inf, frames[frames > last], False)
        return [gap for gap in gaps if len(gap.frames)]


def with_people_apart(lives: list[list[Placement]]) -> list[list[Placement]]:
    """Those that are people, and were seen to come or go, are grouped again by their stays and looks."""
    others, queues = [], list[list[Placement]]()
    for life in lives:
        if not any(one.is_person and one.absences for one in life):
            others.append(life)
        elif queue := next((own for own in queues if not _are_seen_apart(own, life)), None):
            queue += life
        else:
            queues.append(list(life))
    return others + [person for queue in queues for person in _people(queue)]


def _are_seen_apart(first: list[Placement], second: list[Placement]) -> bool:
    return any(one.group.seen_apart_from(other.group) for one in first for other in second)


def _people(queue: list[Placement]) -> list[list[Placement]]:
    """`queue` holds people who were only ever seen one at a time."""
    observations, rows = queue[0].group.observations, np.sort(np.concatenate([one.group.rows for one in queue]))
    empty = np.setdiff1d(
        [frame for one in queue for gap in one.absences for frame in gap.frames], observations.frames[rows]
    )
    people: list[list[Placement]] = []
    for own in np.split(rows, np.flatnonzero(np.diff(np.searchsorted(empty, observations.frames[rows]))) + 1):
        elsewhere = np.setdiff1d(np.union1d(empty, observations.frames[rows]), observations.frames[own]).astype(int)
        stay = _Stay(Group(observations, own), elsewhere)
        if person := next((stays for stays in people if stays[0].group.look @ stay.group.look > SAME_PERSON), None):
            person.append(stay)
        else:
            people.append([stay])
    return people
