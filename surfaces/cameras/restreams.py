"""go2rtc's streams, alone or inside Frigate, and the camera behind each.

The file speaks from the recorder's machine, so its `127.0.0.1:8554` is not Nora's, nor a camera.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from yaml import ScalarNode

from nora.secrets import secret
from surfaces.cameras.camera import PORT_ONLY, PORTS, Camera, parse_camera
from surfaces.cameras.yaml_nodes import Document, text_of
from surfaces.network.hosts import url_path

MAX_SOURCE_LENGTH = 4_000
RESTREAM_PORT = 8554
OWN_PORTS = (RESTREAM_PORT, 1935, 1984, 5000, 8971)  # Where go2rtc and Frigate listen by default.
LOOPBACK = ("127.0.0.1", "localhost", "::1", "0.0.0.0")
_READABLE = (*PORTS, *PORT_ONLY, "rtspx", "httpx")
_VARIABLE = re.compile(r"\$\{([\w.-]+)(?::-?([^{}]*))?\}|\{(FRIGATE_\w+)\}|\{\{|\}\}")
_OPTIONS = re.compile(r"(#([a-z_]+=[^#@]*|backchannel|hardware|async))+$")
_NO_VIDEO = re.compile(r"#media=audio(#|$)|^(?!.*#video)ffmpeg:.*#audio")
_NOT_DIRECT = re.compile(r"#header=|#transport=ws")
_URL = re.compile(r"(?i)(\w+)://(?:[^/]*@)?\[?([\w.-]+|::1)\]?(?::(\d{1,5}))?(?:/(.*))?$")
_NO_RECORDER = "I can't find its recorder until you set recorder under cameras in the settings"


class Restreams:
    def __init__(self, file: Document, host: str) -> None:
        """`host` is the recorder's, or empty if it is not known."""
        self._file, self._host = file, host
        top = file.fields(file.root)
        self._in_frigate = "cameras" in top or "go2rtc" in top
        go2rtc = top.get("go2rtc") if file.fields(top.get("go2rtc")) else file.root
        self.streams = file.fields(file.at(go2rtc, "streams"))
        if go2rtc is not file.root and "streams" in top:
            file.remark_on(top["streams"])("streams outside go2rtc are left out")
        self.followed: set[str] = set()
        self._origins: dict[str, str] = {}  # For each stream, the one that has its real source.
        own = file.fields(file.at(go2rtc, "env")) | file.fields(top.get("environment_vars"))
        self._variables = {name: text_of(node) for name, node in own.items()}
        self._rtsp = {key: text_of(n) for key, n in file.fields(file.at(go2rtc, "rtsp")).items()}
        ports = {
            m: self._port(text_of(file.at(go2rtc, m, "listen"))) for m in ("rtsp", "api", "rtmp")
        }
        self._restream_port = ports["rtsp"] or RESTREAM_PORT
        self._own_ports = {*OWN_PORTS, *filter(None, ports.values())}

    def behind_input(self, name: str, path: str) -> Camera:
        """The camera behind one of Frigate's inputs."""
        path = self._expand(path)
        stream, url = self.stream_in(path), _URL.match(path)
        if not (url and stream):
            return self._direct(name, path, raw=True)
        # A bare name is a container's, which only the recorder's machine knows.
        if url[2].lower() in LOOPBACK or "." not in url[2]:
            return self.camera(name, stream)
        return replace(parse_camera(name, path, raw=True), relayed=True)

    def stream_in(self, source: str) -> str:
        """The stream that a URL asks this recorder for, if it does."""
        if not (url := _URL.match(source)) or self._port_of(url) not in self._own_ports:
            return ""
        asked = re.search(r"[?&]src=([^&#]+)", rest := url[4] or "")
        stream = unquote(asked[1] if asked else re.split("[?#]", rest)[0].rstrip("/"))
        return stream if stream in self.streams else ""

    def camera(self, name: str, stream: str) -> Camera:
        """By the first source that Nora can read; failing that, through the recorder."""
        others = []
        for origin, source in self._sources(stream):
            self._origins.setdefault(stream, origin)
            if not (camera := self._source(name, source)).unreadable:
                self._origins[stream] = origin
                return camera
            others.append(camera)
        if self._host:
            user, password = (self._expand(self._rtsp.get(k, "")) for k in ("username", "password"))
            place = self._host, self._restream_port, url_path(stream)
            return Camera(name, "", "rtsp", *place, user, password, relayed=True)
        pushed = Camera(name, unreadable="I can't check a stream that has no source")
        return min(others, key=lambda camera: not camera.host, default=pushed)

    def without_copies(self, rows: dict[str, Camera]) -> dict[str, Camera]:
        """A stream that is only made from another is one more name for that camera."""
        kept = dict(rows)
        for name in rows:
            origin = self._origins.get(name, name)
            if origin != name and origin in kept:
                aliases = (*kept[origin].aliases, name, *kept.pop(name).aliases)
                kept[origin] = replace(kept[origin], aliases=aliases)
                self._file.remark_on(self.streams[name])(f"{name} is the same camera as {origin}")
        return kept

    def _sources(self, stream: str) -> Iterator[tuple[str, str]]:
        """A stream's sources of video, and then those of the streams that it is made from."""
        file, names = self._file, [stream]
        for name in names:
            self.followed.add(name)
            node = self.streams[name]
            for entry in file.items(file.fields(node).get("url", node)):
                if not isinstance(entry, ScalarNode):
                    raise ValueError(f"a source of {name[:100]} is not text; check its indentation")
                source = self._expand(text_of(entry))
                plain = _OPTIONS.sub("", source).removeprefix("ffmpeg:").strip()
                url = _URL.match(plain)
                looped = self.stream_in(plain) if url and url[2].lower() in LOOPBACK else ""
                if other := plain if plain in self.streams else looped:
                    self.followed.add(other)
                    names += [other] * (other not in names and not _NO_VIDEO.search(source))
                elif plain not in ("", "null", "~") and not _NO_VIDEO.search(source):
                    yield name, source

    def _source(self, name: str, source: str) -> Camera:
        if _NOT_DIRECT.search(source):
            return Camera(name, unreadable="I can't check a source with a header or a tunnel")
        url = _OPTIONS.sub("", source)
        camera = self._direct(name, url.removeprefix("ffmpeg:").strip(), raw=False)
        if url.startswith(("rtsps:", "rtspx:")) and camera.port == PORTS["rtsps"]:
            return camera if f":{camera.port}" in url else replace(camera, port=554)  # go2rtc's.
        return camera

    def _direct(self, name: str, source: str, raw: bool) -> Camera:
        scheme = re.match(r"[A-Za-z][A-Za-z0-9]{1,11}(?=:)", source)
        if not scheme or scheme[0].lower() not in _READABLE:
            kind = f"{scheme[0].lower()} streams" if scheme else "a recorder's files or devices"
            return Camera(name, unreadable=f"I can't check {kind}")
        camera = parse_camera(name, source.replace("//0.0.0.0", "//127.0.0.1"), raw=raw)
        if camera.host not in LOOPBACK:
            return camera
        if self._host:
            return replace(camera, host=self._host, relayed=True)
        if camera.port in self._own_ports:
            return Camera(name, unreadable=_NO_RECORDER)
        return replace(camera, maybe_elsewhere=True)

    def _port(self, listen: str) -> int | None:
        found = re.search(r":(\d{1,5})$", _VARIABLE.sub(lambda v: self._value(v) or "", listen))
        return int(found[1]) if found else None

    def _port_of(self, url: re.Match[str]) -> int | None:
        return int(url[3]) if url[3] else PORTS.get(url[1].lower())

    def _value(self, found: re.Match[str]) -> str | None:
        """The file's own variables come first, as they do for both recorders."""
        if not (name := found[1] or found[3]):
            return found[0][0] if self._in_frigate else found[0]  # Frigate's escape for a brace.
        return self._variables[name] if name in self._variables else secret(name) or found[2]

    def _expand(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            if (known := self._value(found)) is None:
                raise ValueError(f"the variable {(found[1] or found[3])[:100]} is not set")
            return known

        if len(text) > MAX_SOURCE_LENGTH:
            raise ValueError(f"a source is longer than {MAX_SOURCE_LENGTH:,} characters")
        return _VARIABLE.sub(value, text)[:MAX_SOURCE_LENGTH]
