import socket
import subprocess
import sys
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice

import pytest
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources import backlog, live
from hippocam.sensors.sources.opening import open_source
from media import number_of, numbered, write_video

RTSP_SERVER = """
import sys, gi
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer
Gst.init(None)
server, factory = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[1]), GstRtspServer.RTSPMediaFactory()
factory.set_launch("( videotestsrc is-live=1 ! video/x-raw,format=I420 ! jpegenc ! rtpjpegpay name=pay0 )")
server.get_mount_points().add_factory("/camera", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
"""


def rtsp_server(port=0):
    process = subprocess.Popen(["/usr/bin/python3", "-c", RTSP_SERVER, str(port)], stdout=subprocess.PIPE)
    return process, int(process.stdout.readline() or 0) or pytest.skip("needs GStreamer's RTSP server")


@pytest.mark.skipif(sys.platform != "linux", reason="needs GStreamer's RTSP server")
def test_an_rtsp_camera_that_restarts_leaves_a_gap_and_no_password(caplog):
    server, port = rtsp_server()
    try:
        source = open_source(f"rtsp://me:p@ss@127.0.0.1:{port}/camera")
        frames = iter(source)
        times_s = [frame.time_s for frame in islice(frames, 5)]
        server.kill()
        server.wait()
        time.sleep(1.5)
        server, _ = rtsp_server(port)
        while times_s[-1] - times_s[-2] < 1:
            times_s.append(next(frames).time_s)
        frames.close()
    finally:
        server.kill()
    assert times_s == sorted(set(times_s))
    assert (source.name, source.started_at is None) == (f"rtsp://127.0.0.1:{port}/camera", False)
    assert "after a gap" in caplog.text
    assert "p@ss" not in caplog.text


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_server_that_says_nothing_times_out(scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(HippocamError, match="sent nothing") as raised:
        live.LiveSource(f"{scheme}://me:secret@127.0.0.1:{silent.getsockname()[1]}/x?token=secret", timeout_s=0.5)
    assert "secret" not in f"{raised.value} {raised.value.__context__}"


def test_a_slow_watcher_gets_a_cameras_newest_frames(monkeypatch):
    monkeypatch.setattr(backlog, "MOST_FRAMES", 3)
    monkeypatch.setattr(live, "opening_of", lambda _: ("testsrc=size=64x48:rate=30,realtime", {"format": "lavfi"}))
    source, times_s = open_source("camera"), []
    for frame in source:
        times_s.append(frame.time_s)
        if len(times_s) == 3:
            break
        time.sleep(0.6)
    assert times_s[-1] > 0.5
    assert source.dropped > 10


@pytest.mark.parametrize(
    ("name", "platform", "device", "driver"),
    [("camera:1", "linux", "/dev/video1", "v4l2"), ("camera", "darwin", "0:none", "avfoundation"),
     ("camera:USB Cam", "win32", "video=USB Cam", "dshow")],
)  # fmt: skip
def test_each_system_has_its_own_camera_driver(name, platform, device, driver):
    target, how = live.opening_of(name, platform)
    assert (target, how["format"]) == (device, driver)


def test_a_recording_over_http_or_a_pipe_loses_no_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_FRAMES", 2)
    video = write_video(tmp_path / "clip.mkv", numbered(20))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert [number_of(frame) for frame in open_source(f"http://127.0.0.1:{server.server_port}/clip.mkv")] == [
            *range(20)
        ]
        server.shutdown()
    program = "from hippocam.agent import open_source; print(sum(1 for _ in open_source('-')))"
    assert subprocess.check_output([sys.executable, "-c", program], input=video.read_bytes()).split() == [b"20"]
