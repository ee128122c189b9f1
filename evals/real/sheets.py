"""Contact sheets of a clip's tracklets, from which each is named and told apart from the others."""

import json
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...agent.agent import Agent
from ...memory.objects.observations import Observations
from ...memory.objects.tracklets import Matches
from ...memory.storage.database import is_memory
from ...sensors.data.images import crop
from ...sensors.errors import HippocamError

SIDE_PX, COLUMNS, ROWS = 170, 2, 9
# All the best-seen tracklets are shown, and this share of the others. The choice knows nothing of the truth.
WELL_SEEN, TILES, WEAK_SHARE = 0.42, (30, 330), 0.08
FRAMES_A_SHEET, FRAME_PX = 12, 480


def write_sheets(memory: Path, out: Path) -> None:
    """A folder for each site, which also has `tiles.json`: the time and box of each detection of each tile."""
    if not is_memory(memory):
        raise HippocamError(f"{memory} is not a memory")
    with Agent(memory) as agent, agent.snapshot() as inventory:
        for number, site in enumerate(map(Matches.of, inventory.components.scene_builder.observations()), 1):
            _write_site(site.observations, site.tracklets(site.chances(inventory.components.fitted)), out / str(number))


def _write_site(observations: Observations, tracklets: list[np.ndarray], folder: Path) -> None:
    ranked = sorted(tracklets, key=lambda rows: -(observations.scores[rows] ** 2).sum())
    most = np.clip(sum((observations.scores[rows] ** 2).sum() > WELL_SEEN for rows in ranked), *TILES)
    is_drawn = np.random.default_rng(0).random(len(ranked)) < WEAK_SHARE
    chosen = [rows for rank, rows in enumerate(ranked) if rank < most or is_drawn[rank]]
    chosen.sort(key=lambda rows: (observations.profiles[rows].mean(0).argmax(), rows[0]))
    folder.mkdir(parents=True, exist_ok=True)
    _save([_tile(observations, rows, number) for number, rows in enumerate(chosen)], COLUMNS, ROWS, folder / "tiles")
    frames = np.unique(np.linspace(0, len(observations.footage.keyframes) - 1, 3 * FRAMES_A_SHEET).astype(int))
    pictures = [_fitted(_frame(observations, frame), FRAME_PX, f"f{frame}") for frame in frames.tolist()]
    columns = 3 if pictures[0].width > pictures[0].height else 4
    _save(pictures, columns, FRAMES_A_SHEET // columns, folder / "frames")
    keyframes, detections = observations.footage.keyframes, observations.detections
    tiles = [
        [
            [round(keyframes[observations.frames[row]].time_s, 2), *map(round, detections[row].box.tolist())]
            for row in rows
        ]
        for rows in chosen
    ]
    (folder / "tiles.json").write_text(json.dumps(tiles), encoding="utf-8")


def _tile(observations: Observations, rows: np.ndarray, number: int) -> Image.Image:
    """Its best view in the whole frame, and crops of its first, best and last."""
    best = rows[observations.weights[rows].argmax()]
    tile = Image.new("RGB", (4 * SIDE_PX + 70, SIDE_PX + 4), "white")
    tile.paste(
        _fitted(
            _frame(observations, observations.frames[best], observations.detections[best].box, 6),
            SIDE_PX + 56,
            "",
            height=SIDE_PX,
        )
    )
    for column, row in enumerate(dict.fromkeys([rows[0], best, rows[-1]])):
        frame, box = observations.frames[row], observations.detections[row].box
        wide = box + np.array([-16, -16, 16, 16])
        picture = _fitted(crop(_frame(observations, frame, box, 1), wide, 0.15), SIDE_PX, f"f{frame}")
        tile.paste(picture, (SIDE_PX + 58 + column * SIDE_PX, 0))
    _write(tile, str(number), 26, "yellow")
    return tile


def _frame(observations: Observations, frame: Any, box: np.ndarray | None = None, width: int = 0) -> np.ndarray:
    picture = Image.fromarray(observations.footage.store.image(observations.footage.keyframes[frame].id))
    if box is not None:
        ImageDraw.Draw(picture).rectangle((box + np.array([-1, -1, 1, 1])).tolist(), outline="#00ff00", width=width + 1)
    return np.array(picture)


def _fitted(rgb: np.ndarray, side: int, caption: str, height: int | None = None) -> Image.Image:
    scale = min(side / rgb.shape[1], (height or side) / rgb.shape[0])
    picture = Image.fromarray(rgb).resize((round(rgb.shape[1] * scale), round(rgb.shape[0] * scale)))
    _write(picture, caption, 13, "white")
    return picture


def _write(picture: Image.Image, text: str, size: int, colour: str) -> None:
    ImageDraw.Draw(picture).text(
        (2, 0), text, colour, ImageFont.load_default(size), stroke_width=2, stroke_fill="black"
    )


def _save(pictures: Sequence[Image.Image], columns: int, rows: int, stem: Path) -> None:
    width, height = pictures[0].size
    for page, start in zip(count(1), range(0, len(pictures), columns * rows)):
        own = pictures[start : start + columns * rows]
        sheet = Image.new("RGB", (columns * width, -(-len(own) // columns) * height), "white")
        for at, picture in enumerate(own):
            sheet.paste(picture, (at % columns * width, at // columns * height))
        sheet.save(f"{stem}-{page:02}.png", compress_level=1)
