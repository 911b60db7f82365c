"""`nora fetch-models`, against a hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nora import models

CONTENT = bytes(range(256)) * 400


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._begin(200, len(CONTENT))

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        self._begin(206 if start else 200, len(CONTENT) - start)
        self.wfile.write(self.server.content[start:])

    def _begin(self, status, length):
        self.send_response(status)
        self.send_header("ETag", hashlib.sha256(CONTENT).hexdigest())
        self.send_header("Content-Length", length)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.starts = CONTENT, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_is_resumed_and_verified(appliance, hub, tmp_path):
    endpoint = f"http://127.0.0.1:{hub.server_port}"
    nora = appliance(environment={"HF_ENDPOINT": endpoint, "XDG_CACHE_HOME": str(tmp_path)})
    hub.content = CONTENT[::-1]
    assert "damaged" in nora.command("fetch-models", models.MEANING, check=False).stderr
    assert not (tmp_path / "nora" / models.MEANING).exists()

    hub.content, hub.starts = CONTENT, []
    partial = tmp_path / f"nora/{models.MEANING}.downloads/onnx/model_quantized.onnx"
    partial.write_bytes(CONTENT[:5000])
    nora.command("fetch-models", models.MEANING)
    assert hub.starts == [5000, 0]
    assert (tmp_path / "nora" / models.MEANING / partial.name).read_bytes() == CONTENT


def test_a_missing_model_is_named_with_its_cure(appliance, tmp_path):
    nora = appliance(environment={"XDG_CACHE_HOME": str(tmp_path)})
    assert "nora fetch-models" in nora.command("run", check=False).stderr
