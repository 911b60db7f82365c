"""Whether a TCP port is open on a host."""

from typing import Any

from nora.goals import Goal
from nora.language.phrasing import the
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, fail, finish, say
from supervisor.skill import Request, Skill
from supervisor.skills.network import HOW_TO_ADD, either, host_of

PORT = "[the] [tcp] port [number] {number}"
OPEN = "[still] (open|closed|listening|up|down|answering|responding|reachable)"
ON = "(on|of|at|for)"

skill = Skill(names={"host": HOW_TO_ADD})


@skill.hears(
    *either(
        f"(check|test|probe|try|ping|look at) {PORT} {ON} {{host}}",
        f"(check|test|probe|try) {{host}} [(on|for|at)] {PORT}",
        f"is {PORT} ({OPEN} {ON} {{host}}|{ON} {{host}} {OPEN})",
        f"(<whether>|check [that]) {PORT} (is {OPEN} {ON} {{host}}|{ON} {{host}} is {OPEN})",
        f"is {{host}} (listening|answering|responding) on {PORT}",
        f"<whether> {{host}} is (listening|answering|responding) on {PORT}",
        f"is (anything|something) listening on {PORT} {ON} {{host}}",
        f"does {{host}} have {PORT} open",
    )
)
def is_open(request: Request, _: Beliefs) -> Decision:
    host, port = host_of(request), request["number"]
    if not (port.isdigit() and 0 < int(port) < 1 << 16):
        return say(f"There is no port {port}: ports go from 1 to 65535.")
    title = f"Check port {port} on {the(host)}"
    return begin(trying_port, title, "it is known to be open or not", host=host, port=int(port))


@skill.reports("network.port")
def trying_port(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    port = f"port {found['port']} on {the(found['name'])}"
    if found["open"] is None:
        return fail(f"I can't tell about {port}: {found['detail']}.")
    if found["state"] in ("open", "closed"):
        return finish(f"P{port[1:]} is {found['state']}.", found)
    return finish(f"I can't reach {port}: {found['detail']}.", found)
