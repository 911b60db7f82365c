"""The way out to the internet, and who else is on the network."""

import re
from typing import Any

from nora.goals import Goal
from nora.language.phrasing import ago, count, listing, the
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, finish, say
from supervisor.skill import Request, Skill
from supervisor.skills.network import IS_STATE

INTERNET = "[<the>] (internet|broadband|wifi|wi fi|network) [connection]"
NETWORK = "<the> [(local|home)] (network|lan|wifi|wi fi|subnet)"
DEVICES = "(devices|things|machines|hosts)"
_COMPANY = re.compile(r"(?i)[ ,]+(inc|ltd|llc|gmbh|corp|co|corporat\w+|technolog\w+|trading)\b.*")

skill = Skill(offer=lambda beliefs: "find out why the internet is down" * beliefs.has("network"))


@skill.hears(
    f"is {INTERNET} ({IS_STATE}|out|broken|on|off)",
    f"<whether> {INTERNET} is {IS_STATE}",
    f"(check|test|diagnose) {INTERNET}",
    f"(did|has) {INTERNET} (go|gone) (down|out|off)",
    f"(why is not|why is|what is wrong with) {INTERNET} [(working|down|not working|out|[so] slow)]",
    "(reach|get (to|on|onto)|connect to) the internet",
    "(are (we|you)|am i) [still] (online|offline|connected [to the internet])",
    "(do (we|you|i) have|have (we|you|i) got|is there) [(an|any)] internet [(access|connection)]",
    "is [<the>] dns (working|down|up|ok|broken)",
    like=[
        "is the internet down",
        "has the internet connection dropped",
        "is the wifi having problems",
        "is the connection working",
    ],
)
def is_internet_up(_: Request, __: Beliefs) -> Decision:
    return begin(walking_out, "Check the internet", "it works, or the failing layer is known")


@skill.reports("network.internet")
def walking_out(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    return finish(_explain(found), found | {"trouble": not found["ok"]})


def _explain(found: dict[str, Any]) -> str:
    match found["layer"]:
        case "link":
            return "My own network link is down, so I can't tell. Check my cable or Wi-Fi."
        case "gateway" if not found["router"]:
            return "I can't reach the internet: my link is up, but I have been given no gateway."
        case "gateway":
            return (
                "The internet is down at the gateway: my link is up, but the router at "
                f"{found['router']} doesn't answer. Check its power, or restart it."
            )
        case "dns" if found["outside"]:
            return "DNS is failing: the outside answers by address, but names don't resolve."
        case "dns":
            return (
                "The internet is down. The router answers, but DNS fails and nothing outside "
                "answers either, so the modem or your provider is the likely cause."
            )
        case "outside":
            return (
                "The internet is down beyond the router: it answers, and names resolve, but "
                "nothing outside does. Check the modem, or ask your provider."
            )
    return "The internet is up."


@skill.hears(
    "<give> your [own] (ip [address]|network address)",
    "(what|which) (ip [address]|address) (are you on|do you have)",
)
def own_address(_: Request, __: Beliefs) -> Decision:
    return begin(reading_address, "Look up my address", "it is known")


@skill.reports("network.own_address")
def reading_address(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    return finish(f"I am at {found['address']}.", found)


# The scans have no examples, so that no guess at a meaning can start one.
@skill.hears(
    f"scan {NETWORK} [for {DEVICES}]",
    f"(run|do|start) a (network scan|scan of {NETWORK})",
    f"(what|who) [else] is (on|connected to) {NETWORK}",
    f"(what|which|how many) {DEVICES} are [there] (on|connected to) {NETWORK}",
    f"(list|find|show [me]) ([all] [the] {DEVICES}|everything) on {NETWORK}",
)
def scan(_: Request, __: Beliefs) -> Decision:
    return _begin_scan(only_new=False)


@skill.hears(
    f"(what is|who is|[is] [there] (anything|anyone)) new on {NETWORK}",
    f"[are there] any (new|unknown|strange|unfamiliar) {DEVICES} on {NETWORK}",
    f"(has|did) (anything|anyone) [new] (join|joined) {NETWORK}",
    f"(scan|check|look) [{NETWORK}] for new devices",
)
def what_is_new(_: Request, __: Beliefs) -> Decision:
    return _begin_scan(only_new=True)


def _begin_scan(only_new: bool) -> Decision:
    pursuit = scanning_for_new if only_new else scanning
    return say("Scanning the network.") + begin(
        pursuit, "Scan the network", "its devices are listed"
    )


@skill.reports("network.scan")
def scanning(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    devices = sorted(found["devices"], key=lambda d: (not d["name"], not d["vendor"]))
    if not devices:
        return finish("I found no other devices on the network.", found)
    named = listing([_describe(device) for device in devices])
    return finish(f"I found {count(len(devices), 'device')}: {named}.", found)


@skill.reports("network.scan")
def scanning_for_new(found: dict[str, Any], _: Goal, beliefs: Beliefs) -> Decision:
    total = count(len(found["devices"]), "device")
    new = [
        f"{_describe(device)}, first seen {ago(beliefs.now - device['first_seen_at'])}"
        for device in found["devices"]
        if device["new"]
    ]
    if found["first"]:
        outcome = f"This is my first scan, so I can't say what is new. I have noted {total}."
    elif new:
        outcome = f"{count(len(new), 'new device')}: {listing(new)}."
    else:
        outcome = f"Nothing is new. I found {total}, all seen before."
    return finish(outcome, found | {"trouble": bool(new)})


def _describe(device: dict[str, Any]) -> str:
    vendor = _COMPANY.sub("", device["vendor"])
    made_by = f" from {vendor}" * bool(vendor)
    return (
        the(device["name"]) + made_by if device["name"] else f"one{made_by} at {device['address']}"
    )


@skill.hears(
    f"(look for|search for|scan for|discover|find) [(new|any|onvif)] cameras [on {NETWORK}]",
    f"(scan|search) {NETWORK} for [new] cameras",
    f"(are there any [new]|what|which) cameras [are] on {NETWORK}",
    f"[are there] any (new|other|unlisted|unknown) cameras [on {NETWORK}]",
)
def find_cameras(_: Request, __: Beliefs) -> Decision:
    title, done_when = "Look for cameras", "those that announce themselves are listed"
    return say("Looking for cameras.") + begin(discovering, title, done_when)


@skill.reports("cameras.discover")
def discovering(found: list[dict[str, Any]], _: Goal, __: Beliefs) -> Decision:
    if not found:
        return finish("No camera answered. I find only those that have ONVIF switched on.", found)
    new = [
        f"{c['model'] or c['name'] or 'one'} at {c['address']}" for c in found if not c["listed_as"]
    ]
    rest = f"Not in the inventory: {listing(new)}." if new else "I knew of every one."
    return finish(f"I found {count(len(found), 'camera')}. {rest}", found)
