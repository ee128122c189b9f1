"""Which of a bag's topics are one camera's colour, depth and lenses."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import HippocamError
from ..ros import holds_colour

# How drivers name depth that they have registered to the colour.
REGISTERED = re.compile(r"(?<!un)(aligned|registered)|depth_to_(rgb|colou?r)", re.IGNORECASE)


def chosen(candidates: list[str], picked: Sequence[str]) -> list[str]:
    """Those that the user picked, or else all. A raw topic and its compressed twin are one camera."""
    candidates = [topic for topic in candidates if topic in picked] or candidates
    return [topic for topic in candidates if topic.rpartition("/")[0] not in candidates]


def only(candidates: list[str], bag: str, kind: str) -> str | None:
    if len(candidates) > 1:
        raise HippocamError(f"{bag} has several {kind} topics; pick one with --topic: {', '.join(candidates)}")
    return next(iter(candidates), None)


def colour_topics(images: Mapping[str, Any], picked: Sequence[str]) -> list[str]:
    """`images` has each topic's first message. Depth may also be published in false colour, under its own name."""
    colours = chosen([topic for topic, first in images.items() if holds_colour(first)], picked)
    return [topic for topic in colours if _says_depth(topic) == min(map(_says_depth, colours))]


def depth_topics(images: Mapping[str, Any], colour: str, picked: Sequence[str]) -> list[str]:
    """Those that go best with the colour. Infrared is encoded as depth is, so the name must say which it is."""
    depths = [topic for topic in images if not holds_colour(images[topic]) and (_says_depth(topic) or topic in picked)]
    ranks = {
        topic: (_shared(topic, colour), bool(REGISTERED.search(topic)), _says_depth(topic))
        for topic in chosen(depths, picked)
    }
    return [topic for topic, rank in ranks.items() if rank == max(ranks.values())]


def info_of(image: str, images: Mapping[str, Any], infos: Mapping[str, Any]) -> Any | None:
    """An image topic's own CameraInfo: the nearest in its namespace or above, or else one that is nobody else's."""
    frames = {topic: first.header.frame_id.lstrip("/") for topic, first in (*images.items(), *infos.items())}
    own = []
    for info in infos:
        # The RealSense Viewer keeps image/data and info/camera_info side by side.
        space = posixpath.dirname(info).removesuffix("/info").rstrip("/") + "/"
        under = [topic for topic in images if topic.startswith(space) or f"{topic}/" == space]
        is_named_apart = _says_depth(info) > _says_depth(image)
        is_framed_apart = frames[info] != frames[image] and frames[info] in {frames[one] for one in images} - {""}
        is_near = image in under or (not under and frames[info] == frames[image])
        if is_near and not is_named_apart and not is_framed_apart:
            own.append(info)
    nearest = max(own, key=lambda info: (len(posixpath.commonprefix([info, image])), -len(info)), default=None)
    return infos[nearest] if nearest else None


def _says_depth(topic: str) -> int:
    """How often: a camera named `depth_camera` has colour topics too."""
    return topic.casefold().count("depth")


def _shared(topic: str, other: str) -> int:
    return len(posixpath.commonprefix([topic.split("/"), other.split("/")]))
