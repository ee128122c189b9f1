"""Turns a source's frames into upright, flat, masked keyframes, by what the user said and by what the pictures show."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import takewhile

import cv2
import numpy as np

from ..data.frames import Frame, Source
from ..data.framing import Framing
from ..data.images import resized, to_jpeg
from ..data.lenses import Distortion, Lens
from ..data.masks import filled, is_clear, mask_of, pixels_of
from .barrel import LensFinder, straight_px, straightness
from .fixtures import FixtureFinder
from .keyframes import KeyframeSelector, View
from .layouts import Layout
from .tracks import RIM_PX

log = logging.getLogger(__name__)

# A given distortion that moves no pixel further is not worth the blur of resampling.
SLIGHT_PX = 2.0

Revision = Callable[[Iterable[View]], Iterable[Framing]]
"""Given the stored keyframes, the last first, it yields a better framing for as many of them as need one."""


class Framer:
    """Points are tracked on the cropped and masked plate. Only keyframes are flattened and turned.

    A guess takes some keyframes to make, and so comes with `revisions` for those before it.
    """

    def __init__(self, source: Source, selector: KeyframeSelector) -> None:
        self.framing: Framing | None = None
        """None for as long as frames are taken as they come, which then costs nothing."""
        self.revisions: list[Revision] = []
        self.selector = selector
        self._name, self._mounting, self._distortion = source.name, source.mounting, source.distortion
        self._is_told = source.mounting.digest is not None
        self._shape: object = None
        self._noted = set[str]()
        self._forget_guesses()

    def push(self, frame: Frame) -> View | None:
        """Returns the frame as a view if it is to be a keyframe."""
        if (view := self._track(frame)) is None:
            return None
        if self._mounting.crop is None and self._guess_layout(frame, view):
            # The selector may be shared with others, who see the whole frame.
            self.selector = KeyframeSelector()
            view = self._track(frame)
            assert view is not None
        tracked_mask = self.framing.mask if self.framing else ()
        plate = self._plate(frame)[0] if self.framing else view.rgb
        if self._mounting.masks is None:
            self._guess_mask(frame, view, plate)
        self._find_lens(frame, view, plate)
        if self.framing is None or (framing := replace(self.framing, tracked_mask=tracked_mask)).is_plain:
            return view
        measurements = framing.as_plate.measurements(view.measurements, Framing.of(framing.frame))
        return reframed(replace(view, measurements=measurements, framing=framing.as_plate), framing, plate)

    def go_over(self, frame: Frame, stored: Framing | None) -> View | None:
        """Track a frame as it was tracked before. `stored` is the framing of the keyframe that it leads to."""
        self.framing = replace(stored, mask=stored.tracked_mask, tracked_mask=()) if stored else self.framing
        if (view := self._track(frame)) is None:
            return None
        if stored and stored.is_cropped:
            self._layout = Layout.of(frame.working()[0], self._layout, is_new_shot=False)
        self._shape, plate = view.size, self._plate(frame)[0] if self.framing else view.rgb
        self._fixtures.mask(view, plate, ())
        self._lenses.lens(
            plate, pixels_of(stored.mask if stored else (), view.size), stored and stored.lens, not view.follows
        )
        self.framing = replace(stored, tracked_mask=()) if stored else self.framing
        return view

    def restart(self, selector: KeyframeSelector) -> None:
        """Track afresh. The guesses stand."""
        self.selector, self.revisions = selector, []

    def turn(self, frame: Frame, degrees: int) -> Framing:
        """From now on, turn keyframes clockwise by this much more."""
        framing = self._framing_of(frame)
        self.framing = replace(framing, rotate=(framing.rotate + degrees) % 360)
        if rotate := self.framing.rotate:
            self._note(f"the picture is {'upside down' if rotate == 180 else 'on its side'}, so it is turned by "
                       f"{rotate} degrees clockwise; --rotate 0 leaves it")  # fmt: skip
        return self.framing

    def _track(self, frame: Frame) -> View | None:
        if self.framing is None and self._is_told:
            self._start(frame)
        if self.framing is None:
            return self.selector.push(frame)
        return self.selector.push(replace(frame, read_small=lambda: self._masked_plate(frame)))

    def _masked_plate(self, frame: Frame) -> tuple[np.ndarray, float]:
        plate, scale = self._plate(frame)
        assert self.framing is not None
        return filled(plate, pixels_of(mask, self.framing.plate)) if (mask := self.framing.mask) else plate, scale

    def _plate(self, frame: Frame) -> tuple[np.ndarray, float]:
        assert self.framing is not None
        if not self.framing.is_cropped:
            plate, scale = frame.working()
            if plate.shape[1::-1] == self.framing.plate and abs(scale * len(plate) - self.framing.frame[1]) <= scale:
                return plate, scale
        if frame.rgb.shape[1::-1] != self.framing.frame:
            self._start(frame)
        x0, y0, x1, y1 = self.framing.crop
        return resized(frame.rgb[y0:y1, x0:x1], *self.framing.plate), (x1 - x0) / self.framing.plate[0]

    def _start(self, frame: Frame) -> None:
        """Frames of another size are another camera's."""
        self.framing = self._mounting.framing((frame.rgb.shape[1], frame.rgb.shape[0]))
        self._forget_guesses()

    def _forget_guesses(self, layout: Layout | None = None) -> None:
        self._layout, self._fixtures, self._lenses = layout or Layout(), FixtureFinder(), LensFinder()

    def _framing_of(self, frame: Frame) -> Framing:
        return self.framing or Framing.of((frame.rgb.shape[1], frame.rgb.shape[0]))

    def _guess_layout(self, frame: Frame, view: View) -> bool:
        """Whether it has changed."""
        if view.size != self._shape:
            self._shape, self._fixtures, self._lenses = view.size, FixtureFinder(), LensFinder()
        layout = Layout.of(frame.working()[0] if self.framing else view.rgb, self._layout, not view.follows)
        if layout == self._layout:
            return False
        old = self._framing_of(frame)
        new = self.framing = self._mounting.masking(replace(layout.framing(old.frame), rotate=old.rotate))
        self._forget_guesses(layout)
        self._shape = new.plate
        if layout.eyes != (1, 1):
            self._note(f"each frame holds two eyes, so only the {'left' if layout.eyes[0] == 2 else 'upper'} one is "
                       "watched; --crop none keeps both")  # fmt: skip
        if any(layout.bars):
            self._note("the picture has black bars, which are cut off; --crop none keeps them")
        if new.is_cropped and not old.is_cropped:
            self._revise(old, lambda _, plate: layout.fits(plate), lambda _: new)
        return True

    def _guess_mask(self, frame: Frame, view: View, plate: np.ndarray) -> None:
        last = self.framing.mask if self.framing else ()
        if (mask := self._fixtures.mask(view, plate, last)) == last:
            return
        new = self.framing = replace(self._framing_of(frame), mask=mask)
        if not (pixels_of(mask, new.plate) > pixels_of(last, new.plate)).any():
            return
        self._note("something is fixed to the camera, and is left out of the picture; --mask none keeps it")

        def masked(old: Framing) -> Framing:
            return replace(old, mask=mask_of(pixels_of(old.mask, new.plate) | pixels_of(mask, new.plate)))

        self._revise(new, lambda _, plate: self._fixtures.was_in(plate), masked)

    def _find_lens(self, frame: Frame, view: View, plate: np.ndarray) -> None:
        if self._distortion and view.measurements.intrinsics is not None:
            self._take_lens(frame, view, self._distortion)
            return
        if self._distortion:
            self._note("the lens's distortion can't be undone without its intrinsics")
            return
        last, mask = (self.framing.lens, self.framing.mask) if self.framing else (None, ())
        if (lens := self._lenses.lens(plate, pixels_of(mask, view.size), last, not view.follows)) == last:
            return
        new = self.framing = replace(self._framing_of(frame), lens=lens)
        if lens is None:
            return
        self._note("straight edges are bent as by a fisheye lens, so the picture is flattened")

        def is_bent(old: Framing, plate: np.ndarray) -> bool:
            lengths_px = straightness(plate)
            return old.lens is None and straight_px(lengths_px, None) < 1.2 * straight_px(lengths_px, lens) + 300

        self._revise(new, is_bent, lambda old: replace(old, lens=lens))

    def _take_lens(self, frame: Frame, view: View, distortion: Distortion) -> None:
        framing = self._framing_of(frame)
        if framing.lens is None:
            intrinsics = framing.as_plate.measurements(view.measurements, Framing.of(framing.frame)).intrinsics
            assert intrinsics is not None
            lens = Lens(distortion, tuple(intrinsics.tolist()), framing.plate)
            self.framing = replace(framing, lens=lens) if lens.bend_px > SLIGHT_PX else self.framing

    def _revise(
        self, like: Framing, needs: Callable[[Framing, np.ndarray], bool], better: Callable[[Framing], Framing]
    ) -> None:
        """Of the keyframes whose plate is like this one's, back to the first whose framing and plate don't need it."""

        def revision(views: Iterable[View]) -> Iterable[Framing]:
            for view, old in takewhile(lambda pair: pair[1], ((view, framing_like(view, like)) for view in views)):
                assert old is not None
                if not needs(old, old.as_plate.warped(view.rgb, old, cv2.INTER_LINEAR)):
                    return
                yield better(old)

        self.revisions.append(revision)

    def _note(self, words: str) -> None:
        if words not in self._noted:
            self._noted.add(words)
            log.warning("%s: %s.", self._name, words)


def framing_like(view: View, like: Framing) -> Framing | None:
    """The view's framing, if it was cut from frames of the same size in the same way."""
    own = view.framing or Framing.of(like.frame)
    is_same_frame = view.size == own.size and (view.framing or abs(view.source_scale * own.size[0] - own.frame[0]) < 2)
    return own if is_same_frame and own.as_plate == like.as_plate else None


def reframed(view: View, new: Framing, rgb: np.ndarray | None = None) -> View:
    """The view in another framing of its frame. `rgb` is its picture, if that can be had without a JPEG's loss."""
    old = view.framing or Framing.of(new.frame)
    points = (new.points(view.points + 0.5, old) - 0.5).astype(np.float32)
    kept = is_clear(new.masked, points, RIM_PX // 2)
    return replace(
        view,
        jpeg=to_jpeg(new.picture(view.rgb if rgb is None else rgb, old)),
        source_scale=(new.crop[2] - new.crop[0]) / new.plate[0],
        points=points[kept],
        track_ids=view.track_ids[kept],
        measurements=new.measurements(view.measurements, old),
        framing=None if new.is_plain else new,
    )
