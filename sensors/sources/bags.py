"""ROS bags and MCAP files."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore

from ..data.frames import Frame
from ..data.measurements import Measurements
from ..data.pose_files import PoseFile
from ..data.trajectory import SAME_MOMENT_S
from ..errors import HippocamError
from ..ros import encoding_of, rgb_of, stamp_s
from .bag_depth import BagDepth, lens_of
from .bag_topics import chosen, colour_topics, depth_topics, info_of, only
from .clocks import Timeline
from .distortions import distortion_of
from .files import check_first
from .fingerprints import fingerprint_of
from .measured import MeasuredSource
from .pose_check import SetAsideError
from .transforms import Transforms

log = logging.getLogger(__name__)

IMAGES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
CAMERA_INFO, ODOMETRY = {"sensor_msgs/msg/CameraInfo"}, {"nav_msgs/msg/Odometry"}
TF = {"tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"}
# A simulator's clock starts at 0. One past the year 2001 is the time of day.
REAL_CLOCK_S = 1e9


class Bag(MeasuredSource):
    """`topics` picks the colour, depth and odometry topics where the bag has several of a kind."""

    def __init__(self, path: Path, topics: Sequence[str] = ()) -> None:
        self.name, self.fingerprint = str(path), fingerprint_of(path, topics)
        self._path, self._picked = path, topics
        self._transforms, self._noted = Transforms(), set[str]()
        with self._opened() as reader:
            self._types = {one.topic: one.msgtype for one in reader.connections if one.msgcount}
            if unknown := [topic for topic in topics if topic not in self._types]:
                raise HippocamError(f"{path} has no topic {unknown[0]}; it has {', '.join(self._types)}")
            images, infos = self._firsts(reader, IMAGES), self._firsts(reader, CAMERA_INFO)
            if (colour := only(colour_topics(images, topics), self.name, "colour")) is None:
                has = ", ".join(f"{topic} is {encoding_of(first)}" for topic, first in images.items()) or "no images"
                raise HippocamError(f"{path} has no colour images that can be read ({has})")
            self._colour, self._info = colour, info_of(colour, images, infos)
            self._origin_s, self.duration_s = stamp_s(images[colour]), reader.duration / 1e9
            poses = self._read_motion(reader, images[colour].header.frame_id)
        self.distortion = distortion_of(self._info, colour)
        self._depth = self._depth_among(images, infos)
        self.started_at = datetime.fromtimestamp(self._origin_s).astimezone() if self._origin_s > REAL_CLOCK_S else None
        first = list(islice(self._unchecked(), 1))
        check_first(path, iter(first), f"it holds no readable image; {self.damage}")
        depth = self._depth and f"{path}, {self._depth.topic}"
        self._check(Timeline(None, list, self._origin_s), poses, depth)

    def _unchecked(self) -> Iterator[Frame]:
        # Each needs a reader of its own, since a reader's generators share one position in the file.
        with self._opened() as reader, self._opened() as depth_reader:
            depths = (one for _, one in self._messages(depth_reader, [self._depth.topic] if self._depth else []))
            depth, last_s = next(depths, None), -1e-9
            for _, message in self._messages(reader, [self._colour]):
                try:
                    rgb = rgb_of(message)
                except HippocamError as error:
                    self.damage = f"some images were skipped: {error}"
                    continue
                if (time_s := stamp_s(message) - self._origin_s) <= last_s:
                    self.damage = "some images were stamped out of order, and were skipped"
                    continue
                while depth and stamp_s(depth) < stamp_s(message) - SAME_MOMENT_S:
                    depth = next(depths, None)
                now = depth if depth and stamp_s(depth) < stamp_s(message) + SAME_MOMENT_S else None
                last_s = time_s
                yield Frame(time_s, lambda rgb=rgb: rgb, self._measurements((rgb.shape[1], rgb.shape[0]), now))

    def _measurements(self, size: tuple[int, int], depth: Any | None) -> Measurements:
        """Whatever can't be used is left out, with one note for each kind."""
        depth_m = intrinsics = None
        with self._or_without("the CameraInfo"):
            intrinsics = Measurements.checked(size, intrinsics=lens_of(self._info, size)).intrinsics
        if depth and self._depth:
            with self._or_without(f"depth of {self._depth.topic}"):
                depth_m = Measurements.checked(size, self._depth.read(depth, size)).depth_m
        return Measurements(depth_m, None, intrinsics)

    @contextmanager
    def _or_without(self, what: str) -> Iterator[None]:
        try:
            yield
        except (HippocamError, SetAsideError) as why:
            if what not in self._noted:
                log.warning("%s: %s is set aside: %s.", self.name, what, why)
            self._noted.add(what)

    def _depth_among(self, images: dict[str, Any], infos: dict[str, Any]) -> BagDepth | None:
        if topics := depth_topics(images, self._colour, self._picked):
            with self._or_without("the depth"):
                topic = only(topics, "it", "depth") or ""
                own = images[topic], info_of(topic, images, infos)
                return BagDepth(topic, *own, images[self._colour], self._info, self._transforms)
        return None

    def _read_motion(self, reader: AnyReader, camera: str) -> PoseFile | None:
        """TF if it leads from the camera to a frame that stands still, and otherwise odometry with TF's mounting."""
        if not self._topics(TF | ODOMETRY):
            return None
        stamps_s = []
        for topic, message in self._messages(reader, [*self._topics(TF), self._colour]):
            if topic == self._colour:
                stamps_s.append(stamp_s(message))
            else:
                self._transforms.add(message, is_static=topic.endswith("_static"))
        times_s = np.array([time_s for time_s in stamps_s if time_s >= self._origin_s])
        poses = self._transforms.world_from_camera(camera, times_s)
        if (poses is None or np.isnan(poses).any((1, 2)).all()) and (
            odometry := only(chosen(self._topics(ODOMETRY), self._picked), self.name, "odometry")
        ):
            for _, message in self._messages(reader, [odometry]):
                self._transforms.add(message)
            if (poses := self._transforms.world_from_camera(camera, times_s)) is None:
                log.warning("%s: TF doesn't say how %s is mounted, so the odometry is not used.", self.name, camera)
        return None if poses is None else PoseFile(self.name, poses, times_s, is_in_metres=True)

    def _topics(self, kinds: set[str]) -> list[str]:
        return [topic for topic, kind in self._types.items() if kind in kinds]

    def _firsts(self, reader: AnyReader, kinds: set[str]) -> dict[str, Any]:
        """The first message of each topic of these kinds. An empty image says nothing of its topic."""
        firsts = {
            topic: next((one for _, one in self._messages(reader, [topic]) if len(getattr(one, "data", [0]))), None)
            for topic in self._topics(kinds)
        }
        return {topic: first for topic, first in firsts.items() if first}

    def _messages(self, reader: AnyReader, topics: list[str]) -> Iterator[tuple[str, Any]]:
        if connections := [one for one in reader.connections if one.topic in topics]:
            for connection, _, data in reader.messages(connections):
                try:
                    message = reader.deserialize(data, connection.msgtype)
                except AnyReaderError:
                    self.damage = f"some messages of {connection.topic} are damaged, and were skipped"
                else:
                    yield connection.topic, message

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
