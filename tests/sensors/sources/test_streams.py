"""TLS, MJPEG and HLS, from servers on this machine."""

import io
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from types import SimpleNamespace

import av
import pytest
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources import backlog, live
from hippocam.sensors.sources.opening import open_source
from media import number_of, numbered, write_video
from PIL import Image

SEGMENTS, FRAMES = 4, 6


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=camera -addext"
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return SimpleNamespace(path=str(folder / "cert.pem"), context=context)


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith("/moved/"):
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", self.path.removeprefix("/moved"))
        return self.end_headers()


@pytest.fixture
def serve(tmp_path):
    """Starts a server, by default of `tmp_path`, and gives its URL."""
    with ExitStack() as stack:

        def url(handler=None, certificate=None):
            server = ThreadingHTTPServer(("127.0.0.1", 0), handler or partial(Files, directory=tmp_path))
            stack.enter_context(server)
            if certificate:
                server.socket = certificate.context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"

        yield url


def write_segments(folder, **options):
    """Numbered frames, half a second apart, as `clip.m3u8` and its segments."""
    options = {"hls_time": str(FRAMES / 2), "hls_list_size": "0", **options}
    path = write_video(folder / "clip.mkv", numbered(SEGMENTS * FRAMES), g=str(FRAMES))
    with av.open(path) as clip, av.open(folder / "clip.m3u8", "w", options=options) as playlist:
        stream = playlist.add_stream_from_template(clip.streams.video[0])
        for packet in clip.demux():
            if packet.dts is not None:
                packet.stream = stream
                playlist.mux(packet)


def publish(folder, count, is_over=False):
    """The first segments, as the live playlist `live.m3u8`. Called short, they are looked for often."""
    entries = "".join(f"#EXTINF:0.2,\nclip{number}.ts\n" for number in range(count))
    (folder / "next").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{entries}" + "#EXT-X-ENDLIST\n" * is_over)
    (folder / "next").replace(folder / "live.m3u8")


@pytest.mark.parametrize("name", ["clip.mkv", "clip.m3u8", "moved/clip.m3u8?token=1"])
def test_a_trusted_server_is_watched(tmp_path, serve, certificate, monkeypatch, name):
    monkeypatch.setenv("SSL_CERT_FILE", certificate.path)
    (tmp_path / "key").write_bytes(bytes(range(16)))
    (tmp_path / "key.info").write_text(f"key\n{tmp_path / 'key'}\n")
    write_segments(tmp_path, hls_key_info_file=str(tmp_path / "key.info"))
    source = open_source(f"{serve(certificate=certificate)}/{name}")
    assert [number_of(frame) for frame in source] == [*range(SEGMENTS * FRAMES)]
    assert source.damage is None


@pytest.mark.parametrize("name", ["https://{}/clip.mkv", "https://{}/clip.m3u8", "rtsps://{}/a", "rtmps://{}/a/b"])
def test_an_untrusted_server_is_refused_for_its_certificate(serve, certificate, name, capfd):
    address = serve(certificate=certificate).replace("https://", "me:secret@")
    with pytest.raises(HippocamError, match=r"certificate is not trusted \(self.signed.*SSL_CERT_FILE") as raised:
        open_source(name.format(address))
    assert "secret" not in f"{raised.value} {raised.value.__context__} {capfd.readouterr()}"


@pytest.mark.parametrize(("scheme", "greeting"), [("rtsps", b"OPTIONS"), ("rtmps", b"\x03")])
@pytest.mark.parametrize("is_trusted", [True, False])
def test_only_a_trusted_camera_is_spoken_to(certificate, monkeypatch, scheme, greeting, is_trusted):
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", certificate.path)
    heard = []

    def listen():
        with listener, suppress(OSError), listener.accept()[0] as plain:
            heard.append(certificate.context.wrap_socket(plain, server_side=True).recv(len(greeting)))

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/a/b"
    (thread := threading.Thread(target=listen, daemon=True)).start()
    with pytest.raises(HippocamError, match="can't open"):
        open_source(url)
    thread.join()
    assert (greeting in heard) == is_trusted


def test_a_missing_playlist_is_refused_with_its_cause(serve, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", certificate.path)
    with pytest.raises(HippocamError, match="404"):
        open_source(f"{serve(certificate=certificate)}/gone.m3u8")


def test_a_protocol_that_pyav_lacks_is_refused_with_a_way_round(monkeypatch):
    monkeypatch.setattr(live, "opening_of", lambda _: ("unbuilt://127.0.0.1", {}))
    with pytest.raises(HippocamError, match=r"srt://.*without this protocol.*hippocam watch -"):
        open_source("srt://127.0.0.1:9000")


def part(rgb):
    # A comment makes it as long as a camera's, which FFmpeg can know from the first.
    Image.fromarray(rgb).save(jpeg := io.BytesIO(), "JPEG", comment=bytes(8000))
    return b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (jpeg.tell(), jpeg.getvalue())


@pytest.fixture
def camera(serve, monkeypatch):
    """Opens an MJPEG camera that sends each frame at its time on a made-up clock, once the last has been read."""
    clock, read, sent, add = [0.0], threading.Semaphore(0), threading.Event(), backlog.Backlog.add
    monkeypatch.setattr(live, "monotonic", lambda: clock[0])
    monkeypatch.setattr(backlog.Backlog, "add", lambda *given: (add(*given), read.release())[0])

    def opened(times_s):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
                self.end_headers()
                for (rgb, _), clock[0] in zip(numbered(len(times_s)), times_s):
                    self.wfile.write(part(rgb))
                    read.acquire(timeout=30)
                sent.set()
                self.rfile.read()

        return live.LiveSource(f"{serve(Handler)}/video", timeout_s=30), sent

    return opened


def test_an_mjpeg_cameras_frames_are_timed_as_they_arrive(camera):
    times_s = [0, 0.2, 0.4, 0.6, 1.6, 1.62, 20]
    source, _ = camera(times_s)
    assert [frame.time_s for frame in islice(source, len(times_s))] == pytest.approx(times_s)


def test_frames_that_came_while_the_models_loaded_keep_their_times(camera, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_FRAMES", 3)
    source, sent = camera([0, 1, 2, 4, 7])
    assert sent.wait(60)
    assert [(number_of(frame), frame.time_s) for frame in islice(source, 3)] == [(2, 0), (3, 2), (4, 5)]


def test_a_recording_in_mjpeg_ends_and_loses_no_frame(tmp_path, serve, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_FRAMES", 2)
    (tmp_path / "clip").write_bytes(b"".join(part(rgb) for rgb, _ in numbered(9)))
    assert [number_of(frame) for frame in open_source(f"{serve()}/clip")] == [*range(9)]


def test_a_live_segment_may_wait_for_the_watcher_as_long_as_it_lasts(tmp_path, serve, monkeypatch):
    """The clock stands, and the watcher takes nothing until all have come."""
    patience_s, came, add = [], threading.Event(), backlog.Backlog.add

    def noted(self, frame, own_s):
        patience_s.append(own_s)
        add(self, frame, own_s)
        if len(patience_s) == 2 * FRAMES:
            came.set()

    take = backlog.Backlog.take
    monkeypatch.setattr(live, "monotonic", lambda: 0.0)
    monkeypatch.setattr(backlog.Backlog, "add", noted)
    monkeypatch.setattr(backlog.Backlog, "take", lambda self: came.wait(60) and take(self))
    write_segments(tmp_path)
    publish(tmp_path, 3)
    next(iter(open_source(f"{serve()}/live.m3u8")))
    assert patience_s[: 2 * FRAMES] == pytest.approx([number / 2 for number in range(2 * FRAMES)])


@pytest.mark.parametrize("is_secure", [False, True])
def test_live_hls_gives_each_frame_once_across_a_break_and_ends(tmp_path, serve, certificate, monkeypatch, is_secure):
    monkeypatch.setenv("SSL_CERT_FILE", certificate.path)
    monkeypatch.setattr(live.log, "warning", lambda text, *_: "Lost" in text and publish(tmp_path, 4, len(seen) > 18))
    write_segments(tmp_path)
    publish(tmp_path, 3)
    source, seen = open_source(f"{serve(certificate=is_secure and certificate)}/live.m3u8"), []
    (tmp_path / "live.m3u8").unlink()
    for frame in source:
        seen.append(number_of(frame))
        if seen[-1] == 3 * FRAMES + 1:
            publish(tmp_path, 4, is_over=True)
    assert (seen, source.dropped) == ([*range(SEGMENTS * FRAMES)], 0)
