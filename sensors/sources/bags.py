"""ROS bags and MCAP files."""

import logging
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ..data.frames import Frame, Source
from ..data.measurements import Measurements
from ..data.trajectory import SAME_MOMENT_S
from ..errors import HippocamError
from ..ros import Transforms, depth_of, intrinsics_of, rgb_of, stamp_s
from .files import check_first
from .fingerprints import fingerprint_of

log = logging.getLogger(__name__)

IMAGES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
CAMERA_INFO, ODOMETRY, TF = "sensor_msgs/msg/CameraInfo", "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage"
# A simulator's clock starts at 0. One past the year 2001 is the time of day.
REAL_CLOCK_S = 1e9


class Bag(Source):
    """`topics` picks the colour, depth and odometry topics where the bag has several of a kind."""

    def __init__(self, path: Path, topics: Sequence[str] = ()) -> None:
        self.name, self.fingerprint = str(path), fingerprint_of(path, topics)
        self._path = path
        self._transforms, self._intrinsics = Transforms(), None
        with self._opened() as reader:
            types = {one.topic: one.msgtype for one in reader.connections if one.msgcount}
            if unknown := [topic for topic in topics if topic not in types]:
                raise HippocamError(f"{path} has no topic {unknown[0]}; it has {', '.join(types)}")
            images = [topic for topic, kind in types.items() if kind in IMAGES]
            colour = self._chosen([topic for topic in images if "depth" not in topic.casefold()], topics, "colour")
            if colour is None:
                raise HippocamError(f"{path} has no topic of colour images")
            depths = [topic for topic in images if "depth" in topic.casefold()]
            self._colour = colour
            self._depth = self._chosen([topic for topic in depths if "aligned" in topic] or depths, topics, "depth")
            infos = [topic for topic, kind in types.items() if kind == CAMERA_INFO]
            if info := max(infos, key=lambda topic: len(posixpath.commonpath([topic, colour])), default=None):
                self._intrinsics = intrinsics_of(next(self._messages(reader, [info]))[1])
            first = next(self._messages(reader, [colour]))[1]
            self._origin_s, self.duration_s = stamp_s(first), reader.duration / 1e9
            self._read_motion(reader, types, topics, first.header.frame_id)
        self.started_at = datetime.fromtimestamp(self._origin_s).astimezone() if self._origin_s > REAL_CLOCK_S else None
        check_first(path, iter(self), "it holds no readable image")

    def __iter__(self) -> Iterator[Frame]:
        with self._opened() as reader:
            depths = (message for _, message in self._messages(reader, [self._depth] if self._depth else []))
            depth, last_s = next(depths, None), -1.0
            for _, message in self._messages(reader, [self._colour]):
                if (time_s := stamp_s(message) - self._origin_s) <= last_s:
                    self.damage = "some images were stamped out of order, and were skipped"
                    continue
                while depth and stamp_s(depth) < stamp_s(message) - SAME_MOMENT_S:
                    depth = next(depths, None)
                now = depth_of(depth) if depth and stamp_s(depth) < stamp_s(message) + SAME_MOMENT_S else None
                rgb, last_s = rgb_of(message), time_s
                pose = self._transforms.world_from_camera(message.header.frame_id, stamp_s(message))
                measurements = Measurements.checked((rgb.shape[1], rgb.shape[0]), now, pose, self._intrinsics)
                yield Frame(time_s, lambda rgb=rgb: rgb, measurements)

    def _read_motion(self, reader: AnyReader, types: dict[str, str], topics: Sequence[str], camera: str) -> None:
        """TF if it leads from the camera to a frame that stands still, and otherwise odometry with TF's mounting."""
        for topic, message in self._messages(reader, [topic for topic, kind in types.items() if kind == TF]):
            self._transforms.add(message, is_static=topic.endswith("_static"))

        def is_posed() -> bool:
            times_s = (self._origin_s + share * (self.duration_s or 0) for share in (0, 0.25, 0.5, 0.75))
            return any(self._transforms.world_from_camera(camera, time_s) is not None for time_s in times_s)

        if not is_posed() and (
            odometry := self._chosen([t for t in types if types[t] == ODOMETRY], topics, "odometry")
        ):
            for _, message in self._messages(reader, [odometry]):
                self._transforms.add(message)
            if not is_posed():
                log.warning("%s: TF doesn't say how %s is mounted, so the odometry is not used.", self.name, camera)

    def _chosen(self, candidates: list[str], topics: Sequence[str], kind: str) -> str | None:
        """A raw topic and its compressed twin are one camera."""
        candidates = [topic for topic in candidates if topic in topics] or candidates
        candidates = [topic for topic in candidates if topic.rpartition("/")[0] not in candidates]
        if len(candidates) > 1:
            raise HippocamError(
                f"{self._path} has several {kind} topics; pick one with --topic: {', '.join(candidates)}"
            )
        return next(iter(candidates), None)

    @staticmethod
    def _messages(reader: AnyReader, topics: list[str]) -> Iterator[tuple[str, Any]]:
        if connections := [one for one in reader.connections if one.topic in topics]:
            for connection, _, data in reader.messages(connections):
                yield connection.topic, reader.deserialize(data, connection.msgtype)

    @contextmanager
    def _opened(self) -> Iterator[AnyReader]:
        try:
            with AnyReader([self._path], default_typestore=get_typestore(Stores.LATEST)) as reader:
                yield reader
        except HippocamError:
            raise
        except Exception as error:
            # Each storage format has errors of its own.
            raise HippocamError(f"{self._path}: can't read the bag: {error or type(error).__name__}") from error
