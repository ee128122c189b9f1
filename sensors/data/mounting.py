"""What the user says of a source's camera: which way up it is, and which part of its frames counts."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..cache import digest
from ..errors import HippocamError
from .framing import Framing, Size
from .images import check_size
from .masks import Box, mask_of

NONE = "none"


@dataclass(frozen=True)
class Mounting:
    """What is None is guessed from the pictures. Pixels are those of the frames as they come, before any turn."""

    rotate: int | None = None
    """Degrees clockwise that bring a frame upright."""
    crop: Box | tuple[()] | None = None
    masks: tuple[Box | np.ndarray, ...] | None = field(default=None, compare=False)

    @classmethod
    def checked(cls, rotate: Any = None, crop: Any = None, mask: Any = None) -> "Mounting":
        """`crop` is a box or "none". `mask` is a box, a picture, a picture's file, a list of those, or "none"."""
        if rotate is not None and rotate not in (0, 90, 180, 270, -90, -180, -270):
            raise HippocamError(f"rotate must be 0, 90, 180 or 270 degrees clockwise, not {rotate!r}")
        is_list = isinstance(mask, list | tuple) and not any(isinstance(one, int | float | np.number) for one in mask)
        masks = [one for one in (mask if is_list else [mask]) if not _is_none(one)]
        return cls(
            None if rotate is None else int(rotate) % 360,
            None if crop is None else () if _is_none(crop) else _box(crop, "a crop"),
            None if mask is None else tuple(map(_mask, masks)),
        )

    @property
    def digest(self) -> str | None:
        """None if nothing is said."""
        is_empty = self.rotate is None and self.crop is None and self.masks is None
        return None if is_empty else digest(self.rotate, self.crop, self.masks is None, *(self.masks or ()))

    def framing(self, frame: Size) -> Framing:
        """For frames of this width and height, or an error if it doesn't fit them."""
        if self.crop:
            x0, y0, x1, y1 = _inside(self.crop, frame, "crop")
            try:
                check_size(x1 - x0, y1 - y0)
            except HippocamError as error:
                raise HippocamError(f"the crop {list(self.crop)} won't do: {error}") from None
        return self.masking(replace(Framing.of(frame, self.crop or None), rotate=self.rotate or 0))

    def masking(self, framing: Framing) -> Framing:
        """The framing with the user's masks on its plate."""
        if not self.masks:
            return framing
        (width, height), (x0, y0, x1, y1) = framing.frame, framing.crop
        pixels = np.zeros((height, width), np.uint8)
        for one in self.masks:
            if not isinstance(one, np.ndarray):
                left, top, right, bottom = _inside(one, framing.frame, "mask")
                pixels[top:bottom, left:right] = 255
            elif abs(one.shape[1] / one.shape[0] * height / width - 1) > 0.02:
                raise HippocamError(f"a mask of {one.shape[1]}x{one.shape[0]} can't cover frames of {width}x{height}")
            else:
                pixels[cv2.resize(one.astype(np.uint8), framing.frame, interpolation=cv2.INTER_NEAREST) > 0] = 255
        mask = mask_of(cv2.resize(pixels[y0:y1, x0:x1], framing.plate, interpolation=cv2.INTER_AREA))
        if mask == ((0, 0, *framing.plate),):
            raise HippocamError("the mask leaves nothing to watch; it must be white only where something is left out")
        return replace(framing, mask=mask)


def _is_none(given: Any) -> bool:
    return isinstance(given, str) and given.casefold() == NONE


def _box(given: Any, what: str) -> Box:
    try:
        x0, y0, x1, y1 = (round(float(one)) for one in (given.split(",") if isinstance(given, str) else given))
    except (TypeError, ValueError, OverflowError):
        raise HippocamError(f"{what} is four numbers of pixels, x0,y0,x1,y1, not {given!r}") from None
    if not (0 <= x0 < x1 and 0 <= y0 < y1):
        raise HippocamError(f"{what} goes from its top left corner x0,y0 to its bottom right x1,y1; {given!r} doesn't")
    return x0, y0, x1, y1


def _inside(box: Box, frame: Size, what: str) -> Box:
    if box[2] > frame[0] or box[3] > frame[1]:
        raise HippocamError(f"the {what} {list(box)} reaches outside the frames, which are {frame[0]}x{frame[1]}")
    return box


def _mask(given: Any) -> Box | np.ndarray:
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.size:
        return given != 0
    if not isinstance(given, str | Path) or re.fullmatch(r"[-\d.,\s]*", str(given)):
        return _box(given, "a mask")
    try:
        with Image.open(Path(given).expanduser()) as image:
            grey, opacity = np.array(image.convert("LA")).transpose(2, 0, 1) > 127
    except (OSError, Image.DecompressionBombError) as error:
        raise HippocamError(f"a mask is x0,y0,x1,y1 or a picture, and {given} can't be read: {error}") from None
    return grey if opacity.all() else opacity
