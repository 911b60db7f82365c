"""Reading the owner's list of cameras."""

from pathlib import Path

from nora.files import Named, read_named
from surfaces.cameras.camera import Camera, parse_camera
from surfaces.network.hosts import within_limit

COLUMNS = {
    "name": ("cameraname", "camera", "label", "location", "device"),
    "url": (
        *("rtspurl", "streamurl", "cameraurl", "rtsp", "stream", "uri", "link", "source"),
        *("address", "ipaddress", "ip", "host", "hostname"),
    ),
    "model": ("modelnumber", "modelno", "modelname", "cameramodel", "makemodel", "makeandmodel"),
    "user": ("username", "login"),
    "password": ("pass", "pwd"),
}


def read_inventory(path: Path) -> Named[Camera]:
    if path.suffix.lower() in (".yml", ".yaml"):
        from surfaces.cameras.recorders import read_recorder

        return within_limit(path, read_recorder(path))
    return within_limit(path, read_named(path, COLUMNS, ("name", "url"), _camera))


def _camera(row: dict[str, str]) -> Camera:
    return parse_camera(row["name"], row["url"], row["model"], row["user"], row["password"])
