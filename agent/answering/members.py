"""What a selection selects, and how an inquiry ends when there is nothing to go on."""

from dataclasses import dataclass

from ...memory.objects.instances import Instance
from ..inventory.naming import BELIEVED
from ..retrieval.search import STEADY_SCORE, Glimpse


class UnanswerableError(Exception):
    """Ends an inquiry with "I don't know", and why."""


class UnseenError(UnanswerableError):
    """The question takes for granted an object that wasn't seen."""


@dataclass(frozen=True)
class Member:
    """An object or a place. An object that showed only in one keyframe has a detection and no instance."""

    noun: str
    place_id: int
    belief: float = 1.0
    instance: Instance | None = None
    keyframe_id: int | None = None
    """The view to show, where that is settled."""
    detection_id: int | None = None
    is_place: bool = False

    @classmethod
    def of_glimpse(cls, glimpse: Glimpse, place_id: int) -> "Member":
        return cls(glimpse.noun, place_id, 1.0, glimpse.instance, glimpse.keyframe_id, glimpse.detection_id)

    @property
    def key(self) -> object:
        """The same for one thing under any noun."""
        return self.instance or (self.is_place, self.place_id, self.keyframe_id if not self.is_place else None)

    @property
    def is_sure(self) -> bool:
        return self.belief > BELIEVED

    def glimpse(self, keyframe_id: int) -> Glimpse:
        return Glimpse(self.noun, keyframe_id, STEADY_SCORE, self.detection_id, self.instance)


def sure(members: list[Member]) -> list[Member]:
    return [one for one in members if one.is_sure]
