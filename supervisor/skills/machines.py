"""How full and how busy this machine is, or a paired one."""

import re
from typing import Any

from nora.goals import Goal
from nora.language.grammar import Match
from nora.language.phrasing import count, listing, sentence, the
from nora.language.text import plain
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, fail, finish, otherwise, qualified
from supervisor.skill import Request, Skill, could_not

SHELL = "shell"
DISKS_ALOUD = 4
HERE = "((this|the) (machine|device|pi|raspberry pi|speaker|system)|here|you)"
DISK = "(disk|disks|disc|drive[s]|hard (disk|drive)[s]|sd card|storage|file system)"
SPACE = "((disk|disc|drive|storage) (space|room)|space|storage|disk)"
MEMORY = "(memory|ram)"
CPU = "(cpu|processor)"
LEFT = "(left|free|available|remaining|used|in use)"
_ABOUT_A_MACHINE = re.compile(r"(how|what|is|check)\b.*\b(dis[kc]s?|memory|ram|cpu|uptime)\b")
_ELSEWHERE = re.compile(r"\b(on|of|in|does|has) (the|my|our) (?!dis[kc]|drive|sd |pi\b)|'s\b")

skill = Skill(offer=lambda _: "tell you how full my disk is", names={"machine": ""})


def surface_on(machine: str) -> str:
    """The shell surface of a paired machine, or with no name of this one."""
    return f"{SHELL}@{machine}" if machine else SHELL


def on(machine: str) -> str:
    return f" on {the(machine)}" if machine else ""


def anywhere(*sentences: str) -> list[str]:
    """Each sentence about this machine, or about one that is named at its end."""
    return [f"{s} [(on|of|in|for|at) ({{machine}}|{HERE})]" for s in sentences]


def away(machine: str, beliefs: Beliefs) -> Decision | None:
    if machine and not beliefs.has(surface_on(machine)):
        return otherwise(sentence(f"{the(machine)} isn't connected to me at the moment"))
    return None


def size(amount: float) -> str:
    units = (("terabyte", 1e12), ("gigabyte", 1e9), ("megabyte", 1e6), ("kilobyte", 1e3))
    unit, scale = next((pair for pair in units if amount >= pair[1]), ("byte", 1))
    number = f"{round(amount / scale, 1 if amount < 10 * scale else 0):g}"
    return f"{number} {unit}{'s' * (number != '1')}"


def _amount_of(thing: str) -> list[str]:
    free = "[(free|spare|available)]"
    return [
        *anywhere(
            f"how much {free} {thing} [(is [there]|do (i|we|you) have|have (i|we|you) got)] [{LEFT}]",
            f"how much {thing} (are (we|you)|am i) using",
            f"(<give>|check [on]|how is) [(<the>|your)] {free} {thing} [(usage|use|{LEFT})]",
            f"(are (we|you)|am i|is it) (running (low on|out of|short of)|low on|out of) {thing}",
            f"(is there|do (we|you|i) have) (enough|any|much) {free} {thing} [{LEFT}]",
            f"{free} {thing} (usage|{LEFT})",
        ),
        f"how much {free} {thing} (does|has|is) ({{machine}}|{HERE}) (have|got|using) [{LEFT}]",
        f"is ({{machine}}|{HERE}) (running (low on|out of|short of)|low on|out of) {thing}",
        f"(<give>|check) {{machine}} {thing} [usage]",
    ]


def _measure(what: str, request: Request, beliefs: Beliefs) -> Decision | None:
    machine = request.get("machine", "")
    if request.match.guessed and not machine and _ELSEWHERE.search(plain(request.intent.text)):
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
        f"how much ({SPACE}|room) [is [there]] [{LEFT}] on (<the>|your) {DISK}",
        "(disk|disc) space",
    ),
    f"how full (is|are) {{machine}} [{DISK}]",
    f"(<tell>|check) how full (<the> {DISK} on {{machine}}|{{machine}} [{DISK}]) is",
    f"is {{machine}} [{DISK}] [(nearly|almost|getting)] (full|filling up)",
    f"how much room [is [there]] [{LEFT}] on {{machine}}",
    like=["how much disk space is left", "how much disk space is left on the {machine}"],
)
def disk(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("disk", request, beliefs)


@skill.hears(*_amount_of(MEMORY), like=["how much ram is free on the {machine}"])
def memory(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("memory", request, beliefs)


@skill.hears(
    *anywhere(
        f"(<give>|check|how (is|high is)) (<the>|your) ([(system|{CPU})] load [average]|{CPU} [usage])",
        f"how (busy|loaded) is (<the>|your) {CPU}",
    ),
    f"how (busy|loaded) is ({{machine}}|{HERE})",
    f"is ({{machine}}|{HERE}) (overloaded|under [heavy] load)",
)
def load(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("load", request, beliefs)


@skill.hears(
    *anywhere(
        f"(<give>|check) (<the>|your) {CPU} (temperature|temp)",
        f"how (hot|warm) is (<the>|your) {CPU}",
    ),
    f"how hot is ({{machine}}|{HERE}) [running]",
)
def temperature(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("processor temperature", request, beliefs)


@skill.hears(
    *anywhere("[(<give>|check)] [(<the>|your)] (uptime|up time)"),
    f"how long (has|have) ({{machine}}|{HERE}) been (up|running) [for]",
    f"when (did|was) ({{machine}}|{HERE}) [last] (boot[ed]|reboot[ed]|restart[ed])",
)
def uptime(request: Request, beliefs: Beliefs) -> Decision | None:
    return _measure("uptime", request, beliefs)


@skill.parses
def about_a_host(text: str, beliefs: Beliefs) -> Match | None:
    """A host that can be pinged is not yet a machine that can be looked into."""
    if not _ABOUT_A_MACHINE.match(said := plain(text)):
        return None
    hosts = [values[0] for _, values in beliefs.grammar.names("host").within(said)]
    if not hosts or any(beliefs.grammar.names("machine").within(said)):
        return None
    return Match(intent=qualified(unpaired), slots={"host": hosts[0]})


@skill.hears()
def unpaired(request: Request, _: Beliefs) -> Decision:
    host = the(request["host"])
    return otherwise(f"I can't see inside {host}, as it isn't paired with me. Run: nora pair.")


@skill.pursues
def measuring(goal: Goal, _: Beliefs) -> Decision:
    if not goal.results:
        return call(f"{surface_on(goal.args['machine'])}.usage")
    if (result := goal.results[-1]).error is not None:
        return fail(could_not(goal, result.error))
    owner = f"{the(goal.args['machine'])}'s" if goal.args["machine"] else "my"
    return finish(sentence(_wording(goal.args["what"], owner, result.value)), result.value)


def _wording(what: str, owner: str, usage: dict[str, Any]) -> str:
    if what == "disk":
        disks = [d for d in usage["disks"] if not d["mount"].startswith("/boot")]
        if len(disks) == 1:
            return f"{owner} disk is {_fullness(disks[0])}"
        fullest = sorted(disks, key=lambda d: -d["percent"])
        parts = [f"{d['mount'].rpartition('/')[2] or 'the system disk'} is {_fullness(d)}" for d in fullest]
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
