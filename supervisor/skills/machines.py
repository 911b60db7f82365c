"""How full and how busy this machine is, or a paired one."""

import re
from typing import Any

from nora.goals import Goal
from nora.language.grammar import Match
from nora.language.names import Names
from nora.language.phrasing import count, listing, sentence, the
from nora.language.text import plain
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, finish, otherwise, qualified, say
from supervisor.skill import Request, Skill

SHELL = "shell"
DISKS_ALOUD = 4
HERE = "((this|the) (machine|device|pi|raspberry pi|speaker|system)|here|you)"
# Free text, where the sentence could be about anything: "how hot is the sun".
WHO = f"({{computer}}|{HERE})"
DISK = "(disk|disks|disc|drive[s]|hard (disk|drive)[s]|sd card|storage|file system)"
SPACE = "((disk|disc|drive|storage) (space|room)|space|storage|disk)"
MEMORY = "(memory|ram)"
CPU = "(cpu|processor)"
LOAD = f"([(system|{CPU})] load [average]|{CPU} [usage])"
IS_THERE = "(is [there]|do (i|we|you) have|have (i|we|you) got)"
LEFT = "(left|free|available|remaining|[being] used|in use)"
_ABOUT_A_MACHINE = re.compile(
    r"(how|what|is|check)\b.*\b(dis[kc]s?|memory|ram|cpu|uptime|full|space)\b"
)
_ELSEWHERE = re.compile(r"\b(on|of|in|does|has) (the|my|our) (?!dis[kc]|drive|sd |pi\b)|'s\b")

skill = Skill(offer=lambda _: "tell you how full my disk is", names={"machine": ""})


def announced(beliefs: Beliefs) -> list[str]:
    """The machines that can be reached now, each by its surface's name."""
    return [name.removesuffix(".usage") for name in beliefs.effectors if name.endswith(".usage")]


def machine_of(request: Request) -> str:
    return str(request.get("machine", SHELL))


def spoken(machine: str) -> str:
    return "this machine" if machine == SHELL else the(machine.replace("_", " "))


def on(machine: str) -> str:
    return "" if machine == SHELL else f" on {spoken(machine)}"


def anywhere(*sentences: str) -> list[str]:
    """Each sentence about this machine, or about one that is named at its end."""
    return [f"{s} [(on|of|in|for|at) ({{machine}}|{HERE})]" for s in sentences]


def away(machine: str, beliefs: Beliefs) -> Decision | None:
    if machine == SHELL or machine in announced(beliefs):
        return None
    return say(f"I can't reach {spoken(machine)}: it isn't connected to me at the moment.")


def size(amount: float) -> str:
    units = (("terabyte", 1e12), ("gigabyte", 1e9), ("megabyte", 1e6), ("kilobyte", 1e3))
    unit, scale = next((pair for pair in units if amount >= pair[1]), ("byte", 1))
    number = f"{round(amount / scale, 1 if amount < 10 * scale else 0):g}"
    return f"{number} {unit}{'s' * (number != '1')}"


def _amount_of(thing: str) -> list[str]:
    free = "[(free|spare|available)]"
    return [
        *anywhere(
            f"how much {free} {thing} [{IS_THERE}] [{LEFT}]",
            f"how much {thing} (are (we|you)|am i) using",
            f"(<give>|check [on]|how is) (<the>|your) {free} {thing} [(usage|use|looking|{LEFT})]",
            f"(<give> ({thing} usage|free {thing})|check {free} {thing} [usage])",
            f"(are (we|you)|am i|is it) (running (low on|out of|short of)|low on|out of) {thing}",
            f"(is there|do (we|you|i) have) (enough|any|much) {free} {thing} [{LEFT}]",
            f"{free} {thing} (usage|{LEFT})",
        ),
        f"how much {free} {thing} (does|has|is) {WHO} (have|got|using) [{LEFT}]",
        f"is {WHO} (running (low on|out of|short of)|low on|out of) {thing}",
        f"(<give>|check) {{computer}} {thing} [usage]",
    ]


def _measure(what: str, request: Request, beliefs: Beliefs) -> Decision | None:
    machine = machine_of(request)
    if heard := request.get("computer"):
        if len(found := beliefs.grammar.names("machine").find(heard).values) != 1:
            return None
        machine = found[0]
    here_by_guess = request.match.guessed and machine == SHELL
    if here_by_guess and _ELSEWHERE.search(plain(request.intent.text)):
        return None
    title = f"Check the {what}{on(machine)}"
    work = begin(measuring, title, "it has been measured", what=what, machine=machine)
    return away(machine, beliefs) or work


@skill.hears(
    *_amount_of(SPACE),
    *anywhere(
        f"(how full (is|are)|check) (<the>|your) {DISK}",
        f"(<tell>|check) how full (<the>|your) {DISK} [(is|are)]",
        f"(is|are) (<the>|your) {DISK} [(nearly|almost|getting)] (full|filling up)",
        f"(how much|<give> the) [free] ({SPACE}|room) [is [there]] [{LEFT}] on (<the>|your) {DISK}",
        "(disk|disc) space",
    ),
    f"how full (is|are) {{computer}} [{DISK}]",
    f"(<tell>|check) how full (<the> {DISK} on {{machine}}|{{computer}} [{DISK}]) is",
    f"is {{computer}} [{DISK}] [(nearly|almost|getting)] (full|filling up)",
    f"how much room [is [there]] [{LEFT}] on {{computer}}",
    like=["how much disk space is left", "how much disk space is left on the {machine}"],
)
def disk(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("disk", request, beliefs)


@skill.hears(*_amount_of(MEMORY), like=["how much ram is free on the {machine}"])
def memory(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("memory", request, beliefs)


@skill.hears(
    *anywhere(
        f"(<give>|check|how (is|high is)) (<the>|your) {LOAD}",
        f"how (busy|loaded) is (<the>|your) {CPU}",
    ),
    f"how (busy|loaded) is {WHO}",
    f"is {WHO} (overloaded|under [heavy] load)",
)
def load(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("load", request, beliefs)


@skill.hears(
    *anywhere(
        f"(<give>|check) (<the>|your) {CPU} (temperature|temp)",
        f"how (hot|warm) is (<the>|your) {CPU}",
    ),
    f"how hot is {WHO} [running]",
)
def temperature(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("processor temperature", request, beliefs)


@skill.hears(
    *anywhere("[(<give>|check)] [(<the>|your)] (uptime|up time)"),
    f"how long (has|have) {WHO} been (up|running) [for]",
    f"when (did|was|were) {WHO} [last] (boot[ed]|reboot[ed]|restart[ed])",
)
def uptime(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("uptime", request, beliefs)


@skill.parses
def about_another(text: str, beliefs: Beliefs) -> Match | None:
    """One that has never connected, or a host that can be pinged but not looked into."""
    if not _ABOUT_A_MACHINE.match(said := plain(text)):
        return None
    paired = Names({name: name for name in beliefs.world("data/machines", [])})
    for kind, names in (("paired", paired), ("host", beliefs.grammar.names("host"))):
        for _, values in names.within(said):
            return Match(intent=qualified(out_of_sight), slots={kind: values[0]})
    return None


@skill.hears()
def out_of_sight(request: Request, beliefs: Beliefs) -> Decision | None:
    if paired := request.get("paired"):
        return away(paired, beliefs)
    host = the(request["host"])
    return otherwise(f"I can't see inside {host}, as it isn't paired with me. Run: nora pair.")


@skill.reports(lambda goal, _: call(f"{goal.args['machine']}.usage"))
def measuring(usage: dict[str, Any], goal: Goal, _: Beliefs) -> Decision:
    owner = "my" if goal.args["machine"] == SHELL else f"{spoken(goal.args['machine'])}'s"
    return finish(sentence(_wording(goal.args["what"], owner, usage)), usage)


def _wording(what: str, owner: str, usage: dict[str, Any]) -> str:
    if what == "disk":
        disks = [d for d in usage["disks"] if not d["mount"].startswith("/boot")]
        if len(disks) == 1:
            return f"{owner} disk is {_fullness(disks[0])}"
        fullest = sorted(disks, key=lambda d: -d["percent"])
        parts = [
            f"{d['mount'].rpartition('/')[2] or 'the system disk'} is {_fullness(d)}"
            for d in fullest
        ]
        more = f"; and there are {len(parts) - DISKS_ALOUD} emptier" * (len(parts) > DISKS_ALOUD)
        return f"of {owner} {len(disks)} disks, {'; '.join(parts[:DISKS_ALOUD])}{more}"
    if what == "memory":
        return f"{owner} memory is {_fullness(usage['memory'])}"
    if what == "load":
        return f"{owner} load is {usage['load'][0]:.1f}, on {count(usage['cores'], 'core')}"
    if what == "uptime":
        days, minutes = divmod(usage["uptime_seconds"] // 60, 24 * 60)
        spans = [(days, "day"), (minutes // 60, "hour"), (0 if days else minutes % 60, "minute")]
        spoken = listing([count(*span) for span in spans if span[0]]) or "less than a minute"
        return f"{owner} system has been up for {spoken}"
    if usage["celsius"] is None:
        return f"{owner} processor has no temperature sensor that I can read"
    return f"{owner} hottest sensor reads {usage['celsius']:.0f} degrees Celsius"


def _fullness(part: dict[str, Any]) -> str:
    return f"{part['percent']:.0f} percent full, with {size(part['free'])} free"
