"""Cameras that speak HTTP, and a stand-in for ONVIF, for which there is no real device here."""

import hashlib
import re
import socket
import threading
import time
from base64 import b64decode, b64encode
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from urllib.request import parse_http_list, parse_keqv_list

from tests.support.cameras import FPS, clip

LOGIN = ("admin", "p@ss#1/%")
CLOCK_SKEW = timedelta(hours=-7)
_SOAP = (
    '<e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope" xmlns="urn:onvif">'
    "<e:Body>{}</e:Body></e:Envelope>"
)


def digest_is_right(header, method, algorithm):
    def hashed(*parts):
        return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

    given = parse_keqv_list(parse_http_list(header.removeprefix("Digest ")))
    counted = [given[key] for key in ("nc", "cnonce", "qop") if key in given]
    secret = hashed(LOGIN[0], "cam", LOGIN[1])
    return given["response"] == hashed(secret, "n0nce", *counted, hashed(method, given["uri"]))


class WebCamera(BaseHTTPRequestHandler):
    """/<scene>.jpg and /<scene>.mjpg, behind Digest under /MD5/ or /SHA-256/; and /status/<n>."""

    def do_GET(self):
        *folder, name = self.path.partition("?")[0].strip("/").split("/")
        kind, _, form = name.partition(".")
        if folder == ["status"] or not name:
            return self.reply(int(name or self.server.front_status), "text/html", b"<p>Log in</p>")
        given = self.headers.get("Authorization")
        if folder and not (given and digest_is_right(given, "GET", folder[0])):
            challenge = f'Digest realm="cam", nonce="n0nce", qop="auth", algorithm={folder[0]}'
            return self.reply(401, "text/plain", b"", challenge)
        frames = [data for data, _ in clip(kind, "mjpeg", frames=20)]
        if form == "jpg":
            return self.reply(200, "image/jpeg", frames[0])
        self.reply(200, "multipart/x-mixed-replace; boundary=frame")
        with suppress(OSError):
            for number, frame in enumerate(cycle(frames)):
                length = f"Content-Length: {len(frame)}"
                head = f"--frame\r\nContent-Type: image/jpeg\r\n{length}\r\n\r\n"
                self.wfile.write(head.encode() + frame + b"\r\n")
                if form == "burst" and number == 8:
                    self.rfile.read()
                time.sleep((form != "burst") / FPS)
        return None

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        now = datetime.now(UTC) + CLOCK_SKEW
        if "GetSystemDateAndTime" in request:
            clock = "<{0}><Time><Hour>{1:%H}</Hour><Minute>{1:%M}</Minute><Second>{1:%S}</Second>"
            clock += "</Time><Date><Year>{1:%Y}</Year><Month>{1:%m}</Month><Day>{1:%d}</Day>"
            clock += "</Date></{0}>"
            body = clock.format("UTCDateTime", now)
            body += clock.format("LocalDateTime", now + timedelta(hours=2))
            return self.reply(200, "application/soap+xml", _SOAP.format(body).encode())
        token = dict(re.findall(r"<(Password|Nonce|Created)[^>]*>([^<]+)", request))
        signed = b64decode(token["Nonce"]) + token["Created"].encode() + LOGIN[1].encode()
        timely = abs(datetime.fromisoformat(token["Created"]) - now) < timedelta(seconds=30)
        if timely and token["Password"] == b64encode(hashlib.sha1(signed).digest()).decode():
            body = "<Manufacturer>Acme</Manufacturer><Model>DX-40</Model>"
            return self.reply(200, "application/soap+xml", _SOAP.format(body).encode())
        self.server.refusals += 1
        fault = _SOAP.format("<e:Fault><e:Value>ter:NotAuthorized</e:Value></e:Fault>")
        return self.reply(400, "application/soap+xml", fault.encode())

    def reply(self, code, kind, body=None, challenge=None):
        self.send_response(code)
        self.send_header("Content-Type", kind)
        if body is not None:
            self.send_header("Content-Length", len(body))
        if challenge:
            self.send_header("WWW-Authenticate", challenge)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@contextmanager
def web_server(port=0, host="", tls=None, front_status=200):
    class Server(ThreadingHTTPServer):
        request_queue_size, refusals = 64, 0

        def server_bind(self):  # The standard one looks its own name up.
            self.socket.bind(self.server_address)

    with Server((host, port), WebCamera) as server:
        server.front_status = front_status
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def announce_onvif(lan, machine, port, hardware):
    match = (
        "<Types>dn:NetworkVideoTransmitter</Types>"
        f"<Scopes>onvif://www.onvif.org/name/Acme onvif://www.onvif.org/hardware/{hardware}</Scopes>"
        f"<XAddrs>http://{machine.address}:{port}/onvif/device_service</XAddrs>"
    )
    server = lan.serve_datagrams(machine, 3702, lambda _: _SOAP.format(match).encode())
    group = socket.inet_aton("239.255.255.250") + socket.inet_aton(machine.address)
    server.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
