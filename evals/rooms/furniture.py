"""The furniture models named in roles.json, read from the Sweet Home 3D libraries."""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image

from ...sensors.errors import HippocamError

DEBIAN_FOLDER = Path("/usr/share/sweethome3d/furniture")
Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True)
class Part:
    xyz: np.ndarray
    normals: np.ndarray
    uv: np.ndarray
    faces: np.ndarray
    colour: np.ndarray
    texture: Image.Image | None


@dataclass(frozen=True)
class Model:
    """In metres with z up, facing -y and standing on the origin."""

    id: str
    creator: str | None
    size: np.ndarray
    path: str
    turn: np.ndarray

    @cached_property
    def parts(self) -> list[Part]:
        meshes: list[Any] = trimesh.load_scene(self.path, process=False).dump()
        meshes = [mesh for mesh in meshes if len(mesh.faces)]
        points = np.vstack([mesh.vertices for mesh in meshes]) @ self.turn.T
        return [self._part(mesh, points.min(0), points.max(0)) for mesh in meshes]

    def _part(self, mesh: Any, low: np.ndarray, high: np.ndarray) -> Part:
        """The precisions and the lossy texture are part of what the published takes look like."""
        material = getattr(mesh.visual, "material", None)
        image, uv = getattr(material, "image", None), getattr(mesh.visual, "uv", None)
        xyz = (((mesh.vertices @ self.turn.T - low) / (high - low) - [0.5, 0.5, 0]) * self.size).astype("f2")
        normals, faces = np.array(mesh.vertex_normals @ self.turn.T * 127, "i1"), np.array(mesh.faces, "u4")
        if image is None or uv is None or min(image.size) <= 4:
            colour = np.asarray(getattr(material, "diffuse", [180] * 3)[:3]) / 255
            return Part(xyz, normals, np.zeros((len(xyz), 2)), faces, colour, None)
        image, packed = image.convert("RGBA"), io.BytesIO()
        image.thumbnail((384, 384))
        image.save(packed, "WEBP", quality=85)
        return Part(xyz, normals, np.array(uv.clip(-999, 999), "f2"), faces, np.ones(3), Image.open(packed))


Furniture = dict[str, list[Model]]


def unpack_furniture(libraries: Path, scratch: Path) -> Furniture:
    """The models of each role. They are read from `scratch` when they are first drawn."""
    catalogue: dict[str, Model] = {}
    for archive in libraries.glob("*.sh3f"):
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(scratch / archive.stem)
        catalogue |= _catalogue(scratch / archive.stem)
    roles = json.loads(Path(__file__).with_name("roles.json").read_text(encoding="utf-8"))
    if missing := [name for names in roles.values() for name in names if name not in catalogue]:
        raise HippocamError(f"{libraries} lacks the model {missing[0]}; install Debian's sweethome3d-furniture")
    return {role: [catalogue[name] for name in names] for role, names in roles.items()}


def _catalogue(library: Path) -> dict[str, Model]:
    entries: dict[str, dict[str, str]] = {}
    text = (library / "PluginFurnitureCatalog.properties").read_text("latin1")
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", text, re.MULTILINE):
        entries.setdefault(number, {})[key] = value.strip()
    return {
        entry["id"]: Model(
            entry["id"],
            entry.get("creator"),
            np.array([float(entry[side]) for side in ("width", "depth", "height")]) / 100,
            f"{library}{entry['model']}",
            Y_UP_TO_Z_UP @ np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3),
        )
        for entry in entries.values()
    }
