"""What a camera is called, and which streams are the same camera."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from surfaces.cameras.camera import Camera

_LIGHT = "sub|low|lo|sd|lq|detect|fluent|medium|balanced|secondary"
_FULL = "main|high|hi|hd|fhd|uhd|hq|record|rec|clear|full|primary|live|[248]k|\\d{3,4}p"
_OTHER = "mjpeg|jpeg|snapshot|h26[45]|hevc|rtsp|flv|webrtc|audio|talk|(?:two|2) ?way|stream ?[012]?"
_STREAM_WORD = rf"(?:(?:{_LIGHT}|{_FULL})(?: ?(?:stream|res|quality))?\d?|{_OTHER})"
_STREAM_ENDING = re.compile(rf"(?i)(?: {_STREAM_WORD}){{1,3}} ?$")
_STREAM_OPENING = re.compile(r"(?i)(?:(?:main|sub) ?stream|sub|hd|sd|hq|lq) ")
_IS_SUB = re.compile(r"(?i)(?<![a-z])(sub|substream|detect)(?![a-z])")
_IS_LIGHT = re.compile(rf"(?i)(?<![a-z])({_LIGHT}|mjpeg|jpeg|snapshot|audio)(stream|res)?(?![a-z])")
# How Reolink, Dahua and Hikvision write a channel and, apart from it, one of its streams.
_CHANNEL = re.compile(
    r"(?i)(?:preview_|channel=?|camera=|/(?:ch?|cam(?:era)?)_?|channels/)0*(\d+?)(?:0\d\b)?(?!\d)"
)
_QUALITY = re.compile(
    r"(?i)(preview_\d+_|channel\d+_)(?:main|sub|ext)|(subtype=)\d+|(channels/\d+)0\d\b"
)
_CAMERA_WORD = re.compile(r"(?i)(?<![a-z])cam(era)?(?![a-z])|cam(era)?$")


def one_for_each_camera(rows: Mapping[str, Camera]) -> dict[str, Camera]:
    """Streams at one host are one camera if their names, or their maker's paths, say so.

    A false match would hide a dead camera, so "stairs high" and "stairs low" do not match if they
    are on two channels.
    """
    groups: list[list[Camera]] = []
    known: dict[tuple[object, ...], list[Camera]] = {}
    for camera in sorted(rows.values(), key=lambda camera: bool(_IS_SUB.search(camera.name))):
        by_stem = (camera.host, _stem(camera.name).casefold())
        by_name = (*by_stem, _channel(camera))
        by_path = (camera.host, camera.port, _QUALITY.sub(r"\1\2\3", camera.path))
        alike = [c for c in known.get(by_path, ()) if c.path != camera.path]
        group = known.get(by_name) or (known[by_path] if alike else [])
        if not group and _IS_SUB.search(camera.name):
            group = known.get(by_stem, [])
        if not group:
            groups.append(group)
        group.append(camera)
        known.setdefault(by_name, group)
        known.setdefault(by_stem, group)
        if _QUALITY.search(camera.path):
            known.setdefault(by_path, group)
    merged: dict[str, Camera] = {}
    taken = {name.casefold() for name in rows}
    places = {name: place for place, name in enumerate(rows)}
    for group in sorted(groups, key=lambda group: places[group[0].name]):
        camera = _merged(group, taken) if group[1:] else group[0]
        merged[camera.name] = camera
        taken.add(camera.name.casefold())
    return merged


def _stem(name: str) -> str:
    spaced = re.sub(r"[_.()-]", " ", name)  # Of the same length.
    if ending := _STREAM_ENDING.search(spaced):
        return name[: ending.start()].rstrip(" _.(-") or name
    opening = _STREAM_OPENING.match(spaced)
    return name[opening.end() :] or name if opening else name


def _channel(camera: Camera) -> int:
    """Counted from 1. Reolink's `channel0_main.bcs` counts from 0."""
    found = _CHANNEL.search(camera.path)
    return int(found[1][:6]) + (".bcs" in camera.path) if found else 1


def _merged(streams: list[Camera], taken: set[str]) -> Camera:
    """Checked by its main stream, and called by what the streams' names share."""
    main = min(streams, key=lambda c: (bool(c.unreadable), bool(_IS_LIGHT.search(c.name))))
    own, stem = [stream.name for stream in streams], _stem(main.name)
    name = stem if stem in own or stem.casefold() not in taken else main.name
    aliases = dict.fromkeys([main.name, *own, *(a for stream in streams for a in stream.aliases)])
    model = next((stream.model for stream in streams if stream.model), "")
    return replace(main, name=name, model=model, aliases=tuple(a for a in aliases if a != name))


def spoken_names(rows: Mapping[str, Camera]) -> dict[str, str]:
    """People drop the last word of "Garden Camera", and say "camera two" for `cam02`."""
    own = {name: name for name in rows}
    own |= {a: name for name, camera in rows.items() for a in camera.aliases if a not in rows}
    taken, forms = {_bare(name) for name in own}, defaultdict[str, set[str]](set)
    for written, name in own.items():
        spaced = re.sub(r"(?<=[A-Za-z])(?=\d)|[_-]", " ", written)
        spaced = re.sub(r"\b0+(?=\d)", "", spaced)
        for word in ("camera", "cam", ""):
            form = " ".join(_CAMERA_WORD.sub(f" {word} ", spaced).split()).lower()
            if re.search(r"[^\W\d]", form) and _bare(form) not in taken:
                forms[form].add(name)
    return own | {form: min(names) for form, names in forms.items() if len(names) == 1}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
