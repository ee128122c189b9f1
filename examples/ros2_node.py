"""A ROS 2 node that watches `image`, takes questions on `question`, and publishes JSON on `answer`.

python examples/ros2_node.py --ros-args -r image:=/camera/color/image_raw -r camera_info:=/camera/color/camera_info
"""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import rclpy
from hippocam.agent import HippocamError, LiveAgent
from hippocam.sensors.ros import depth_of, intrinsics_of, matrix_of, rgb_of, stamp_s
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from tf2_ros import Buffer, TransformException, TransformListener

WORLD = "odom"


class Memory(Node):
    def __init__(self, agent: LiveAgent) -> None:
        super().__init__("hippocam")
        self.agent, self.latest, self.waiting, self.frames = agent, {}, None, 0
        self.tf, self.thinker = Buffer(), ThreadPoolExecutor(1)
        self.listener = TransformListener(self.tf, self)
        # Best effort hears every camera, while a reliable subscriber gets nothing from a best-effort one.
        self.create_subscription(Image, "image", self.on_image, qos_profile_sensor_data)
        for kind, topic in ((Image, "depth"), (CameraInfo, "camera_info")):
            self.create_subscription(
                kind, topic, lambda one, at=topic: self.latest.update({at: one}), qos_profile_sensor_data
            )
        self.create_subscription(String, "question", lambda one: self.thinker.submit(self.answer, one.data), 10)
        self.answers = self.create_publisher(String, "answer", 10)
        self.create_timer(10, self.check_silence)

    def on_image(self, newest: Image) -> None:
        # Each image waits for the next, by when its depth and its transform have arrived.
        image, self.waiting, self.frames = self.waiting, newest, self.frames + 1
        if image is None:
            return
        depth, info, pose = self.latest.get("depth"), self.latest.get("camera_info"), None
        with suppress(TransformException):
            pose = matrix_of(
                self.tf.lookup_transform(WORLD, image.header.frame_id, Time.from_msg(image.header.stamp)).transform
            )
        try:
            depth_m = depth_of(depth) if depth and abs(stamp_s(depth) - stamp_s(image)) < 0.02 else None
            self.agent.observe(rgb_of(image), stamp_s(image), depth_m, pose, info and intrinsics_of(info))
        except HippocamError as error:
            self.get_logger().error(str(error), throttle_duration_sec=10)

    def answer(self, question: str) -> None:
        try:
            reply = self.agent.ask(question).to_json()
        except HippocamError as error:
            reply = {"question": question, "error": str(error)}
        self.answers.publish(String(data=json.dumps(reply)))

    def check_silence(self) -> None:
        if not self.frames:
            self.get_logger().warning("No image has come for 10 s. Is the topic `image` remapped to the camera's?")
        self.frames = 0


def main() -> None:
    rclpy.init()
    with LiveAgent("robot.memory") as agent, suppress(KeyboardInterrupt):
        agent.begin("camera", world=WORLD)
        rclpy.spin(Memory(agent))


if __name__ == "__main__":
    main()
