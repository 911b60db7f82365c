"""The home's language on a held bus: a whole Supervisor, with real adapters and no broker."""

import json

from nora.cell import Cell
from nora.settings.home import HomeSettings
from surfaces.home.adapters.zigbee import Zigbee
from surfaces.home.entity import Link, Message
from surfaces.home.registry import Registry
from surfaces.home.surface import HomeSurface
from tests.support.desk import Desk
from tests.support.household import device_list

NO_LINK = Link(lambda topics: list(topics), lambda *_: None)


def message(topic, payload, retained=False):
    text = payload if isinstance(payload, str) else json.dumps(payload)
    return Message(topic, text.encode(), retained)


class Talk(Desk):
    def __init__(self, root, devices=None, room="study", options=""):
        super().__init__(root, f'room = "{room}"\n[home]\nbroker = "127.0.0.1"\n{options}')
        self.attach(HomeSurface)
        self.world = Cell.open(self.home, "home")
        zigbee = Zigbee(NO_LINK, [])
        zigbee.hear(message("zigbee2mqtt/bridge/devices", device_list(devices or {})))
        self.furnish(Registry([zigbee], self.settings.of(HomeSettings), {}).things.values())

    def furnish(self, things):
        self.things = {thing.id: thing for thing in things}
        self.world.put("world/home/things", list(self.things.values()))

    def afresh(self):
        """As if nothing had been said."""
        for goal in self.supervisor.beliefs.work:
            self.say("", goal=goal.id, verb="stop")
        while owed := [o.call for g in self.supervisor.beliefs.work for o in g.owed.values()]:
            self.emit("result", [], owed[0])  # A stopped promise is settled.
        self.wait(3600)

    def hear(self, text):
        """The calls that `text` leads to, and in `reply` what is said at once."""
        self.calls.clear()
        self.reply = self.say(text)
        return [call for call in self.calls if not call.cancelled]

    def switched(self, text):
        """The change asked of each thing, by its full name in lower case."""
        return {
            self.things[key].full_name.lower(): {
                k: v for k, v in call.args.items() if k != "devices"
            }
            for call in self.hear(text)
            if call.effector.startswith("home.set")
            for key in call.args["devices"]
        }
