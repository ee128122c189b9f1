"""Made-up textures for walls, floors and pictures."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage


def grain(rng: np.random.Generator, blur: tuple[float, float]) -> np.ndarray:
    noise = ndimage.gaussian_filter(rng.normal(size=(512, 512)), blur, mode="wrap")
    return (noise / noise.std())[..., None]


def surface(kind: str, rng: np.random.Generator) -> Image.Image:
    """A tileable wall, floor or picture texture."""
    if kind == "picture":
        image = Image.new("RGB", (512, 512), tuple(rng.integers(150, 250, 3)))
        pen, palette = ImageDraw.Draw(image), rng.integers(0, 256, (5, 3))
        for _ in range(rng.integers(8, 50)):
            at, size = rng.uniform(0, 512, 2), rng.uniform(10, 110, 2)
            shape = [pen.ellipse, pen.rectangle, pen.line][rng.integers(3)]
            shape([*(at - size), *(at + size)], fill=tuple(palette[rng.integers(5)]))
        pen.rectangle([0, 0, 511, 511], outline=(int(rng.choice([25, 235])),) * 3, width=22)
        return image
    if kind == "wall":
        pixels = (rng.uniform(195, 235) + rng.normal(0, 13, 3)) * (
            1 + 0.008 * grain(rng, (2, 2)) + 0.006 * grain(rng, (30, 30))
        )
    elif kind == "floor" and rng.random() < 0.6:
        boards = np.vstack(
            [np.roll(rng.normal(0, 0.07, 2).repeat(256), rng.integers(512))[None].repeat(32, 0) for _ in range(16)]
        )
        pixels = (
            np.array([175, 135, 95]) * rng.uniform(0.6, 1.2) * (1 + boards[..., None] + 0.05 * grain(rng, (0.7, 14)))
        )
        pixels[::32] *= 0.7
    else:
        pixels = (rng.uniform(90, 210) + rng.normal(0, 10, 3)) * (
            1 + 0.03 * grain(rng, (1, 1)) + 0.025 * grain(rng, (12, 12))
        )
        if rng.random() < 0.6:
            pixels[::102] *= 0.65
            pixels[:, ::102] *= 0.65
    return Image.fromarray(pixels.clip(0, 255).astype("u1"))
