"""The cameras in Frigate's or go2rtc's configuration.

The YAML is read as nodes rather than values: they know their lines, and `007` stays text.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from nora.errors import BadInput
from nora.files import Named, read_text
from nora.secrets import secret
from surfaces.cameras.camera import PORTS, Camera, parse_camera

MAX_DEPTH, MAX_ALIASES, MAX_VISITS = 40, 10_000, 2_000_000
_VARIABLE = re.compile(r"\$\{(\w+)(?::-?([^}]*))?\}|\{(FRIGATE_\w+)\}")
_RESTREAM = re.compile(r"rtsp://(?:[^/]*@)?(?:127\.0\.0\.1|localhost):8554/([^/?#]+)")
_OPTIONS = re.compile(r"(#(\w+=[^#@]*|backchannel|hardware))+$")

T = TypeVar("T")


def read_recorder(path: Path) -> Named[Camera]:
    config = _Config(path)
    cameras = config.fields(config.top.get("cameras"))
    if not (cameras or config.streams):
        raise BadInput(f"{path}, line 1: it has neither Frigate's cameras nor go2rtc's streams")
    table: Named[Camera] = Named({}, [])
    for name, node in (cameras or config.streams).items():
        try:
            if camera := config.frigate_camera(name, node) if cameras else config.stream(name):
                table.rows[name] = camera
        except ValueError as error:
            table.skipped.append(f"{path}, line {node.start_mark.line + 1}: {error}")
    return table


def _compose(path: Path) -> Node | None:
    text, depth, aliases = read_text(path), 0, 0
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_DEPTH or aliases > MAX_ALIASES:
                raise BadInput(f"{path}: it nests over {MAX_DEPTH} deep, or has too many aliases")
        root: Node | None = yaml.compose(text, yaml.CBaseLoader)
        return root
    except yaml.MarkedYAMLError as error:  # Its own message would quote the line.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError:
        raise BadInput(f"{path}: it holds characters that YAML does not allow") from None


def _text(node: Node | None) -> str:
    return node.value.strip() if isinstance(node, ScalarNode) else ""


class _Config:
    def __init__(self, path: Path) -> None:
        self._path, self._visits = path, 0
        self.top = self.fields(_compose(path))
        go2rtc = self.fields(self.top.get("go2rtc")) or self.top
        self.streams = self.fields(go2rtc.get("streams"))
        own = self.fields(self.top.get("env")) | self.fields(self.top.get("environment_vars"))
        self._variables = {name: _text(node) for name, node in own.items()}

    def fields(self, node: Node | None) -> dict[str, Node]:
        """A mapping's entries, with those that it merges in by `<<`."""
        found: dict[str, Node] = {}
        queue, seen = [node], set()
        for mapping in queue:
            if isinstance(mapping, MappingNode) and id(mapping) not in seen:
                seen.add(id(mapping))
                own = {_text(key): value for key, value in self._visit(mapping.value)}
                queue += self._items(own.pop("<<", None))
                found = own | found
        return found

    def frigate_camera(self, name: str, node: Node) -> Camera | None:
        """By its `detect` input, which is the lightest."""
        camera = self.fields(node)
        if _text(camera.get("enabled")).lower() in ("false", "no", "off"):
            return None
        inputs = [*map(self.fields, self._items(self.fields(camera.get("ffmpeg")).get("inputs")))]
        inputs.sort(key=lambda entry: "detect" not in map(_text, self._items(entry.get("roles"))))
        if not inputs or not (path := self._expand(_text(inputs[0].get("path")))):
            raise ValueError(f"{name} has no ffmpeg input with a path")
        # The recorder's restream is on another machine's loopback, and is not the camera.
        restream = _RESTREAM.match(path)
        if restream and (source := next(self._sources(restream[1]), None)):
            return parse_camera(name, source)
        return parse_camera(name, path, raw=True)

    def stream(self, name: str) -> Camera:
        if source := next(self._sources(name), None):
            return parse_camera(name, source)
        raise ValueError(f"{name} has no {', '.join(PORTS)} source")

    def _sources(self, stream: str) -> Iterator[str]:
        """A stream's URLs, and then those of the streams that it is made from."""
        names = [stream]
        for name in names:
            node = self.streams.get(name)
            for entry in self._items(self.fields(node).get("url", node)):
                source = self._expand(_OPTIONS.sub("", _text(entry)[:4000]))
                source = source.removeprefix("ffmpeg:")
                if source.partition("://")[0] in (*PORTS, "rtspx"):
                    yield source
                elif source in self.streams and source not in names[-MAX_DEPTH:]:
                    names.append(source)

    def _expand(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            name = found[1] or found[3]
            if (known := secret(name) or self._variables.get(name, found[2])) is None:
                raise ValueError(f"the variable {name} is not set")
            return str(known)

        return _VARIABLE.sub(value, text)

    def _items(self, node: Node | None) -> list[Node]:
        alone = [node] if node else []
        return self._visit(node.value if isinstance(node, SequenceNode) else alone)

    def _visit(self, entries: list[T]) -> list[T]:
        """Aliases let a small file be walked without end."""
        self._visits += len(entries) + 1
        if self._visits > MAX_VISITS:
            raise BadInput(f"{self._path}: its aliases or streams refer to each other too often")
        return entries
