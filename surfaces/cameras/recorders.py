"""The cameras in Frigate's or go2rtc's configuration."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from yaml import MappingNode, Node

from nora.errors import BadInput
from nora.tables import Named, is_off
from surfaces.cameras.camera import Camera
from surfaces.cameras.restreams import Restreams
from surfaces.cameras.yaml_nodes import Document, line_of, text_of
from surfaces.network.hosts import checked_name


def read_recorder(path: Path, host: str = "") -> Named[Camera]:
    file = Document(path)
    restreams = Restreams(file, host)
    cameras = file.fields(listed := file.at(file.root, "cameras"))
    if listed and listed.value and not cameras:
        raise BadInput(f"{path}, line {line_of(listed)}: cameras must be a mapping, by name")
    if not (cameras or restreams.streams):
        raise BadInput(f"{path}, line 1: it has neither Frigate's cameras nor go2rtc's streams")
    rows, skipped = dict[str, Camera](), list[str]()

    def read(entries: dict[str, Node], camera_of: Callable[[str, Node], Camera | None]) -> None:
        for name, node in entries.items():
            try:
                if camera := camera_of(checked_name(name), node):
                    rows[name] = camera
            except ValueError as error:
                skipped.append(f"{path}, line {line_of(node)}: {error}")

    if cameras:
        read(cameras, lambda name, node: _frigate_camera(file, restreams, name, node))
        _name_spare_streams(file, restreams, cameras)
        rows = _by_friendly_name(file, cameras, rows)
    else:
        read(restreams.streams, lambda name, _: restreams.camera(name, name))
        rows = restreams.without_copies(rows)
    return Named(rows, skipped, file.remarks.all())


def _inputs(file: Document, camera: Node) -> list[str]:
    """The paths, with that of the `detect` input first, since it is the lightest."""
    inputs = file.items(file.at(camera, "ffmpeg", "inputs"))
    inputs = sorted(
        inputs, key=lambda i: "detect" not in map(text_of, file.items(file.at(i, "roles")))
    )
    return [path for entry in inputs if (path := text_of(file.at(entry, "path")))]


def _frigate_camera(file: Document, restreams: Restreams, name: str, node: Node) -> Camera | None:
    remark, off = file.remark_on(node), is_off(text_of(file.at(node, "enabled")))
    if any(file.at(p, "enabled") for p in file.fields(file.at(node, "profiles")).values()):
        remark(f"a profile switches {name} on or off, and I don't know which profile is active")
    if off:
        remark(f"{name} is not enabled, and is left out")
        return None
    if not isinstance(node, MappingNode) or not (paths := _inputs(file, node)):
        raise ValueError(f"{name} has no ffmpeg input with a path")
    camera = restreams.behind_input(name, paths[0])
    others = (restreams.behind_input(name, path) for path in paths[1:] if camera.unreadable)
    return next((other for other in others if not other.unreadable), camera)


def _name_spare_streams(file: Document, restreams: Restreams, cameras: dict[str, Node]) -> None:
    used = set(cameras)  # Frigate shows the stream that has a camera's name.
    for node in cameras.values():
        used |= {restreams.stream_in(path) for path in _inputs(file, node)}
        live = file.fields(file.at(node, "live"))
        used |= {
            *map(text_of, [live.get("stream_name"), *file.fields(live.get("streams")).values()])
        }
    used |= restreams.followed
    for name, node in restreams.streams.items():
        if name not in used:
            file.remark_on(node)(f"the stream {name[:100]} is no camera's, and is left out")


def _by_friendly_name(
    file: Document, cameras: dict[str, Node], rows: dict[str, Camera]
) -> dict[str, Camera]:
    named, taken = dict[str, Camera](), {name.casefold(): name for name in rows}
    for name, camera in rows.items():
        friendly = " ".join(text_of(file.at(cameras[name], "friendly_name")).split())
        if friendly not in ("", "null", "~", name):
            try:
                if taken.setdefault(checked_name(friendly).casefold(), name) != name:
                    raise ValueError("another camera has it")
                camera = replace(camera, name=friendly, aliases=(name,))
            except ValueError as error:
                file.remark_on(cameras[name])(f"the friendly_name of {name} is not used: {error}")
        named[camera.name] = camera
    return named
