"""Web pages, certificates, loss and latency."""

from datetime import datetime
from http.client import responses
from typing import Any

from nora.goals import Goal
from nora.language.phrasing import count, sentence, the
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, finish, say
from supervisor.skill import Pursuit, Request, Skill
from supervisor.skills.network import either, host_of

ON_PORT = "[on port {number}]"
WEB = "(web (server|page|site|interface)|website|webpage)"
CERTIFICATE = "[(ssl|tls|https)] (certificate|cert)"
VALID = "[still] (valid|ok|expired|expiring [soon])"
RENEW_WITHIN_DAYS = 14

skill = Skill()


def start_probe(request: Request, pursuit: Pursuit, title: str, done_when: str) -> Decision:
    host, port = host_of(request), request.get("number")
    if port and not (port.isdigit() and len(port) < 6 and 0 < int(port) < 65536):
        return say(f"There is no port {port}: they go from 1 to 65535.")
    args = {"host": host} | ({"port": int(port)} if port else {})
    return begin(pursuit, title.format(the(host), port), done_when, **args)


@skill.hears(
    *either(
        f"is the {WEB} (on|at|of) {{host}} (up|down|working|ok|responding) {ON_PORT}",
        f"is {{host}} {WEB} (up|down|working|ok|responding) {ON_PORT}",
        f"(check|test) the {WEB} (on|at|of) {{host}} {ON_PORT}",
        f"(<give>|check) the http (status [code]|response) (of|on|for|from) {{host}} {ON_PORT}",
        f"what [http] status [code] does {{host}} (return|give) {ON_PORT}",
    )
)
def web_status(request: Request, _: Beliefs) -> Decision:
    return start_probe(request, fetching, "Check the web page of {0}", "its status is known")


@skill.reports("network.http")
def fetching(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    code = found["status"]
    fine = code < 400 or code in (401, 403)
    status = f"{code}, {responses.get(code, 'an unusual status')}"
    outcome = f"{the(found['name'])} answers with {'status' if fine else 'error'} {status}"
    return finish(sentence(outcome), found | {"trouble": not fine})


@skill.hears(
    *either(
        f"when (does|will|did) the {CERTIFICATE} (on|of|for) {{host}} {ON_PORT} (expire|run out)",
        f"when (does|will|did) {{host}} {CERTIFICATE} (expire|run out) {ON_PORT}",
        f"(is|has) the {CERTIFICATE} (on|of|for) {{host}} {VALID}",
        f"(is|has) {{host}} {CERTIFICATE} {VALID}",
        f"check the {CERTIFICATE} [expiry] (on|of|for) {{host}} {ON_PORT}",
        f"check {{host}} {CERTIFICATE}",
    ),
    like=[
        "when does the certificate of the {host} expire",
        "how long is the {host} certificate valid",
    ],
)
def certificate_expiry(request: Request, _: Beliefs) -> Decision:
    return start_probe(request, reading, "Read the certificate of {0}", "its expiry is known")


@skill.reports("network.certificate")
def reading(found: dict[str, Any], _: Goal, beliefs: Beliefs) -> Decision:
    ends = datetime.fromtimestamp(found["expires_at"])
    days = (ends.date() - datetime.fromtimestamp(beliefs.now).date()).days
    expired, span = found["expires_at"] < beliefs.now, count(abs(days), "day")
    when = "today" if not days else f"{span} ago" if expired else f"in {span}"
    outcome = (
        f"The certificate of {the(found['name'])} {'expired' if expired else 'expires'} {when}, "
        f"on {ends:%-d %B %Y}."
    )
    doubt = " A browser would not trust it." * (not expired and not found["trusted"])
    return finish(outcome + doubt, found | {"trouble": days < RENEW_WITHIN_DAYS})


@skill.hears(
    *either(
        "(<give>|check|measure|test|how is) the (latency|ping [time]|packet loss|response time"
        "|(loss and latency)|connection [quality]) (to|of|on|for) {host}",
        "is there [any] packet loss (to|on) {host}",
        "is the (link|connection) to {host} ((dropping|losing) packets|slow|stable|ok|good)",
        "is {host} ((dropping|losing) packets|slow to (answer|respond))",
        "how (fast|slow|good|stable) is the (connection|link) to {host}",
    ),
    like=[
        "what is the latency to the {host}",
        "is the connection to the {host} losing packets",
        "how fast does the {host} respond",
    ],
)
def link_quality(request: Request, _: Beliefs) -> Decision:
    title, done_when = "Measure the connection to {0}", "loss and latency are known"
    return start_probe(request, measuring, title, done_when)


@skill.reports("network.quality")
def measuring(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    name, lost, sent, ms = the(found["name"]), found["lost"], found["sent"], found["median_ms"]
    if ms is None:
        outcome = f"{name} answered none of {sent} probes"
    else:
        delay = "under a millisecond" if ms < 1 else count(round(ms), "millisecond")
        loss = (
            f"{lost / sent * 100:.0f} percent loss: {lost} of {sent} probes" if lost else "no loss"
        )
        outcome = f"{name} answers in {delay}, with {loss}"
    return finish(sentence(outcome), found | {"trouble": bool(lost)})
