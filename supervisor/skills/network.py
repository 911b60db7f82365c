"""Whether hosts are up, and where they are."""

import re
from typing import Any

from nora.goals import Goal
from nora.language.grammar import Match
from nora.language.phrasing import count, listing, sentence, the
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
    return wording + "." if wording.startswith(status["name"]) else sentence(wording)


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
    if not (names := list(beliefs.world("network/hosts", {}))):
        return no_hosts(beliefs)
    return say(f"I know {count(len(names), 'host')}: {listing(names)}.")


def no_hosts(beliefs: Beliefs) -> Decision:
    return otherwise(f"I have no hosts yet.{skipped_rows(beliefs, 'network') or ' ' + HOW_TO_ADD}")


@skill.reports("network.check")
def checking_hosts(found: list[dict[str, Any]], _: Goal, beliefs: Beliefs) -> Decision:
    return conclude(hosts_summary(found) + skipped_rows(beliefs, "network"), found)


def hosts_summary(found: list[dict[str, Any]]) -> str:
    if len(found) == 1:
        return verdict_on(found[0])
    up = sum(status["ok"] is True for status in found)
    if up == len(found):
        return "Both are up." if up == 2 else f"All {up} hosts are up."
    down = [the(status["name"]) for status in found if status["ok"] is False]
    parts = [f"{up} of {len(found)} hosts {'is' if up == 1 else 'are'} up."] if up or down else []
    if down:
        parts.append(sentence(f"{listing(down)} {'are' if down[1:] else 'is'} down"))
    return " ".join([*parts, *own_faults(found, "host")])


def own_faults(found: list[dict[str, Any]], noun: str) -> list[str]:
    """One sentence for each fault of Nora's own, however many checks it spoilt."""
    causes: dict[str, list[str]] = {}
    for status in found:
        if status["ok"] is None:
            causes.setdefault(status["detail"], []).append(status["name"])
    return [
        f"I can't tell about {count(len(names), noun) if names[1:] else the(names[0])}: "
        f"{cause.replace(' its ', ' their ') if names[1:] else cause}."
        for cause, names in causes.items()
    ]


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
