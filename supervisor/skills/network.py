"""Whether hosts are up, and where they are."""

import re
from typing import Any

from nora.goals import Goal
from nora.language.grammar import Match
from nora.language.phrasing import ago, count, listing, sentence, the
from nora.language.text import plain
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, fail, finish, otherwise, qualified, say
from supervisor.skill import Request, Skill

HOW_TO_ADD = "To add hosts, list each name and address in hosts.csv in my home folder."
STATE = (
    "(up|down|online|offline|alive|dead|reachable|unreachable|responding|answering|running|working"
    "|awake|ok|there|connected|available|up and running|up or down|on the network"
    "|back [(up|online)])"
)
FRESH_SECONDS = 60  # "Which are offline?" is then answered without a new check.
IS_STATE = f"[(still|even|really)] {STATE} [(yet|again|today)]"
_UP = "(?:both |all )?(?:up|down|online|offline|reachable|running|working|ok)"
_SEVERAL = re.compile(
    rf"(?:check(?: on)?|ping|test) (?:both )?(.+)|(?:are|is) (?:both )?(.+?) {_UP}"
)
_BETWEEN = re.compile(rf"(?: {_UP})? and (?:is )?| (?=the )")

skill = Skill(
    offer=lambda beliefs: "check hosts on the network" if beliefs.names("host") else "",
    names={"host": HOW_TO_ADD},
)


def either(*sentences: str) -> list[str]:
    """Each sentence for a listed host, and for an address."""
    return [s.replace("{host}", slot) for slot in ("{host}", "{address}") for s in sentences]


def host_of(request: Request) -> str:
    return str(request.get("host") or request["address"])


def verdict_on(status: dict[str, Any]) -> str:
    name, detail = the(status["name"]), status["detail"]
    wording = {
        "up": f"{name} is up",
        "down": f"{name} is down: {detail}",
        "port closed": f"{name} is down: the machine answers, but {detail}",
        "unresolved": f"I can't reach {name}: {detail}",
    }.get(status["verdict"], f"I can't reach {name}, but {detail}, so its state is unknown")
    said = wording + "." if wording.startswith(status["name"]) else sentence(wording)
    return said + last_report([status], "host")


def last_report(found: list[dict[str, Any]], noun: str) -> str:
    """When Nora last could tell, of those that she has just failed to see."""
    if not (known := [status for status in found if status.get("last_seen")]):
        return ""
    age = ago(min(status["checked"] - status["last_seen"] for status in known))
    if found[1:]:
        return f" My last report was {age}."
    bad, good = ("not working", "working") if noun == "camera" else ("down", "up")
    return f" It was {good if known[0]['last_ok'] else bad} at my last report, {age}."


def conclude(outcome: str, found: list[dict[str, Any]]) -> Decision:
    """A check that found something dead is done. One that could see nothing has failed."""
    if found and all(status["ok"] is None for status in found):
        return fail(outcome)
    return finish(outcome, {"results": found, "trouble": not all(status["ok"] for status in found)})


def skipped_rows(beliefs: Beliefs, surface: str) -> str:
    """The first fault in the owner's file. The log has them all, with the whole path."""
    problems = beliefs.world(f"{surface}/problems", [])
    if not problems:
        return ""
    place, _, cause = problems[0].partition(": ")
    more = f", and {count(len(problems) - 1, 'more line')} like it" if problems[1:] else ""
    return f" There is a problem in {place.rpartition('/')[2]}: {cause}{more}."


@skill.hears(
    *either(
        f"is {{host}} {IS_STATE}",
        f"<whether> {{host}} [is] {IS_STATE}",
        "(ping|check [on]|test|try [pinging]) {host} [again]",
        "[still] (reach|get to|get through to) {host}",
        "give {host} a ping",
        "(has|did) {host} (gone|go|come|came) (down|offline|back [(up|online)]) [(yet|again)]",
        "(<give>|check) [the] status (of|on|for) {host}",
        "does {host} (respond|answer) [to [a] ping[s]]",
    ),
    "[still] see {host} on <the> network",
    "is {host} [still] [(switched|turned|powered)] on",
    "how is {host} [doing]",
    like=[
        "is the {host} up",
        "is the {host} reachable",
        "has the {host} gone offline",
        "is there a problem with the {host}",
        "can you connect to the {host}",
        "is the {host} responding on the network",
    ],
)
def is_up(request: Request, _: Beliefs) -> Decision:
    host = host_of(request)
    return begin(pinging, f"Check {the(host)}", "it is known to be up or down", host=host)


@skill.reports("network.ping")
def pinging(status: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    return conclude(verdict_on(status), [status])


_HOSTS = "(hosts|servers|machines|computers|network devices)"


@skill.hears(
    f"(check|ping|test) [on] [all [of]] [<the>] {_HOSTS} [again]",
    "(check|ping) (everything on <the> network|every (host|server|machine))",
    f"are [(all|any) [of]] [<the>] {_HOSTS} [all] {IS_STATE}",
    f"(which|what|how many) [of <the>] {_HOSTS} (are|is) {IS_STATE}",
    "[is] (anything|everything) (up|down|online|offline) [on <the> network]",
    like=["check all the servers", "are any of the hosts down"],
)
def check_hosts(request: Request, beliefs: Beliefs) -> Decision:
    if not beliefs.names("host"):
        return no_hosts(beliefs)
    named = request.get("hosts")
    title = f"Check {listing([the(host) for host in named]) if named else 'the hosts'}"
    check = begin(checking_hosts, title, "each host is known to be up or down", hosts=named)
    if beliefs.names("device") and re.search(r"thing o(ff|n)line$", plain(request.intent.text)):
        return beliefs.understand("which devices are offline") + check
    return check


@skill.parses
def several_hosts(text: str, beliefs: Beliefs) -> Match | None:
    """ "Are the NAS and the printer up?" """
    if " and " not in text or not (said := _SEVERAL.fullmatch(plain(text))):
        return None
    names = beliefs.grammar.names("host")
    found = [names.find(part).values for part in _BETWEEN.split(said[1] or said[2])]
    if len(found) < 2 or any(len(values) != 1 for values in found):
        return None
    hosts = list(dict.fromkeys(values[0] for values in found))
    return Match(intent=qualified(check_hosts), slots={"hosts": hosts})


@skill.hears(
    f"(what|which|how many) {_HOSTS} (do (i|we|you) (have|know [about])|are there|can you check)",
    f"(list|name) [all] [<the>] {_HOSTS}",
)
def list_hosts(_: Request, beliefs: Beliefs) -> Decision:
    # A surface that could not read its file offers no names, and leaves its old list behind.
    if not (beliefs.names("host") and (names := list(beliefs.world("network/hosts", {})))):
        return no_hosts(beliefs)
    return say(f"I know {count(len(names), 'host')}: {listing(names)}.")


def no_hosts(beliefs: Beliefs) -> Decision:
    return otherwise(f"I have no hosts yet.{skipped_rows(beliefs, 'network') or ' ' + HOW_TO_ADD}")


@skill.reports("network.check")
def checking_hosts(found: list[dict[str, Any]], _: Goal, beliefs: Beliefs) -> Decision:
    return conclude(hosts_summary(found) + skipped_rows(beliefs, "network"), found)


def recall_hosts(request: Request, beliefs: Beliefs, present: bool) -> Decision | None:
    checked, listed = beliefs.world("network/checked", 0), beliefs.names("host")
    if present and beliefs.now - checked > FRESH_SECONDS:
        return check_hosts(request, beliefs)
    saved = beliefs.world_under("network/status")
    if not (found := [i.value for n, i in saved.items() if n in listed and i.at >= checked]):
        return say("I have no results yet.")
    return say(f"I checked {ago(beliefs.now - checked)}. {hosts_summary(found, past=True)}")


def hosts_summary(found: list[dict[str, Any]], past: bool = False) -> str:
    if len(found) == 1 and not past:
        return verdict_on(found[0])
    one, many = ("was", "were") if past else ("is", "are")
    up = sum(status["ok"] is True for status in found)
    if up == len(found):
        only = sentence(f"{the(found[0]['name'])} {one} up") if up == 1 else ""
        return only or (f"Both {many} up." if up == 2 else f"All {up} hosts {many} up.")
    down = [the(status["name"]) for status in found if status["ok"] is False]
    tally = f"{up} of {len(found)} hosts {one if up == 1 else many} up."
    parts = [tally] if found[1:] and (up or down) else []
    if down:
        parts.append(sentence(f"{listing(down)} {many if down[1:] else one} down"))
    spoken = [status | {"name": the(status["name"])} for status in found]
    return " ".join([*parts, *own_faults(spoken, "host", past)])


def own_faults(found: list[dict[str, Any]], noun: str, past: bool = False) -> list[str]:
    """One sentence for each cause that kept Nora from seeing, however many checks it spoilt."""
    causes: dict[str, list[dict[str, Any]]] = {}
    for status in found:
        if status["ok"] is None:
            causes.setdefault(status["detail"], []).append(status)
    said = []
    for cause, hidden in causes.items():
        about = count(len(hidden), noun) if hidden[1:] else hidden[0]["name"]
        why = re.sub(r"\bits\b", "their", cause).replace("it answers", "they answer")
        last = "" if past else last_report(hidden, noun)
        tell = "couldn't tell" if past else "can't tell"
        said.append(f"I {tell} about {about}: {why if hidden[1:] else cause}.{last}")
    return said


@skill.hears(
    *either(
        "<give> [the] (ip [address]|[network] address) (of|for) {host}",
        "(what|which) (ip [address]|address) (is|does|has) {host} [(on|at|have|use|using|got)]",
    ),
    "<give> {host} (ip [address]|address)",
    "(resolve|look up) {address}",
    "where is {host} on <the> network",
    like=["what is the ip address of the {host}"],
)
def where_is(request: Request, beliefs: Beliefs) -> Decision:
    host = host_of(request)
    listed = beliefs.world("network/hosts", {}).get(host, "")
    if listed and not listed.strip("0123456789.:"):
        return say(sentence(f"{the(host)} is at {listed}"))
    return begin(locating, f"Look up {the(host)}", "its address is known", host=host)


@skill.reports("network.address")
def locating(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    name, address, ip = found["name"], found["address"], found["ips"][0]
    place = ip if address == name else address if ip in address else f"{address}, which is {ip}"
    return finish(sentence(f"{the(name)} is at {place}"), found)
