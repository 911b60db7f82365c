"""Whether a TCP port is open on a host."""

from typing import Any

from nora.goals import Goal
from nora.language.phrasing import sentence, the
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, fail, finish
from supervisor.skill import Request, Skill
from supervisor.skills.network import HOW_TO_ADD, either
from supervisor.skills.services import start_probe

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
        "is {number} open on {host}",
        f"does {{host}} have {PORT} open",
    )
)
def is_open(request: Request, _: Beliefs) -> Decision:
    return start_probe(
        request, trying_port, "Check port {1} on {0}", "it is known to be open or not"
    )


@skill.reports("network.port")
def trying_port(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    port = f"port {found['port']} on {the(found['name'])}"
    if found["open"] is None:
        return fail(f"I can't tell about {port}: {found['detail']}.")
    found = found | {"trouble": not found["open"]}
    if found["state"] in ("open", "closed", "blocked"):
        return finish(sentence(f"{port} is {found['state']}"), found)
    return finish(f"I can't reach {port}: {found['detail']}.", found)
