import numpy as np
import pytest
from hippocam.sensors.ros import BODY_FROM_OPTICAL
from hippocam.sensors.sources.opening import open_source
from media import number_of, numbered
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_bag_gives_frames_with_depth_and_the_cameras_mounted_pose(tmp_path, storage):
    types = get_typestore(Stores.LATEST)

    def new(name, *fields):
        return next(kind for key, kind in types.types.items() if key.endswith(f"/msg/{name}"))(*fields)

    def header(at, frame):
        return new("Header", new("Time", 1_800_000_000, at * 100_000_000), frame)

    def link(at, parent, child, shift, turn):
        transform = new("Transform", new("Vector3", *shift), new("Quaternion", *turn))
        return new("TFMessage", [new("TransformStamped", header(at, parent), child, transform)])

    messages = [("/tf_static", link(0, "base_link", "cam_optical", (0, 0, 0.5), (-0.5, 0.5, -0.5, 0.5)))]
    for at, (rgb, _) in enumerate(numbered(3)):
        depth = np.full(48 * 64, 1500, np.uint16).view(np.uint8)
        messages += [
            ("/tf", link(at, "odom", "base_link", (at, 0, 0), (0, 0, 0, 1))),
            ("/cam/image", new("Image", header(at, "cam_optical"), 48, 64, "rgb8", 0, 192, rgb.ravel())),
            ("/cam/depth", new("Image", header(at, "cam_optical"), 48, 64, "16UC1", 0, 128, depth)),
        ]
    with Writer(tmp_path / "bag", version=9, storage_plugin=storage) as bag:
        kinds = {topic: message.__msgtype__ for topic, message in messages}
        connections = {topic: bag.add_connection(topic, kind, typestore=types) for topic, kind in kinds.items()}
        for number, (topic, message) in enumerate(messages):
            bag.write(connections[topic], number * 30_000_000, types.serialize_cdr(message, kinds[topic]))
    source = open_source(next((tmp_path / "bag").glob("*.mcap"), tmp_path / "bag"))
    *_, frame = source
    assert (number_of(frame), round(frame.time_s, 3), frame.measurements.depth_m[0, 0], source.started_at.year) == (
        2,
        0.2,
        1.5,
        2027,
    )
    assert frame.measurements.world_from_camera[:3, 3] == pytest.approx([2, 0, 0.5], abs=1e-4)
    assert frame.measurements.world_from_camera[:3, :3] == pytest.approx(BODY_FROM_OPTICAL[:3, :3])
