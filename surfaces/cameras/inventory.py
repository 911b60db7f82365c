"""Reading the owner's list of cameras."""

from pathlib import Path

from nora.tables import Named, Remark, read_named
from surfaces.cameras.camera import Camera, parse_camera
from surfaces.cameras.naming import one_for_each_camera
from surfaces.network.hosts import within_limit

_ADDRESS = ("ipaddress", "ip", "ipaddr", "cameraip", "host", "hostname")
COLUMNS = {
    "name": ("cameraname", "camera", "label", "location", "device"),
    "url": (
        *("rtspurl", "streamurl", "cameraurl", "mainurl", "mainstream", "mainstreamurl"),
        *("rtsp", "stream", "uri", "link", "source", "address", *_ADDRESS),
    ),
    "address": _ADDRESS,  # Beside a URL.
    "port": ("rtspport", "streamport", "portnumber", "portno"),
    "path": ("rtsppath", "streampath", "urlpath"),
    "protocol": ("scheme", "proto"),
    "channel": ("channelnumber", "channelno", "ch"),
    "model": ("modelnumber", "modelno", "modelname", "cameramodel", "makemodel", "makeandmodel"),
    "user": ("username", "login", "userid"),
    "password": ("pass", "pwd", "passwd"),
}


def read_inventory(path: Path, recorder: str = "") -> Named[Camera]:
    """`recorder` is the host whose configuration the file is, if the owner has said."""
    if path.suffix.lower() in (".yml", ".yaml", ".json"):
        from surfaces.cameras.recorders import read_recorder

        table = read_recorder(path, recorder)
    else:
        table = read_named(path, COLUMNS, "url", _camera)
    listed = within_limit(path, table).rows
    rows = one_for_each_camera(listed)
    for name, camera in rows.items():
        if streams := [alias for alias in camera.aliases if alias in listed]:
            streams += [name] * (name in listed)
            table.unused.append(f"{path}: {' and '.join(sorted(streams))} are one camera, {name}")
        if camera.unreadable:
            table.unused.append(f"{path}: {name} is listed, but {camera.unreadable}")
    return table._replace(rows=rows)


def _camera(row: dict[str, str], remark: Remark) -> Camera:
    url, address = row["url"], row["address"]
    if address and not row["path"] and "://" not in url and address not in url:
        return parse_camera(row["name"], address, row | {"path": url}, remark)  # IP, and Stream.
    if address.lower() not in url.lower():
        remark("the url has another host, so the address beside it is not used")
    return parse_camera(row["name"], url, row, remark)
