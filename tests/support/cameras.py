"""Cameras for tests: a real RTSP server with real H.264 streams, and cameras that fail.

    with Rtsp() as rtsp, hung_camera() as hung:
        inventory(garden=rtsp.publish("garden"), garage=closed_camera(), porch=hung.url)

Make them inside `Machine.inside()`, with that machine's address, to put them on a test network.
"""

import base64
import hashlib
import json
import random
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from functools import cache
from pathlib import Path
from urllib.parse import quote

import av
import numpy as np

from tests.support.appliance import eventually, free_port, tool

FPS = 10


def inventory(models=None, **urls):
    rows = (f'{name},"{url}",{(models or {}).get(name, "")}\n' for name, url in urls.items())
    return "name,url,model\n" + "".join(rows)


def scene(kind, number, width=320, height=240):
    """`moving`; `still`, with a sensor's noise; `frozen`; `black`, with a clock in its corner."""
    rows, columns = np.mgrid[:height, :width]
    shift = number * 6 * (kind == "moving")
    grey = 60 + ((columns + shift) // 40 + rows // 40) % 2 * 80 + rows * 60 // height
    if kind == "still":
        grey = grey + np.random.default_rng(number).normal(0, 2, grey.shape)
    if kind == "black":
        grey = np.where((rows < height // 24) & (columns < width // 5), 255 * (number % 2), 0)
    return av.VideoFrame.from_ndarray(grey.astype(np.uint8), "gray")


@cache
def clip(kind, codec="libx264", size=(320, 240), keyframe_every=5, frames=60):
    """Encoded once and then played in a loop, so that a stream costs almost nothing."""
    encoder = av.CodecContext.create(codec, "w")
    (encoder.width, encoder.height), encoder.time_base = size, Fraction(1, FPS)
    encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    encoder.gop_size, encoder.max_b_frames = keyframe_every, 0
    if codec != "mjpeg":
        encoder.options = {"preset": "veryfast", "tune": "zerolatency"}
    if codec == "libx265":
        encoder.options |= {"x265-params": "log-level=none:open-gop=0"}
    packets = []
    for number in range(frames):
        frame = scene(kind, number, *size)
        frame.pts = number
        packets += encoder.encode(frame)
    return [(bytes(packet), packet.is_keyframe) for packet in (*packets, *encoder.encode())]


class Rtsp(ExitStack):
    """MediaMTX. With a `login`, readers need it, by `method`: basic or digest."""

    def __init__(self, host="127.0.0.1", port=None, login=None, method="digest"):
        super().__init__()
        self.host, self.port, self._login, self._method = host, port or free_port(), login, method
        self._stopped = threading.Event()

    def __enter__(self):
        super().__enter__()
        user, password = self._login or ("any", "")
        if self._login and self._method == "basic":  # Its file allows few characters in the clear.
            password = (
                "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
            )
        config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"{self.host}:{self.port}",
            "rtspTransports": ["tcp"],
            "rtspAuthMethods": [self._method],
            "readTimeout": "1h",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": user, "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        self._log = folder / "log"
        with self._log.open("w") as log:
            server = subprocess.Popen([tool("mediamtx")], cwd=folder, stdout=log, stderr=log)
        self.callback(server.wait)
        self.callback(server.kill)
        self.callback(self._stopped.set)
        eventually(lambda: "[RTSP]" in self.log or server.poll() is not None)
        assert server.poll() is None, self.log
        return self

    @property
    def log(self):
        return self._log.read_text()

    def url(self, path, login=None):
        pair = login or self._login
        prefix = ":".join(quote(part, safe="") for part in pair) + "@" if pair else ""
        return f"rtsp://{prefix}{self.host}:{self.port}/{path}"

    def publish(self, path, kind="moving", codec="libx264", **options):
        """Returns its URL. `kind` is a scene, or `stalled` for a stream that sends nothing."""
        packets = clip("moving" if kind == "stalled" else kind, codec, **options)
        target = f"rtsp://{self.host}:{self.port}/{path}"
        output = av.open(target, "w", format="rtsp", options={"rtsp_transport": "tcp"})
        width, height = options.get("size", (320, 240))
        name = av.Codec(codec, "w").canonical_name
        stream = output.add_mux_stream(name, rate=FPS, width=width, height=height)
        output.start_encoding()
        threading.Thread(
            target=self._play, args=(output, stream, packets * (kind != "stalled")), daemon=True
        ).start()
        return self.url(path)

    def _play(self, output, stream, packets):
        number, start = 0, time.monotonic() + random.random() / FPS
        with suppress(av.FFmpegError, OSError), output:
            while not self._stopped.wait(
                start + number / FPS - time.monotonic() if packets else None
            ):
                data, keyframe = packets[number % len(packets)]
                packet = av.Packet(data)
                packet.stream, packet.is_keyframe = stream, keyframe
                packet.time_base, packet.pts, packet.dts = Fraction(1, FPS), number, number
                output.mux(packet)
                number += 1


def closed_camera(host="127.0.0.1"):
    return f"rtsp://{host}:{free_port()}/stream"


class Hung:
    """It accepts, and says nothing. `requests` counts the connections that asked for something."""

    def __init__(self, listener):
        self.url = "rtsp://{}:{}/stream".format(*listener.getsockname())
        self.requests, self.connections = 0, []
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    @property
    def waiting(self):
        """How many callers are still connected."""
        return sum(connection.fileno() >= 0 for connection in self.connections)

    def hang_up(self):
        """Lets those who wait go, which ends their check of this camera at once."""
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._hold, args=listener.accept()[:1], daemon=True).start()

    def _hold(self, connection):
        with suppress(OSError), connection:
            if connection.recv(4096):
                self.connections.append(connection)
                self.requests += 1
            while connection.recv(4096):
                pass


@contextmanager
def hung_camera(host="127.0.0.1"):
    with socket.create_server((host, 0), backlog=512) as listener:
        camera = Hung(listener)
        try:
            yield camera
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            camera.hang_up()
