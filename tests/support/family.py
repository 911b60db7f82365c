"""One furnished household on a held clock and bus, which reports what an utterance did to it.

Clock, lists and boards are the real surfaces. Devices and the player confirm what they are told.
Probes are never made, so that a check stays open to be steered.
"""

import sqlite3
from dataclasses import dataclass, field, replace
from datetime import datetime

from nora.goals import OPEN
from nora.language.names import Names
from nora.settings.home import HomeSettings
from nora.switching import Ruling, ruling
from surfaces.cameras.surface import CamerasSurface
from surfaces.data.surface import DataSurface
from surfaces.display.surface import DisplaySurface
from surfaces.home.adapters.zigbee import Zigbee
from surfaces.home.house import _names
from surfaces.home.registry import Registry
from surfaces.home.surface import HomeSurface
from surfaces.lists.surface import ListsSurface
from surfaces.media.surface import MediaSurface
from surfaces.network.surface import NetworkSurface
from surfaces.shell.surface import ShellSurface
from surfaces.weather.surface import WeatherSurface
from surfaces.workshop.surface import WorkshopSurface
from tests.support.everyday import Everyday
from tests.support.home_talk import NO_LINK, message
from tests.support.household import device_list

ROOMS = {
    "Living room": {"ceiling light": "light", "floor lamp": "light", "TV": "switch"}
    | {"blinds": "cover", "sensor": "temperature"},
    "Kitchen": {"ceiling light": "dimmer", "kettle": "plug", "coffee machine": "plug"}
    | {"freezer": "temperature", "window": "contact", "back door": "contact"},
    "Bedroom": {"ceiling light": "light", "bedside lamp": "light", "fan": "fan"}
    | {"curtains": "cover", "sensor": "temperature"},
    "Study": {"desk lamp": "light", "heater": "plug"},
    "Hall": {"light": "dimmer", "thermostat": "thermostat", "front door": "lock"},
    "Bathroom": {"light": "plain light", "humidity": "humidity"},
    "Porch": {"light": "plain light"},
    "Utility": {"washing machine": "plug", "dehumidifier": "plug"},
}
HOSTS = ["NAS", "printer", "router", "media server", "Proxmox"]
CAMERAS = {"garden": "RLC-810A", "garage": "C200", "porch": "M1065", "driveway": "DS-2CD"}
LISTS = {"shopping": ["milk", "bread", "eggs"], "to-do": ["call the plumber"]}
STATIONS = ["Radio Paradise", "Jazz FM"]
ARTISTS = ["The Beatles", "Queen", "Abba"]
COMMANDS = ["restart the media server", "back up the photos"]
SETTINGS = f"""
room = "living room"
home = {{ broker = "127.0.0.1", allow = ["locks"] }}
weather.location = "Leeds"
media.folder = "."
media.stations = {{ {", ".join(f'"{name}" = "http://127.0.0.1/"' for name in STATIONS)} }}
shell.folders = ["../documents"]
shell.commands = {{ {", ".join(f'"{phrase}" = "true"' for phrase in COMMANDS)} }}
"""
LATER_SECONDS = 3_600
_STEERED = ("stopped", "paused")


@dataclass
class Effect:
    name: str  # An effector, or a word such as says, asks, keeps or stopped.
    args: dict = field(default_factory=dict)
    text: str = ""
    changes: bool = False


class Family(Everyday):
    def __init__(self, root):
        (root / "documents").mkdir()
        super().__init__(root / "nora", SETTINGS, [ListsSurface])
        self.surfaces["display"] = self.attach(DisplaySurface)
        for kind in (DataSurface, WeatherSurface, WorkshopSurface):
            self.attach(kind)
        for name, items in LISTS.items():
            self.loop.run_until_complete(self.surfaces["lists"].add(items, name))
        self.attach(ShellSurface).offer_names(command={phrase: phrase for phrase in COMMANDS})
        self._player = self.attach(MediaSurface)
        self._player.offer_names(station={name: name for name in STATIONS})
        self._player.describe("now", {"state": "stopped", "title": "", "artist": ""})
        self._furnish(self.attach(HomeSurface))
        self._list(self.attach(NetworkSurface), self.attach(CamerasSurface))
        self.step()
        self._file, self._untouched = map(sqlite3.connect, (self.home.cell, ":memory:"))
        self._file.backup(self._untouched)

    def __exit__(self, *error):
        super().__exit__(*error)
        self._file.close()
        self._untouched.close()

    def afresh(self):
        """As it was furnished, with nothing said."""
        before = self.supervisor
        before.cell.close()
        self._untouched.backup(self._file)
        self.calls, self._served, self._passed = [], 0, 0
        self.loop.run_until_complete(self.clock.stop())
        self.loop.run_until_complete(self.clock.start())
        display = self.surfaces["display"]
        display._shelf.__init__(display.cell)
        self.restart()
        self.supervisor.router.paraphrases = before.router.paraphrases
        self.supervisor.beliefs.meaning = before.beliefs.meaning
        self.supervisor.beliefs.grammar = before.beliefs.grammar
        self.step()

    def _furnish(self, home):
        devices = {f"{room}/{name}": kind for room in ROOMS for name, kind in ROOMS[room].items()}
        zigbee = Zigbee(NO_LINK, [])
        zigbee.hear(message("zigbee2mqtt/bridge/devices", device_list(devices)))
        self.things = Registry([zigbee], self.settings.of(HomeSettings), {}).things
        home.believe("things", list(self.things.values()))
        home.offer_names(**_names(list(self.things.values()), []))

    def _list(self, network, cameras):
        rows = (f"{name},192.0.2.{number}\n" for number, name in enumerate(HOSTS, 10))
        (self.home.root / "hosts.csv").write_text("name,address\n" + "".join(rows))
        rows = (f"{name},rtsp://127.0.0.1/{name},{model}\n" for name, model in CAMERAS.items())
        (self.home.root / "cameras.csv").write_text("name,url,model\n" + "".join(rows))
        for surface in (network, cameras):
            self.loop.run_until_complete(surface.start())
            self.loop.run_until_complete(surface.stop())
        for name, model in CAMERAS.items():
            status = {"name": name, "status": "online", "model": model, "ok": True}
            cameras.believe(f"status/{name}", status | {"verdict": "healthy"})

    def effects(self, text):
        """All that comes of `text`, at once and within the hour."""
        made, before, facts = len(self.calls), self.supervisor.beliefs.work, self._facts()
        before, due = [goal.model_copy(deep=True) for goal in before], self.scheduled()
        reply = self.say(text)
        beliefs = self.supervisor.beliefs
        asking = beliefs.focus.clarification or any(goal.question for goal in beliefs.work)
        found = [Effect("asks" if asking else "says", text=reply), *self._steering(before)]
        found += [Effect("keeps", text=fact, changes=True) for fact in self._facts() - facts]
        found += [Effect("forgets", text=fact, changes=True) for fact in facts - self._facts()]
        new = beliefs.work[len(before) :]
        found += [Effect("watches", text=g.title) for g in new if g.pursuit.startswith("outages.")]
        begun = {call.id for i, call in enumerate(self.calls) if i < made or call.cancelled}
        found += [self._effect(call, due) for call in self.calls[made:] if call.id not in begun]
        if any(goal.wake_at for goal in beliefs.work):
            made = len(self.calls)
            self.wait(LATER_SECONDS)
            found += [self._effect(call, due, later=True) for call in self.calls[made:]]
        return found

    def _facts(self):
        return {str(item.value) for item in self.cell.items("notes/facts/")}

    def _steering(self, before):
        after = {goal.id: goal for goal in self.goals}
        for was in before:
            now = after[was.id]
            if now.status != was.status and was.status != "asking" and now.status in _STEERED:
                yield Effect(now.status, text=was.title, changes=True)
            elif was.status == "paused" and now.status in OPEN and now.status != "paused":
                yield Effect("resumed", text=was.title, changes=True)
            elif now.args != was.args:
                yield Effect("amended", text=str(now.args), changes=True)

    def _effect(self, call, due_before, **args):
        effector, args = self.effectors[call.effector], args | call.args
        if self._needs_leave(call):
            return Effect("asks", text=", ".join(call.args["devices"]))
        if call.effector == "home.promise":
            call, args = replace(call, effector="home.set"), args | {"later": True}
        if "devices" in args:
            args["devices"] = [self.things[key].full_name for key in args["devices"]]
        if call.effector == "clock.set":
            for item in (item for item in self.scheduled() if item not in due_before):
                args["at"] = f"{datetime.fromtimestamp(item['due']):%a %H:%M}"
        changes = effector.kind != "reads" and not self._finds_no_music(call)
        return Effect(call.effector, args, changes=changes)

    def _needs_leave(self, call):
        things = (self.things[key] for key in call.args.get("devices", ()))
        switches = call.effector in ("home.set", "home.promise")
        return switches and any(ruling(t, t.id in call.named) == Ruling.ASK for t in things)

    def _serve(self, *lines):
        for call in self.calls[self._served :]:
            if self._finds_no_music(call):
                lines += (self.emit("error", "It isn't in your music", call, "failed"),)
            elif not call.cancelled and (value := self._confirmed(call)) is not None:
                lines += (self.emit("result", value, call),)
        return super()._serve(*lines)

    def _finds_no_music(self, call):
        query = call.args.get("query") if call.effector == "media.play" else ""
        return bool(query) and not Names({n: n for n in (*ARTISTS, *STATIONS)}).find(query).values

    def _confirmed(self, call):
        surface, _, name = call.effector.partition(".")
        if surface == "media":
            state = "paused" if name == "pause" else "playing"
            now = {"state": state, "title": "Yesterday", "artist": "The Beatles", "album": ""}
            if name != "playing":
                self._player.describe("now", now | {"muted": False})
            return self._player.belief("now")
        if name.startswith("wait_for") or self._needs_leave(call):
            return None
        if call.effector in ("home.settle", "home.waive"):
            return []
        if surface == "home" and "devices" in call.args:
            wanted = {key: value for key, value in call.args.items() if key != "devices"}
            done = {"verdict": "done", "wanted": wanted, "reported": wanted, "age": None}
            done["before"] = {"state": "off" if wanted.get("state") == "on" else "on"}
            if name == "promise":
                done |= {"verdict": "promised", "owed": {"state": wanted["state"]}}
            things = (self.things[key] for key in call.args["devices"])
            return [{"id": thing.id, "name": thing.full_name} | done for thing in things]
        return None
