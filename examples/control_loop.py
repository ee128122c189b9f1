"""A robot's loop: it hands over 15 frames a second, never waits, and is told of what turns up.

The demo video stands in for the camera. Run it with: python examples/control_loop.py
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from hippocam.agent import LiveAgent, open_source


def main() -> None:
    with TemporaryDirectory() as folder, LiveAgent(folder) as agent:
        agent.on("place", lambda place: print(f"A new place: {place.id}"))
        agent.on("revisit", lambda visit: print(f"Back in place {visit.place_id}"))
        agent.tell_me("tell me when you see a bathtub", lambda seen: print(f"A bathtub at {seen.time_s:.0f} s"))
        agent.begin("front camera")
        started = time.monotonic()
        for frame in open_source(Path(__file__).with_name("demo.mp4")):
            time.sleep(max(started + frame.time_s - time.monotonic(), 0))
            # A real robot would add depth_m=, world_from_camera= and intrinsics=, and get metres back.
            agent.observe(frame.rgb, frame.time_s)
        agent.flush()

        answer = agent.ask("Where is the sofa?")
        print(f"{answer.text} ({agent.dropped} frames were dropped)")
        for goal in answer.evidence[:1]:
            print(f"It is at {goal.position} in {goal.world}, and is best seen from {goal.camera_pose}")


if __name__ == "__main__":
    main()
