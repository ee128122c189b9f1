"""ROS messages, and bags of them."""

import struct

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

START_S = 1_800_000_000


class Recording:
    """`kind` is "ros1", "sqlite3", "mcap" or "unchunked"."""

    def __init__(self, kind="mcap"):
        self.kind, self.messages = kind, []
        self.types = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.LATEST)
        if kind == "ros1":
            self.types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf/msg/tfMessage"))

    def new(self, name, *fields):
        return next(kind for key, kind in self.types.types.items() if key.endswith(f"/msg/{name}"))(*fields)

    def header(self, time_s, frame):
        stamp = self.new("Time", *divmod(START_S * 10**9 + round(time_s * 1e9), 10**9))
        return self.new("Header", *[0] * (self.kind == "ros1"), stamp, frame)

    def add(self, topic, time_s, frame, name, *fields):
        self.messages.append((time_s, topic, self.new(name, self.header(time_s, frame), *fields)))

    def image(self, topic, time_s, pixels, frame="optical", encoding=None):
        encoding = encoding or {"uint8": "rgb8", "uint16": "16UC1", "float32": "32FC1"}[pixels.dtype.name]
        data = np.frombuffer(pixels.tobytes(), np.uint8)
        self.add(topic, time_s, frame, "Image", *pixels.shape[:2], encoding, 0, len(data) // len(pixels), data)

    def compressed(self, topic, time_s, rgb):
        data = np.empty(0, np.uint8) if rgb is None else cv2.imencode(".png", rgb)[1].ravel()
        self.add(topic, time_s, "optical", "CompressedImage", "png", data)

    def info(self, topic, focal, frame="optical", size=(320, 240), model="", coefficients=(0,) * 5):
        lens = np.array([focal, 0, (size[0] - 1) / 2, 0, focal, (size[1] - 1) / 2, 0, 0, 1])
        whole = self.new("RegionOfInterest", 0, 0, 0, 0, False)
        self.add(
            topic,
            0,
            frame,
            "CameraInfo",
            *size[::-1],
            model,
            np.array(coefficients, float),
            lens,
            np.zeros(9),
            np.zeros(12),
            0,
            0,
            whole,
        )

    def link(self, topic, time_s, parent, child, pose):
        turn = self.new("Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
        transform = self.new("Transform", self.new("Vector3", *pose[:3, 3]), turn)
        links = [self.new("TransformStamped", self.header(time_s, parent), child, transform)]
        self.messages.append((time_s, topic, self.new("tfMessage" if self.kind == "ros1" else "TFMessage", links)))

    def odometry(self, time_s, child, pose):
        turn = self.new("Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
        placed = self.new("PoseWithCovariance", self.new("Pose", self.new("Point", *pose[:3, 3]), turn), np.zeros(36))
        still = self.new("Twist", *[self.new("Vector3", 0, 0, 0)] * 2)
        self.add(
            "/odom", time_s, "odom", "Odometry", child, placed, self.new("TwistWithCovariance", still, np.zeros(36))
        )

    def write(self, folder):
        kinds = {topic: message.__msgtype__ for _, topic, message in self.messages}
        serialize = self.types.serialize_ros1 if self.kind == "ros1" else self.types.serialize_cdr
        rows = [
            (topic, START_S * 10**9 + round(time_s * 1e9), bytes(serialize(message, kinds[topic])))
            for time_s, topic, message in sorted(self.messages, key=lambda one: one[0])
        ]
        if self.kind == "unchunked":
            return self._write_unchunked(folder / "bag.mcap", kinds, rows)
        if self.kind == "ros1":
            writer = rosbag1.Writer(path := folder / "bag.bag")
        else:
            plugin = rosbag2.StoragePlugin[self.kind.upper()]
            writer = rosbag2.Writer(path := folder / "bag", version=9, storage_plugin=plugin)
        with writer as bag:
            connections = {topic: bag.add_connection(topic, kinds[topic], typestore=self.types) for topic in kinds}
            for topic, time_ns, data in rows:
                bag.write(connections[topic], time_ns, data)
        return next(path.glob("*.mcap"), path)

    def _write_unchunked(self, path, kinds, rows):
        """MCAP's records one after another, with no index, as a streaming recorder leaves them."""

        def text(*words):
            return b"".join(struct.pack("<I", len(one)) + one.encode() for one in words)

        records, ids = [(1, text("ros2", ""))], {topic: number for number, topic in enumerate(kinds, 1)}
        for topic, number in ids.items():
            definition = self.types.generate_msgdef(kinds[topic], ros_version=2)[0]
            records.append((3, struct.pack("<H", number) + text(kinds[topic], "ros2msg", definition)))
            records.append((4, struct.pack("<HH", number, number) + text(topic, "cdr", "")))
        records += [(5, struct.pack("<HIQQ", ids[topic], 0, ns, ns) + data) for topic, ns, data in rows]
        records += [(15, bytes(4)), (2, bytes(20))]
        body = b"".join(struct.pack("<BQ", code, len(data)) + data for code, data in records)
        path.write_bytes(b"\x89MCAP0\r\n" + body + b"\x89MCAP0\r\n")
        return path
