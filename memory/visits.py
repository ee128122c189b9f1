"""Splits the keyframes into visits, and says which of them had something to teach."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from .records import Keyframe, SourceRecord
from .shots import SPARSE_GAP_S

# Fewer keyframes than this can't show by themselves which place they are in.
SHORT_SHOT = 8
# On a retraced path, a stretch of unrecognised keyframes this brief is blur or a blank wall, not news.
LAPSE_S = 2.5
FLASH_S = 1.5


@dataclass(frozen=True)
class Stay:
    """The keyframes of one visit: a shot, or several where the tracks broke without a sign of a new place."""

    shots: list[list[Keyframe]]
    end_s: float
    learned: list[int]
    """The keyframes whose sightings count."""

    @property
    def keyframes(self) -> list[Keyframe]:
        return [keyframe for shot in self.shots for keyframe in shot]


def split_visits(keyframes: Mapping[int, Keyframe], sources: Mapping[int, SourceRecord]) -> list[Stay]:
    stays = []
    for source_id, own in groupby(keyframes.values(), lambda keyframe: keyframe.source_id):
        shots = [list(run) for _, run in groupby(own, lambda keyframe: keyframe.shot_id)]
        source_end_s = sources[source_id].start_s + sources[source_id].duration_s
        groups: list[list[list[Keyframe]]] = []
        has_whole_shot = False
        for shot, end_s in zip(shots, [shot[0].time_s for shot in shots[1:]] + [source_end_s]):
            is_whole = not _is_fragment(shot, end_s)
            if not groups or (is_whole and has_whole_shot):
                groups.append([])
            groups[-1].append(shot)
            has_whole_shot |= is_whole
        ends_s = [group[0][0].time_s for group in groups[1:]] + [source_end_s]
        stays += [Stay(group, end_s, _learned(group, end_s)) for group, end_s in zip(groups, ends_s)]
    return stays


def _is_fragment(shot: list[Keyframe], end_s: float) -> bool:
    """A few photos that overlap, or a flash in a video. A short clip between two cuts is a visit of its own."""
    is_sparse = any(keyframe.gap_s >= SPARSE_GAP_S for keyframe in shot)
    return len(shot) < SHORT_SHOT if is_sparse else end_s - shot[0].time_s < FLASH_S


def _learned(shots: list[list[Keyframe]], end_s: float) -> list[int]:
    keyframes = (keyframe for shot in shots for keyframe in shot)
    runs = [list(run) for _, run in groupby(keyframes, lambda keyframe: keyframe.retraces is None)]
    ends_s = [run[0].time_s for run in runs[1:]] + [end_s]
    return [
        keyframe.id
        for run, until_s in zip(runs, ends_s)
        if run[0].retraces is None and (len(runs) == 1 or until_s - run[0].time_s > LAPSE_S)
        for keyframe in run
    ]
