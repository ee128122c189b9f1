"""Splits the keyframes into segments, each an unbroken walk, and says which of them had something to teach."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..storage.records import Keyframe, SourceRecord
from .shots import SPARSE_GAP_S

# Fewer keyframes than this can't show by themselves which place they are in.
SHORT_SHOT = 8
FLASH_S = 1.5
# On a retraced path, a stretch of unrecognised keyframes this brief is blur, not news.
LAPSE_S = 2.5
# A walk over known ground is left out of the maps, but for this many keyframes on each side of anything new.
MARGIN = 20


@dataclass(frozen=True)
class Segment:
    """The keyframes of one walk: a shot, or several where the tracks broke without a sign of a new place."""

    shots: list[list[Keyframe]]
    end_s: float = field(compare=False)
    learned: list[int]
    """The keyframes whose detections count."""
    replaces: list[tuple[int, int]]
    """Its keyframes that stand for those of an earlier, partial shot, each with that earlier keyframe."""
    world: str
    is_apart: bool
    """Whether the user has said that it is in no earlier place."""
    follows: int | None
    """The keyframe before it, if it is a later piece of one walk."""

    @property
    def keyframes(self) -> list[Keyframe]:
        return [keyframe for shot in self.shots for keyframe in shot]


def split_segments(
    keyframes: Mapping[int, Keyframe],
    sources: Mapping[int, SourceRecord],
    matched: Container[int],
    replacements: Mapping[int, int],
    apart: Container[int] = (),
    thinned: Container[int] = (),
) -> list[Segment]:
    """`matched` holds the keyframes that share features widely with an earlier one.

    `apart` holds a keyframe of each visit that was wrongly joined to an earlier place.
    """
    segments = []
    for source_id, own in groupby(keyframes.values(), lambda keyframe: keyframe.source_id):
        shots = [list(run) for _, run in groupby(own, lambda keyframe: keyframe.shot_id)]
        source_end_s = sources[source_id].start_s + sources[source_id].duration_s
        groups: list[list[list[Keyframe]]] = []
        has_whole_shot = False
        for shot, end_s in zip(shots, _ends_s(shots, source_end_s)):
            is_whole = not _is_fragment(shot, end_s)
            if not groups or (is_whole and has_whole_shot):
                groups.append([])
            groups[-1].append(shot)
            has_whole_shot |= is_whole
        for group, end_s in zip(groups, _ends_s([group[0] for group in groups], source_end_s)):
            ids = [keyframe.id for shot in group for keyframe in shot]
            is_apart = any(key in apart for key in ids)
            taught = ids if is_apart else _learned(group, end_s, keyframes, matched)
            learned = {key for key in taught if key not in replacements and key not in thinned}
            pieces, follows = _pieces(group, learned, thinned), None
            for piece, until_s in zip(pieces, _ends_s([piece[0] for piece in pieces], end_s)):
                own = [keyframe.id for shot in piece for keyframe in shot]
                replaces = [(new, old) for old, new in replacements.items() if own[0] <= new <= own[-1]]
                world = sources[source_id].world_name
                segments.append(
                    Segment(piece, until_s, sorted(learned.intersection(own)), replaces, world, is_apart, follows)
                )
                follows = own[-1]
    return segments


def _pieces(shots: list[list[Keyframe]], learned: set[int], thinned: Container[int]) -> list[list[list[Keyframe]]]:
    """The walk, cut where it turns from new ground to long known ground and back. A patrol's map stays one lap."""
    keyframes = [keyframe for shot in shots for keyframe in shot]
    is_mapped = maximum_filter1d(np.array([one.id in learned for one in keyframes]), 2 * MARGIN + 1, mode="constant")
    runs = groupby(zip(keyframes, is_mapped.tolist()), lambda pair: pair[1] and pair[0].id not in thinned)
    return [[list(shot) for _, shot in groupby((one for one, _ in run), lambda one: one.shot_id)] for _, run in runs]


def _ends_s(runs: list[list[Keyframe]], last_s: float) -> list[float]:
    return [run[0].time_s for run in runs[1:]] + [last_s]


def _is_fragment(shot: list[Keyframe], end_s: float) -> bool:
    """A few photos that overlap, or a flash in a video. A short clip between two cuts is a visit of its own."""
    is_sparse = any(keyframe.gap_s >= SPARSE_GAP_S for keyframe in shot)
    return len(shot) < SHORT_SHOT if is_sparse else end_s - shot[0].time_s < FLASH_S


def _learned(
    shots: list[list[Keyframe]], end_s: float, keyframes: Mapping[int, Keyframe], matched: Container[int]
) -> list[int]:
    own = (keyframe for shot in shots for keyframe in shot)
    runs = [list(run) for _, run in groupby(own, lambda keyframe: keyframe.retraces is None)]
    learned = []
    for index, (run, until_s) in enumerate(zip(runs, _ends_s(runs, end_s))):
        if run[0].retraces or (len(runs) > 1 and until_s - run[0].time_s <= LAPSE_S):
            continue
        # A blank wall can't be recognised, but one that takes as long to pass as it did before is the same wall.
        is_blank = sum(keyframe.id in matched for keyframe in run) < len(run) / 2
        if not (
            is_blank and 0 < index < len(runs) - 1 and _in_step(runs[index - 1][-1], runs[index + 1][0], keyframes)
        ):
            learned += [keyframe.id for keyframe in run]
    return learned


def _in_step(before: Keyframe, after: Keyframe, keyframes: Mapping[int, Keyframe]) -> bool:
    first, second = keyframes[before.retraces or 0], keyframes[after.retraces or 0]
    lag_s = (after.time_s - before.time_s) - (second.time_s - first.time_s)
    return first.shot_id == second.shot_id and abs(lag_s) < 1
