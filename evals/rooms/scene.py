"""Draws a home with OpenGL: colour, depth and the piece under each pixel."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from .layout import DOOR, Home, Piece, spin
from .surfaces import surface

HEIGHT, VOXEL, SIZE = 2.6, 0.06, (640, 480)


@dataclass(frozen=True)
class Light:
    at: np.ndarray
    """Where each room's lamp hangs, as shares of its width and depth."""
    tint: np.ndarray


class Scene:
    def __init__(self, gl: moderngl.Context, home: Home, decor_seed: int, layout_seed: int) -> None:
        self.gl, self.home, self.draws = gl, home, []
        shaders = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("room.vert", "room.frag"))
        self.program: Any = gl.program(vertex_shader=next(shaders), fragment_shader=next(shaders))
        self.smooth, self.plain = gl.simple_framebuffer(SIZE, samples=4), gl.simple_framebuffer(SIZE)
        self.labels = gl.simple_framebuffer(SIZE, dtype="f4")
        decor, rng = np.random.default_rng(decor_seed), np.random.default_rng(layout_seed)
        for room in range(len(home.rooms)):
            self.add_room(room, decor, rng)
        for number, piece in enumerate(home.pieces, 1):
            self.add_piece(piece, number)
        self.bake_shade(rng)

    def add(
        self,
        vertices: np.ndarray,
        faces: ArrayLike,
        colour: np.ndarray,
        image: Image.Image | None,
        room: int,
        number: int = 0,
    ) -> None:
        """Each vertex is a position, a normal and a texture coordinate."""
        image = (image or Image.new("RGB", (1, 1), "white")).convert("RGBA")
        texture = self.gl.texture(image.size, 4, image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes())
        texture.build_mipmaps()
        texture.anisotropy = 8
        data = self.gl.buffer(vertices.astype("f4"))
        shape = self.gl.vertex_array(
            self.program, [(data, "3f 3f 2f", "xyz", "normal", "uv")], self.gl.buffer(np.ascontiguousarray(faces, "u4"))
        )
        self.draws.append((shape, texture, tuple(colour), room, number))

    def add_piece(self, piece: Piece, number: int) -> None:
        turn = spin(piece.yaw).T
        for part in piece.model.parts:
            vertices = np.hstack([part.xyz @ turn + piece.xyz, part.normals @ turn, part.uv])
            self.add(vertices, part.faces, part.colour, part.texture, piece.room, number)

    def add_room(self, room: int, decor: np.random.Generator, rng: np.random.Generator) -> None:
        def quad(origin: Any, u: Any, v: Any, image: Image.Image | None, tile: float | None = None) -> None:
            corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
            uv = corners * [np.linalg.norm(u) / tile, np.linalg.norm(v) / tile] if tile else corners
            vertices = np.hstack([origin + corners @ np.array([u, v]), np.tile(np.cross(u, v), (4, 1)), uv])
            self.add(vertices, [[0, 1, 2], [0, 2, 3]], np.ones(3), image, room)

        x0, y0, x1, y1 = self.home.rooms[room]
        wall, up = surface("wall", decor), np.array([0, 0, 1.0])
        quad([x0, y0, 0], [x1 - x0, 0, 0], [0, y1 - y0, 0], surface("floor", decor), 2.0)
        quad([x0, y0, HEIGHT], [0, y1 - y0, 0], [x1 - x0, 0, 0], None)
        corners = np.array([[x0, y1, 0], [x1, y1, 0], [x1, y0, 0], [x0, y0, 0]])
        for start, end in zip(corners, np.roll(corners, -1, 0)):
            length = np.linalg.norm(end - start)
            along = (end - start) / length
            inward = np.cross(along, up)
            offsets = [np.r_[door, 0] - start for door in self.home.doors]
            gaps = [o @ along for o in offsets if abs(o @ inward) < 0.01 and 0 < o @ along < length]
            start = start + 0.004 * inward
            quad(start + 2.1 * up, length * along, (HEIGHT - 2.1) * up, wall, 2.0)
            for a, b in [(0, gaps[0] - DOOR / 2), (gaps[0] + DOOR / 2, length)] if gaps else [(0, length)]:
                quad(start + a * along, (b - a) * along, 2.1 * up, wall, 2.0)
                quad(start + a * along + 0.01 * inward, (b - a) * along, 0.1 * up, None)
                for at in np.arange(a + 0.3, b - 1.1, 1.5):
                    corner = start + at * along + 0.02 * inward + rng.uniform(1.05, 1.35) * up
                    clear = all(
                        np.linalg.norm(p.center - corner - 0.4 * along) > 1.1
                        for p in self.home.pieces
                        if p.category == "tv"
                    )
                    if rng.random() < 0.45 and clear:
                        quad(
                            corner,
                            rng.uniform(0.45, 0.95) * along,
                            rng.uniform(0.45, 0.8) * up,
                            surface("picture", rng),
                        )

    def bake_shade(self, rng: np.random.Generator) -> None:
        """Soft contact shadows and overhead shadows, from a voxel grid of the furniture."""
        extent = np.r_[self.home.rooms[-1][2:], HEIGHT]
        solid = np.zeros((extent / VOXEL).astype(int), "f4")
        for piece in self.home.pieces:
            for part in piece.model.parts:
                corners = part.xyz.astype("f4")[part.faces]
                area = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
                corners = corners.repeat(rng.poisson(area * 900), 0)
                points = np.einsum("nk,nkd->nd", rng.dirichlet([1, 1, 1], len(corners)), corners)
                cells = ((points @ spin(piece.yaw).T + piece.xyz) / VOXEL).astype(int)
                np.add.at(solid, tuple(cells.clip(0, np.array(solid.shape) - 1).T), 0.15)
        solid, sky = solid.clip(0, 1), np.ones_like(solid)
        for z in range(solid.shape[2] - 2, -1, -1):
            sky[..., z] = ndimage.gaussian_filter(sky[..., z + 1] * (1 - 0.85 * solid[..., z + 1]), 0.7)
        near = ndimage.gaussian_filter(solid, 2.5, mode="constant", cval=0.35)
        shade = np.stack([(1 - 1.3 * near).clip(0.25, 1) * (0.55 + 0.45 * sky), sky], -1)
        volume = self.gl.texture3d(solid.shape, 2, (shade.transpose(2, 1, 0, 3) * 255).astype("u1").tobytes())
        volume.repeat_x = volume.repeat_y = volume.repeat_z = False
        volume.use(1)
        self.program["shade"], self.program["extent"] = 1, tuple(extent)

    def draw(self, target: moderngl.Framebuffer, pose: np.ndarray, focal: float, light: Light) -> None:
        project = np.array(
            [[2 * focal / SIZE[0], 0, 0, 0], [0, 2 * focal / SIZE[1], 0, 0], [0, 0, 1.004, -0.2], [0, 0, 1, 0]]
        )
        target.use()
        target.clear()
        self.gl.enable(moderngl.DEPTH_TEST)
        program = self.program
        program["camera"].write((project @ np.linalg.inv(pose)).T.astype("f4").tobytes())
        program["eye"], program["tint"], program["labels"] = (
            tuple(pose[:3, 3]),
            tuple(light.tint),
            target is self.labels,
        )
        lamps = [(*(box[:2] + (box[2:] - box[:2]) * light.at), HEIGHT - 0.3) for box in self.home.rooms]
        for shape, texture, colour, room, number in self.draws:
            program["color"], program["id"], program["lamp"] = colour, number, lamps[room]
            texture.use(0)
            shape.render()

    def colour(self, pose: np.ndarray, focal: float, light: Light) -> np.ndarray:
        self.draw(self.smooth, pose, focal, light)
        self.gl.copy_framebuffer(self.plain, self.smooth)
        return np.frombuffer(self.plain.read(), "u1").reshape(SIZE[1], SIZE[0], 3)

    def pieces_and_depth(self, pose: np.ndarray, focal: float, light: Light) -> tuple[np.ndarray, np.ndarray]:
        self.draw(self.labels, pose, focal, light)
        data = np.frombuffer(self.labels.read(components=2, dtype="f4"), "f4").reshape(SIZE[1], SIZE[0], 2)
        return data[..., 0].round().astype(int), data[..., 1]
