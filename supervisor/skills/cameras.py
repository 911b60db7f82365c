"""Questions about one camera, and about what the last check found."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from nora.goals import Goal
from nora.language.phrasing import ago, count, listing, sentence
from nora.language.text import words
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, call, fail, finish, giving_way, qualified, say
from supervisor.skill import Handler, Request, Skill, could_not
from supervisor.skills import camera_check, network
from supervisor.skills.camera_check import CAMERAS, STATE, can_probe, no_cameras
from supervisor.skills.camera_words import ADVICE, camera_name, faults, picture_of, state_of

CAMERA = "({camera} (camera|cam|one)|[<the>] camera (in|at|on|by|for) {camera}|{camera})"
BAD = "(offline|down|dead|broken|faulty|bad|unreachable|failing|not (working|online|responding|up))"
GOOD = "(online|up|working|ok|fine|healthy|reachable)"
ONES = "(ones|one|of them|of those|camera|cameras|of <the> cameras)"
MODEL_SECONDS = 86_400  # Another camera may since have been given the same address.
_SAYS_CAMERA = re.compile(r"(cam|cameras?|doorbell)\b")

skill = Skill()


def yielding(decision: Decision, request: Request, beliefs: Beliefs) -> Decision | None:
    """A bare "the garage" may be a door or a host, so then any other reading comes first."""
    if not (camera := request.get("camera")):
        return decision
    said = words(request.intent.text)
    meant = _SAYS_CAMERA.search(said) or beliefs.focus.names.get("camera") == camera
    possible = can_probe(beliefs) or not decision.goals
    return giving_way(decision, not meant) if possible else None


def _diagnose(camera: str, explain: bool, retry: bool = False) -> Decision:
    title, args = f"Check {camera_name(camera)}", {"explain": explain, "retry": retry}
    return begin(diagnosing, title, "it has a verdict", camera=camera, **args)


@skill.hears(
    f"is {CAMERA} [still] {STATE} [(yet|again)]",
    f"<whether> {CAMERA} is [still] {STATE}",
    f"(check [on]|test|ping) {CAMERA} [again]",
    f"does {CAMERA} [still] work",
    "how is {camera} (camera|cam) [doing]",
    "is {camera} (camera|cam) on",
    f"<give> the status of {CAMERA}",
    like=["is the {camera} working", "is the {camera} online", "has the {camera} lost its picture"],
)
def is_working(request: Request, beliefs: Beliefs) -> Decision | None:
    return yielding(_diagnose(request["camera"], explain=False), request, beliefs)


@skill.hears(
    f"why (is|was|does|did|will) not {CAMERA} "
    "(working|work|online|up|responding|connect|streaming)",
    f"why (is|was|does|did) {CAMERA} ({BAD}|black|frozen|not work|fail)",
    f"what (is|was) (wrong|the matter|the problem|up|going on) with {CAMERA}",
    f"what happened to {CAMERA}",
    f"(diagnose|troubleshoot|how (do|can) i fix) {CAMERA}",
    f"(what|which) (resolution|codec|frame rate) (is|does) {CAMERA} [(use|have|using|running at)]",
    f"<give> the (resolution|codec|frame rate) of {CAMERA}",
    like=["why is the {camera} not working", "what is wrong with the {camera}"],
)
def why_not(request: Request, beliefs: Beliefs) -> Decision | None:
    return yielding(_diagnose(request["camera"], explain=True), request, beliefs)


@skill.hears("why [(not|is that)]", "what (should|can) i (do|try) [about (it|that)]", "how come")
def why(_: Request, beliefs: Beliefs) -> Decision | None:
    """Straight after a question about one camera."""
    last = beliefs.focus.match
    if not last or last.intent not in map(qualified, (is_working, why_not)):
        return None
    return _diagnose(last.slots["camera"], explain=True)


@skill.hears(
    f"(try|retry) {CAMERA} (password|login) [again]",
    f"(try|retry) the (password|login) (for|on|of) {CAMERA} [again]",
    "(try|retry) (the|its|that) (password|login) [again]",
)
def try_password(request: Request, beliefs: Beliefs) -> Decision | None:
    refused = list(beliefs.world_under("cameras/refused"))
    only = refused[0] if len(refused) == 1 else None
    if camera := request.get("camera") or beliefs.focus.names.get("camera") or only:
        return _diagnose(camera, explain=False, retry=True)
    return say("Say for which camera: try the password for, and its name.") if refused else None


def _check_one(goal: Goal, _: Beliefs) -> Decision:
    return call("cameras.check", cameras=[goal.args["camera"]], retry_login=goal.args["retry"])


@skill.reports(_check_one)
def diagnosing(found: list[dict[str, Any]], goal: Goal, _: Beliefs) -> Decision:
    if not found:
        return fail(could_not(goal, "it is no longer listed"))
    status = found[0]
    more = picture_of(status) if status["ok"] else ADVICE.get(status["verdict"], "")
    said = f"{state_of(status)} {more}" if goal.args["explain"] else state_of(status)
    return network.conclude(said.strip(), [status])


@skill.hears(
    f"(what|which) (model [number]|make [and model]|brand|(kind|type|sort) of camera) is {CAMERA}",
    f"<give> the (model [number]|make [and model]|brand) (of|for|on) {CAMERA}",
    f"<give> {CAMERA} model [number]",
    "<give> {camera} camera's model [number]",
    "(what|which) (model [of camera]|(kind|type|sort) of camera|camera) is (in|at|on|by) {camera}",
    f"<tell> (what|which) model {CAMERA} is",
    f"who (makes|made) {CAMERA}",
    like=["what model is the {camera}", "what is the model number of the {camera}"],
)
def which_model(request: Request, beliefs: Beliefs) -> Decision:
    camera = request["camera"]
    listed = beliefs.world("cameras/inventory", {}).get(camera, {}).get("model")
    told_at = beliefs.cell.changed_at(f"world/cameras/model/{camera}") or 0
    fresh = beliefs.now - told_at < MODEL_SECONDS
    if model := listed or (fresh and beliefs.world(f"cameras/model/{camera}")):
        return say(_model_of(camera, model))
    if "cameras.identify" not in beliefs.effectors:
        return say(f"The inventory gives no model for {camera_name(camera)}.")
    title = f"Look up the model of {camera_name(camera)}"
    return begin(identifying, title, "the camera has said what it is", camera=camera)


@skill.reports("cameras.identify")
def identifying(found: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    return finish(_model_of(found["name"], found["model"]), found)


def _model_of(camera: str, model: str) -> str:
    article = "an" if re.match(r"[AEIOaeio8]|[FHLMNRSX][A-Z]{0,2}(?![A-Za-z])", model) else "a"
    return sentence(f"{camera_name(camera)} is {article} {model}")


@skill.hears(
    f"<give> the (ip [address]|address) (of|for) {CAMERA}",
    "<give> {camera} (camera|camera's) (ip [address]|address)",
)
def camera_address(request: Request, beliefs: Beliefs) -> Decision | None:
    listed = beliefs.world("cameras/inventory")[request["camera"]]
    name = camera_name(request["camera"])
    if listed.get("relayed"):
        said = f"I reach {name} through its recorder, at {listed['host']}"
    else:
        said = (
            f"{name} is at {listed['host']}" if listed["host"] else f"I have no address for {name}"
        )
    return yielding(say(sentence(said)), request, beliefs)


@skill.hears(
    f"(take|get|grab) [me] a (snapshot|picture|photo|still|frame) (of|from|with|on) {CAMERA}",
    f"snapshot {CAMERA}",
    like=["take a snapshot from the {camera}", "what can the {camera} see"],
)
def take_snapshot(request: Request, beliefs: Beliefs) -> Decision | None:
    title = f"Take a picture from {camera_name(request['camera'])}"
    started = begin(snapping, title, "a frame has been decoded", camera=request["camera"])
    return started if can_probe(beliefs) else None


@skill.reports("cameras.snapshot")
def snapping(picture: dict[str, Any], _: Goal, __: Beliefs) -> Decision:
    name = picture["name"]
    findings = {"name": name, "key": f"world/cameras/snapshot/{name}"}
    return finish(f"I have a picture from {camera_name(name)}.", findings)


@skill.hears(
    f"(what|which|how many) {CAMERAS} "
    "(do (i|we|you) (have|know [about])|are there|have (i|we) got)",
    f"(list|name) [all] [<the>] {CAMERAS}",
)
def list_cameras(_: Request, beliefs: Beliefs) -> Decision:
    names = [name.replace("_", " ") for name in beliefs.names("camera")]
    if not names:
        return no_cameras(beliefs)
    return say(f"You have {count(len(names), 'camera')}: {listing(names)}.")


def _recall(tell: Callable[[list[dict[str, Any]], str], str]) -> Handler:
    """Answers from what is saved, with its age. With nothing saved, it is time for a check."""

    @wraps(tell)
    def handler(request: Request, beliefs: Beliefs) -> Decision | None:
        said, saved = words(request.intent.text), beliefs.world_under("cameras/status")
        times = [beliefs.world(f"{surface}/checked", 0) for surface in ("network", "cameras")]
        present = bool(re.search(r"\b(is|are)\b", said)) and "again" not in said
        if "cam" not in said and times[0] > times[1]:
            return network.recall_hosts(request, beliefs, present)
        if "cam" not in said and beliefs.names("host") and not beliefs.names("camera"):
            return network.check_hosts(request, beliefs)
        if not can_probe(beliefs):
            return None
        listed = beliefs.world("cameras/inventory", {}) if beliefs.names("camera") else {}
        items = [saved[name] for name in listed if name in saved]
        ages = sorted(beliefs.now - item.value.get("checked", item.at) for item in items) or [0]
        unchecked = len(listed) - len(items)
        running = any(goal.pursuit.endswith(".checking_cameras") for goal in beliefs.work)
        if (
            present
            and not running
            and (unchecked or ages[-1] > network.FRESH_SECONDS or not listed)
        ):
            return camera_check.check_cameras(request, beliefs)
        if not items:
            return say(
                "I have no results yet." if running else "I haven't checked the cameras yet."
            )
        when = " and ".join(dict.fromkeys([ago(ages[-1]), ago(ages[0])]))
        answer = tell([item.value for item in items], f"when I checked {when}")
        rest = f" I have no result for {count(unchecked, 'other')}." * bool(unchecked)
        return say(answer + (" The check hasn't finished." if running else rest))

    return handler


@skill.hears(
    f"[<tell>] (which|what|how many) [{ONES}] (were|was|are|is) [still] {BAD} [again]",
    f"[<tell>] (which|what|how many) [{ONES}] (failed|did not (work|answer|respond)) [again]",
    f"(were|was) any [{ONES}] {BAD}",
    f"(list|name|<give>|(what|which) (were|are)) the {BAD} (ones|cameras) [again]",
    "what (did the camera check (find|say|show)|(was|were) the result[s] of the camera check)",
    "how did the camera check go",
    like=["which ones were offline", "which cameras had problems"],
)
@_recall
def which_failed(found: list[dict[str, Any]], when: str) -> str:
    if problems := faults(found, past=True):
        return " ".join([*problems, f"That is from {when}."])
    return f"None: {'all were' if found[1:] else 'it was'} working {when}."


@skill.hears(f"[<tell>] (which|what|how many) {ONES} (were|was|are|is) {GOOD} [again]")
@_recall
def which_worked(found: list[dict[str, Any]], when: str) -> str:
    names = [status["name"].replace("_", " ") for status in found if status["ok"]]
    if not names:
        return f"I saw none working {when}."
    be = "were" if names[1:] else "was"
    return f"{len(names)} of {len(found)} {be} working {when}: {listing(names)}."
