"""Certificates as owners make them with openssl, and a web server that shows one."""

import ssl
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"


def _openssl(folder, words):
    subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)


def authority(folder, name="ca"):
    """With no key usage, which strict checking demands."""
    _openssl(folder, f"req -x509 {NEW_KEY} -subj /CN={name} -keyout {name}.key -out {name}.crt")
    return folder / f"{name}.crt"


def certificate(issuer, name, hosts="DNS:localhost,IP:127.0.0.1"):
    """The paths of the certificate and its key."""
    folder, ca = issuer.parent, issuer.stem
    request = f"-subj /CN={name} -addext subjectAltName={hosts} -keyout {name}.key -out {name}.csr"
    _openssl(folder, f"req {NEW_KEY} {request}")
    signing = f"-CA {ca}.crt -CAkey {ca}.key -copy_extensions copy"
    _openssl(folder, f"x509 -req -in {name}.csr {signing} -out {name}.crt")
    return folder / f"{name}.crt", folder / f"{name}.key"


class _Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        """/to/URL and /to/PATH redirect there."""
        if not self.path.startswith("/to/"):
            return super().do_GET()
        self.send_response(302)
        self.send_header(
            "Location", self.path.removeprefix("/to/" if "://" in self.path else "/to")
        )
        return self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def file_server(folder, shown=None):
    """Yields its address. With no certificate it speaks plain HTTP."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as server:
        server.handle_error = lambda *_: None  # A player hangs up when it has heard enough.
        if shown:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*shown)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{'https' if shown else 'http'}://localhost:{server.server_port}"
        finally:
            server.shutdown()
