"""The cameras surface."""

import asyncio
import time
import zlib
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

from nora.bus.invocation import Invocation
from nora.cell import Cell
from nora.errors import BadInput, NoraError
from nora.listed import Listed
from nora.policy import DISPLAY
from nora.redaction import redact
from nora.settings import Settings
from nora.settings.cameras import CamerasSettings
from nora.settings.network import NetworkSettings
from nora.surface import Surface, reads
from surfaces.cameras import discovery
from surfaces.cameras.camera import Camera
from surfaces.cameras.inventory import read_inventory
from surfaces.cameras.naming import spoken_names
from surfaces.cameras.prober import Prober
from surfaces.cameras.refusals import Refusals
from surfaces.network.hosts import Address, listed_host, listed_name, read_hosts
from surfaces.network.ledger import SOURCE_GONE, Ledger, Status, Until
from surfaces.network.reach import names_by_address
from surfaces.network.round import Target, run_round
from surfaces.network.surface import look_at_host, require_person

LOCK_OUT_SECONDS = 30 * 60  # How long makers count refused logins.
OFFLINE = ("unresolved", "silent", "port closed", "hangs")  # With other faults it does answer.
WITH_A_PICTURE = ("healthy", "black", "frozen")
HELD = "it refused the password earlier, so I haven't sent it again"
_UNSEEN = dict.fromkeys(("codec", "width", "height", "fps"))
_KEPT = ("status", "history", "snapshot", "model", "refused", "refused-onvif")


class CamerasSurface(Surface):
    name = "cameras"

    def __init__(self, settings: Settings, cell: Cell) -> None:
        super().__init__(settings, cell)
        options, self._network = settings.of(CamerasSettings), settings.of(NetworkSettings)
        default = self.home.root / "cameras.csv"
        read = partial(read_inventory, recorder=options.recorder)
        self._inventory = Listed(options.inventory, default, read, self._publish)
        self._logins: dict[str, str] = {}
        self._ledger, self._prober = Ledger(self), Prober(options.timeout)
        # Many cameras keep separate accounts for ONVIF, so its refusal says nothing of the stream.
        self._refusals = Refusals(self, "refused", self._inventory)
        self._onvif_refusals = Refusals(self, "refused-onvif", self._inventory)
        if not options.probe:
            self.effectors = {"list": self.effectors["list"]}

    async def start(self) -> None:
        self._inventory.start(lambda problems: self.describe("problems", problems))

    async def stop(self) -> None:
        self._inventory.stop()
        self._prober.stop()

    @reads(timeout=None)
    async def check(
        self,
        call: Invocation,
        cameras: list[str] | None = None,
        skip: list[str] | None = None,
        hosts: list[str] | None = None,
        retry_login: bool = False,
    ) -> list[Status]:
        """Diagnose every camera, or those named, down to a decoded frame.

        `hosts` adds listed hosts to the same report. A password that was refused in the last half
        hour is not sent again, unless the inventory has changed or `retry_login` is set.
        """
        # By the time that a call is sent again, some of its cameras may have left the list.
        for name in () if (saved := self._saved(call)) else (*(cameras or ()), *(skip or ())):
            self._camera(name)
        addresses: dict[str, Address] = {}
        known = dict(self._inventory.rows)

        def wanted() -> list[Target]:
            rows, args = self._inventory.rows, call.args
            known.update(rows)
            if set(args["hosts"] or ()) - set(addresses):
                addresses.update(self._addresses(args["hosts"]))
            chosen = rows if args["cameras"] is None else _among(args["cameras"], rows)
            skipped = _among(args["skip"] or (), rows)
            names = [("camera", name) for name in chosen if name not in skipped]
            return names + [("host", name) for name in args["hosts"] or ()]

        async def look(target: Target) -> Status:
            kind, name = target
            if kind == "camera":
                hold = 0 if retry_login else LOCK_OUT_SECONDS
                while True:
                    status = await self._look(camera := known[name], hold)
                    known[name] = self._inventory.rows.get(name, camera)
                    if known[name] == camera:  # Or it was edited meanwhile.
                        return status
            return await look_at_host(name, addresses[name], self._network.timeout)

        if cameras is None or len(cameras) > 1:
            self.believe("checked", time.time())
        return await run_round(call, wanted, look, partial(self._save, call), saved)

    @reads(timeout=None)
    async def snapshot(self, call: Invocation, camera: str) -> dict[str, Any]:
        """Take one picture from a camera. `image` is a JPEG as a data URL."""
        source = self._camera(camera)
        found = await self._probe(source, LOCK_OUT_SECONDS, snapshot=True)
        # A board's table must agree with its picture.
        verdict = self.belief(f"status/{source.name}", {}).get("verdict")
        if "image" not in found:
            if verdict != found["verdict"]:
                self._record(self._status(source, found))
            raise NoraError(found["detail"])
        if verdict not in (None, *WITH_A_PICTURE):
            self._record(await self._look(source, LOCK_OUT_SECONDS))
        picture = {"name": source.name} | {key: found[key] for key in ("image", "width", "height")}
        if call.caller != DISPLAY:  # A board asks every few seconds, which would wear the card out.
            self.believe(f"snapshot/{source.name}", picture)
        return picture

    @reads(timeout=30)
    async def identify(self, camera: str) -> dict[str, str]:
        """Ask a camera for its maker, model and firmware, by ONVIF."""
        source = self._camera(camera)
        if any(
            kind.holds(source, LOCK_OUT_SECONDS) for kind in (self._refusals, self._onvif_refusals)
        ):
            raise NoraError(HELD)
        onvif = await asyncio.to_thread(import_module, "surfaces.cameras.onvif")
        try:
            found: dict[str, str] = await onvif.identify(source, self._network.timeout)
        except onvif.LoginRefused:
            self._onvif_refusals.note(source, refused=True)
            raise
        self.believe(f"model/{source.name}", found["model"])
        return {"name": source.name} | found

    @reads()
    async def discover(self, call: Invocation) -> list[dict[str, Any]]:
        """Find the ONVIF cameras on Nora's own subnet. No login is sent. A model may not."""
        require_person(call, "look for cameras")
        rows = self._inventory.rows
        listed = {c.host: name for name, c in rows.items() if c.host and not c.relayed}
        names = await names_by_address(listed, self._network.timeout)
        found = [c | {"listed_as": names.get(c["address"])} for c in await discovery.on_subnet()]
        self.believe("discovered", found)
        return found

    @reads(endless=True)
    async def watch(self, call: Invocation, camera: str, until: Until = "up") -> Status:
        """Wait until a camera steadily works, fails or changes; or report changes until stopped."""

        async def look() -> Status:
            if (source := self._camera(camera)).unreadable:
                raise NoraError(source.unreadable)
            return await self._look(source, hold=float("inf"))

        return await self._ledger.watch(look, until, self._network.watch_every, call)

    def _camera(self, wanted: str) -> Camera:
        rows = self._inventory.rows
        if (name := _name_of(wanted, rows)) is None:
            raise BadInput(f"There is no camera called {wanted[:100]}")
        return rows[name]

    def _addresses(self, names: Sequence[str]) -> dict[str, Address]:
        path = self.settings.file(self._network.hosts, "hosts.csv")
        rows = read_hosts(path).rows if path else {}
        return {name: rows[listed_host(name, rows)] for name in names}

    async def _probe(self, camera: Camera, hold: float, snapshot: bool = False) -> dict[str, Any]:
        found = await self._prober.probe(camera, not self._refusals.holds(camera, hold), snapshot)
        if found.pop("held", False):
            found["detail"] = HELD
        elif found["verdict"] in ("wrong password", "no frames", *WITH_A_PICTURE):
            self._refusals.note(camera, refused=found["verdict"] == "wrong password")
        if found["verdict"] not in WITH_A_PICTURE:
            self._withdraw_picture(camera.name, found["detail"])
        return found

    def _withdraw_picture(self, name: str, cause: str) -> None:
        """Or a board would go on showing it for a camera that is dead."""
        kept = self.cell.item(f"world/{self.name}/snapshot/{name}")
        if kept and kept.value.get("fault") != cause:
            taken_at = kept.value.get("taken_at", kept.at)
            self.believe(f"snapshot/{name}", {"name": name, "fault": cause, "taken_at": taken_at})

    async def _look(self, camera: Camera, hold: float) -> Status:
        return self._status(camera, await self._probe(camera, hold))

    def _status(self, camera: Camera, found: dict[str, Any]) -> Status:
        ok = {"healthy": True, "unknown": None, SOURCE_GONE: None}.get(found["verdict"], False)
        model = camera.model or self.belief(f"model/{camera.name}", "")
        state = "offline" if found["verdict"] in OFFLINE else "faulty"
        status = {True: "online", None: "unknown"}.get(ok, state)
        known = {"name": camera.name, "status": status, "model": model, "ok": ok}
        return known | {"verdict": found["verdict"], "detail": found["detail"]} | _UNSEEN | found

    def _record(self, status: Status) -> Status:
        listed = status["name"] in self._inventory.rows
        return self._ledger.record(status) if listed else status

    def _save(self, call: Invocation, found: dict[Target, Status]) -> dict[Target, Status]:
        """Each result goes in with the call that made it, so that a restart can go on from here."""
        with self.cell.transaction(synced=False):
            for (kind, name), status in found.items():
                if kind == "camera":
                    found[kind, name] = self._record(status)
                    self.cell.put(f"journal/{self.name}/checked/{name}", {"by": call.call.id})
        return found

    def _saved(self, call: Invocation) -> dict[Target, Status]:
        prefix = f"journal/{self.name}/checked/"
        marks = (item for item in self.cell.items(prefix) if item.value["by"] == call.call.id)
        names = (item.key.removeprefix(prefix) for item in marks)
        return {("camera", n): status for n in names if (status := self.belief(f"status/{n}"))}

    def _publish(self) -> None:
        """What was known of a camera follows it to a new name, but not to a new address."""
        rows, before = self._inventory.rows, self.belief("inventory", {})
        paths = self.cell.get(key := f"journal/{self.name}/paths", {})
        unmoved = set()
        with self.cell.transaction():
            for name, camera in rows.items():
                old = next((n for n in (name, *camera.aliases) if n in before), None)
                mark = _path_mark(camera)
                if old and (before[old]["url"], paths.get(old, mark)) == (camera.origin, mark):
                    unmoved.add(name)
                    if old != name:
                        self._ledger.rename(old, name, _KEPT)
            self._ledger.keep(unmoved, _KEPT)
            # A verdict from before a new password says nothing of that one.
            logins = {name: camera.url_with_login for name, camera in rows.items()}
            same = {
                name for name in unmoved if self._logins.get(name, logins[name]) == logins[name]
            }
            self._ledger.keep(same, ["status"])
            self._logins = logins
            if paths != (marks := {name: _path_mark(camera) for name, camera in rows.items()}):
                self.cell.put(key, marks)
            self.describe("inventory", {name: camera.public() for name, camera in rows.items()})
            self.describe("problems", self._inventory.problems)
            self.offer_names(camera=spoken_names(rows))

    @reads()
    async def list(self) -> Sequence[dict[str, Any]]:
        """List the cameras in the inventory, with the model, host and port of each."""
        return [camera.public() for camera in self._inventory.rows.values()]


def _path_mark(camera: Camera) -> int:
    """Enough to notice another channel, and too little to give away a token in the path."""
    return zlib.crc32(redact(camera.path).encode()) % 4096


def _name_of(wanted: str, rows: dict[str, Camera]) -> str | None:
    if name := listed_name(wanted, rows):
        return name
    aliases = {alias: name for name, camera in rows.items() for alias in camera.aliases}
    return aliases.get(listed_name(wanted, aliases) or "")


def _among(names: Sequence[str], rows: dict[str, Camera]) -> dict[str, None]:
    return dict.fromkeys(filter(None, (_name_of(name, rows) for name in names)))
