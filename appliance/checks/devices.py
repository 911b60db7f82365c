"""Whether the devices that the settings name exist. A guard that names nothing guards nothing."""

from appliance.checks import Findings, fault, note, ok
from nora.errors import CallFailed
from nora.settings import Settings
from nora.settings.home import HomeSettings


def guards(settings: Settings) -> Findings:
    options = settings.of(HomeSettings)
    entries = [*options.guard, *options.allow, *options.safe, *options.no_alerts, *options.ignore]
    if not (options.broker and entries):
        return
    from appliance.survey import survey

    try:
        registry = survey(settings)
    except CallFailed:
        yield note("the devices named under [home] cannot be looked for without its broker")
        return
    for setting, entry in registry.unmatched:
        held = (key for key, guard in registry.guards.items() if guard.entry == entry)
        renamed = [registry.things[key].full_name for key in held if key in registry.things]
        cure = f'it is still guarded: write its new name, "{renamed[0]}"' if renamed else ""
        finding = note if setting == "rooms" else fault
        text = f'home.{setting} has "{entry}", and no device has that name'
        yield finding(text, cure or "write a name that `nora devices` shows")
    if not registry.unmatched:
        guarded = sum(thing.guarded for thing in registry.things.values())
        yield ok(f"every name under [home] is a device; {guarded} guarded")
