"""What editors, mounts and lenses do to frames, given as (rgb, time_s) at 640x480."""

import cv2
import numpy as np

FISHEYE_FOCAL_PX = 305.6


def joined(first, second, edit, length_s=1.0):
    """`edit` makes a frame from one of each and its progress. The first shot ends with it."""
    step_s = first[1][1] - first[0][1]
    count = round(length_s / step_s)
    pairs = enumerate(zip(first[len(first) - count :], second))
    between = [edit(old, new, (at + 1) / (count + 1)) for at, ((old, _), (new, _)) in pairs]
    images = [rgb for rgb, _ in first[: len(first) - count]] + between + [rgb for rgb, _ in second[count:]]
    return [(rgb, at * step_s) for at, rgb in enumerate(images)]


def dissolve(old, new, progress):
    return cv2.addWeighted(old, 1 - progress, new, progress, 0)


def fade_through(level):
    def fade(old, new, progress):
        shown = abs(2 * progress - 1)
        return cv2.convertScaleAbs(old if progress < 0.5 else new, alpha=shown, beta=level * (1 - shown))

    return fade


def with_deck(rgb):
    """A robot's own body, in the bottom fifth."""
    rgb = cv2.fillPoly(rgb.copy(), [np.array([[40, 480], [130, 384], [510, 384], [600, 480]])], (60, 60, 64))
    for x in range(150, 500, 42):
        cv2.circle(rgb, (x, 400), 5, (190, 190, 195), -1)
    return cv2.putText(rgb, "UNIT 07", (240, 455), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (240, 200, 30), 3)


def with_captions(rgb):
    """A logo, and two lines of text on a bar."""
    rgb = cv2.rectangle(
        cv2.rectangle(rgb.copy(), (0, 400), (640, 480), (0, 0, 128), -1), (490, 20), (620, 70), (255,) * 3, -1
    )
    for words, corner in (
        ("HOMES", (497, 57)),
        ("Two bedrooms, 74 m2, with a garden", (20, 430)),
        ("Viewings daily from nine until six", (20, 465)),
    ):
        cv2.putText(rgb, words, corner, cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 90, 90), 2)
    return rgb


def two_eyes(rgb, stack=np.hstack):
    return stack([rgb[:, :-16], rgb[:, 16:]])


def fisheye(frames, focal_px=FISHEYE_FOCAL_PX):
    """An equidistant lens, in a black circle, that sees the whole width of the frames."""
    pixels = np.dstack(np.meshgrid(np.arange(640) - 319.5, np.arange(480) - 239.5))
    radii = np.linalg.norm(pixels, axis=2, keepdims=True)
    flat = pixels / radii * np.tan(radii / focal_px) * 320 / np.tan(320 / focal_px) + [319.5, 239.5]
    xs, ys = cv2.split(np.where(radii < 320, flat, -9).astype(np.float32))
    return [(cv2.remap(rgb, xs, ys, cv2.INTER_LINEAR), time_s) for rgb, time_s in frames]


def zoomed(frames, times_s, zooms):
    def scaled(rgb, zoom):
        return cv2.warpAffine(rgb, cv2.getRotationMatrix2D((319.5, 239.5), 0, zoom), (640, 480))

    return [(scaled(rgb, np.interp(time_s, times_s, zooms)), time_s) for rgb, time_s in frames]


def each(change, frames):
    return [(np.ascontiguousarray(change(rgb)), time_s) for rgb, time_s in frames]
