"""What the camera skills say about a diagnosis."""

import re
from typing import Any

from nora.language.phrasing import listing, sentence, the
from supervisor.skills.network import own_faults

Status = dict[str, Any]

EACH_ALOUD = 5  # Past this many, cameras with the same fault share a sentence.
CODECS = {"h264": "H.264", "hevc": "H.265", "mjpeg": "JPEG"}
FAULTS = {
    "unresolved": "their names don't resolve",
    "silent": "they don't answer",
    "port closed": "their ports are closed",
    "hangs": "they hang",
    "wrong password": "they refuse the password",
    "wrong path": "they have no stream at that path",
    "no frames": "they send no frames",
    "black": "their pictures are black",
    "frozen": "their pictures are frozen",
    "error": "they answer with errors",
}
ADVICE = {
    "unresolved": "Check the spelling of its host name, or list it by IP address.",
    "silent": "Check its power and its cable or Wi-Fi, and whether its address has changed.",
    "port closed": "The device is on, so check that streaming is switched on, and on which port.",
    "hangs": "Try switching it off and on again.",
    "wrong password": "Correct the login in the inventory, and check the path too. If you have "
    'changed it on the camera instead, say "try the password again".',
    "wrong path": "Check the path in its URL. If it comes through a recorder, the camera behind "
    "that may be down.",
    "no frames": "Try restarting it, and check that it doesn't have too many viewers.",
    "black": "Check for something over the lens, privacy mode, or a failed night light.",
    "frozen": "Try restarting it, and the recorder if it goes through one.",
    "error": "Check the port and the start of its URL, and then try restarting it.",
}


def camera_name(name: str) -> str:
    """ "the garden camera", but "camera 3" and "the doorbell cam"."""
    spoken = name.replace("_", " ")
    if re.match(r"(?i)cam(era)?(\b|\d)", spoken):
        return spoken
    return the(spoken if re.search(r"(?i)(cam|\bcamera)\b", spoken) else f"{spoken} camera")


def state_of(status: Status, past: bool = False) -> str:
    name, detail, be = camera_name(status["name"]), status["detail"], "was" if past else "is"
    if status["ok"] is None:
        return own_faults([status | {"name": name}], "camera", past)[0]
    if status["ok"]:
        return sentence(f"{name} {be} working")
    return sentence(f"{name} {be} {_failing(status)}: {detail}")


def _failing(status: Status) -> str:
    return "offline" if status["status"] == "offline" else "not working"


def picture_of(status: Status) -> str:
    codec = CODECS.get(status["codec"], status["codec"].upper())
    rate = f", at {status['fps']:.0f} frames a second" if (status["fps"] or 0) >= 1.5 else ""
    return f"It sends {codec}, {status['width']} by {status['height']}{rate}."


def faults(found: list[Status], past: bool = False) -> list[str]:
    bad = [status for status in found if status["ok"] is False]
    groups: dict[str, list[Status]] = {}
    for status in bad:
        groups.setdefault(status["verdict" if len(bad) > EACH_ALOUD else "name"], []).append(status)
    unknown = [status | {"name": camera_name(status["name"])} for status in found]
    return [
        *(_alike(group, past) for group in groups.values()),
        *own_faults(unknown, "camera", past),
    ]


def _alike(group: list[Status], past: bool) -> str:
    if len(group) == 1:
        return state_of(group[0], past)
    verdict, names = group[0]["verdict"], [status["name"].replace("_", " ") for status in group]
    state = _failing(group[0])
    return sentence(f"{listing(names)} {'were' if past else 'are'} {state}: {FAULTS[verdict]}")


def summary(found: list[Status]) -> str:
    if len(found) < 2:
        return state_of(found[0]) if found else "That leaves no cameras to check."
    good = sum(status["ok"] is True for status in found)
    if good == len(found):
        return "Both cameras are working." if good == 2 else f"All {good} cameras are working."
    tally = f"{good or 'None'} of {len(found)} cameras {'is' if good < 2 else 'are'} working."
    unsure = not good and any(status["ok"] is None for status in found)
    return " ".join([*[tally] * (not unsure), *faults(found)])
