"""A furnished home of a given size, with its devices, cameras, music and history."""

import json
import os
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.home import devices, ready
from tests.support.appliance import Appliance
from tests.support.browser import ANY_PORT
from tests.support.cameras import Rtsp, inventory
from tests.support.everyday import write_sound
from tests.support.household import Household

STREAMS = 4  # Each is read as many cameras, as a recorder's would be.
SETTINGS = """
[data]
megabytes = 1000
[routines."rounds"]
do = ["is the NAS up?", "turn off lamp 1 in the study"]
"""


class Size(NamedTuple):
    devices: int
    cameras: int
    hosts: int
    tracks: int
    kept: int  # Of each: timers, items on a list, facts and watches.
    ended_goals: int
    rows: int


SMALL = Size(devices=20, cameras=4, hosts=5, tracks=100, kept=2, ended_goals=20, rows=1_000)
LARGE = Size(500, 200, 200, 5_000, 40, 2_000, 1_000_000)


@contextmanager
def furnished(size):
    """A Nora that is not running, and has been lived with."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Rtsp() as rtsp,
        Household(Path(folder, "broker"), devices(size.devices)) as household,
    ):
        streams = [rtsp.publish(f"s{n}") for n in range(STREAMS)]
        cameras = ["garden", *(f"unit {n}" for n in range(1, size.cameras))]
        hosts = ["NAS", *(f"box {n}" for n in range(1, size.hosts))]
        files = {
            "cameras.csv": inventory(**{c: streams[n % STREAMS] for n, c in enumerate(cameras)}),
            "hosts.csv": "name,address\n"
            + "".join(f"{host},127.0.0.{n}\n" for n, host in enumerate(hosts, 1)),
        }
        with Appliance(
            Path(folder, "nora"), household.settings + ANY_PORT + SETTINGS, files
        ) as nora:
            _add_music(nora.home / "music", size.tracks)
            household.report_all(retain=True)
            with nora.start().client() as client:
                _live_with(client, size.kept)
            nora.kill()
            _repeat_history(nora.home / "cell.db", size)
            yield nora


def _add_music(folder, tracks):
    tone = write_sound(folder.parent / "tone.mp3", 10)
    for n in range(tracks):
        path = folder / f"Artist {n // 100}/Album {n // 10}/{n % 10:02} Song {n}.mp3"
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(tone, path)


def _live_with(client, kept):
    ready(client)
    for n in range(1, kept + 1):
        client.call("clock.timer", seconds=7200 + 60 * n, name=f"batch {n}")
        client.call("lists.add", items=[f"spare part {n}"])
        client.say(f"remember that parcel {n} is on shelf {n}")
        client.start(f"watch box {n}")
    for text in ("remember that the ladder is in the shed", "put the lights on a board"):
        client.say(text, wait=True)


def _repeat_history(path, size):
    """Copies of what really happened, as a million requests would take hours."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA cache_size = -100000")
        ended = "SELECT value, at FROM keys WHERE json_extract(value, '$.status') = 'done'"
        goal, at = db.execute(f"{ended} AND key GLOB 'goals/*'").fetchone()
        for name in (f"old{n}" for n in range(size.ended_goals)):
            row = f"goals/{name}", json.dumps(json.loads(goal) | {"id": name}), at - 1
            db.execute("INSERT INTO keys VALUES ('system', ?, ?, ?, 'supervisor', NULL)", row)
            db.execute("INSERT INTO cells VALUES (?, 'system', '[]', '{}', '[]')", [name])
        while (missing := size.rows - db.execute("SELECT count(*) FROM entries").fetchone()[0]) > 0:
            db.execute(
                "INSERT INTO entries SELECT NULL, cell, stream, value, at, writer FROM entries"
                " LIMIT ?",
                [missing],
            )
        db.execute("UPDATE cursors SET seq = (SELECT max(seq) FROM entries)")
