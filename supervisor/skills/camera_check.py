"""Checking all the cameras, or several, and changing that check while it runs."""

import re
from typing import Any

from nora.goals import Goal, Status
from nora.language.grammar import Match
from nora.language.phrasing import count, listing, sentence, the
from nora.language.text import plain
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, begin, otherwise, qualified, say, steer
from supervisor.skill import Request, Skill
from supervisor.skills.camera_words import camera_name, summary
from supervisor.skills.network import conclude, skipped_rows, verdict_on

HOW_TO_ADD = "To add cameras, list each name, URL and model in cameras.csv in my home folder."
CAMERAS = "[(security|ip|cctv)] (cameras|cams|camera (feeds|streams)|cctv)"
STATE = (
    "(up|down|online|offline|alive|dead|reachable|unreachable|responding|working|running|ok|fine"
    "|healthy|broken|streaming|recording|all right|alright|behaving|frozen|up and running|back"
    " [(up|online)])"
)
MAX_NAMED = 12

_CHECK = r"(?:check(?: on)?|test|probe|ping|look at|do)"
_SKIP = re.compile(
    r"(?:skip|leave out|ignore|exclude|drop|omit|forget(?: about)?|never mind(?: about)?|not|except"
    rf"(?: for)?|(?:do not|no need to) (?:bother with|worry about|wait for|include|{_CHECK})"
    r"|stop waiting for) (.+)|leave (.+) out"
)
_ONLY = re.compile(
    rf"(?:(?:only|just)(?: {_CHECK})?|{_CHECK} (?:only|just)|i only (?:need|want|care about)) (.+)"
    rf"|(?:{_CHECK} )?(.+) only"
)
_ALSO = re.compile(
    rf"(?:(?:also|while you are at it)(?: {_CHECK}| include| add)?|include|add"
    rf"|do not (?:skip|forget)) (.+?)(?: too| as well| after all| to the check)?"
    rf"|(?:{_CHECK} )?(.+) (?:too|as well|also|after all)"
)
_ALL_BUT = re.compile(
    rf"{_CHECK} (?:all |every )?(?:of )?(?:the |my |our )?cam(?:era)?s? (?:(?:but|and) (?:not|skip"
    r"|leave out)|except(?: for)?|but|apart from|other than|skipping|without) (.+)"
)
_SEVERAL = re.compile(rf"(?:only )?{_CHECK} (?:only |just )?(.+ and .+ (?:cam|camera)s?)")
_NOUN = re.compile(r" (cameras?|cams?|ones?)$")

skill = Skill(
    offer=lambda beliefs: "check the cameras" if beliefs.names("camera") else "",
    names={"camera": HOW_TO_ADD},
)


def can_probe(beliefs: Beliefs) -> bool:
    """False only if the owner has switched the probe off; a restarting surface is waited for."""
    return "cameras.check" in beliefs.effectors or not beliefs.has("cameras")


def no_cameras(beliefs: Beliefs) -> Decision:
    return otherwise(
        f"I have no cameras yet.{skipped_rows(beliefs, 'cameras') or ' ' + HOW_TO_ADD}"
    )


@skill.hears(
    "(check|test|probe|ping|inspect|diagnose|recheck) "
    f"[(on|over)] [all [of]] [<the>] {CAMERAS} [again]",
    "(check|test) (every|each) [single] (camera|cam)",
    "(run|do|start|begin) (a|the|another) camera (check|test)",
    f"(run|do) a check (on|of) [all] [<the>] {CAMERAS}",
    f"are [(all|any) [of]] [<the>] {CAMERAS} [(all|still)] {STATE}",
    f"([is] any|is every) (camera|cameras) {STATE}",
    "(go through|check) <the> camera (inventory|list)",
    "(open|read|go through|check) <the> camera (inventory|list) and (tell me|report|say|see"
    "|check|find out|let me know) (which|what) [(ones|cameras|devices)] [on the network] "
    f"are {STATE}",
    f"(<whether>|make sure [that]|check that) [(all|any) [of]] [<the>] {CAMERAS} are [all] {STATE}",
    f"(check|see|find out) (which|what) [of <the>] {CAMERAS} are {STATE}",
    f"how are <the> {CAMERAS} [(doing|looking)]",
    f"(do [all] <the> {CAMERAS} [all] work|are <the> {CAMERAS} [all] on)",
    f"(have|did) [any [of]] [<the>] {CAMERAS} (go|gone) (down|offline)",
    f"look at [all] [<the>] {CAMERAS}",
    f"<give> the status of [all] <the> {CAMERAS}",
    like=[
        "check the cameras",
        "is there any problem with the cameras",
        "see whether all the cameras are working",
        "go through the camera inventory and report which are reachable",
    ],
)
def check_cameras(request: Request, beliefs: Beliefs) -> Decision | None:
    listed = beliefs.names("camera")
    if not can_probe(beliefs):
        return None
    if not listed:
        return no_cameras(beliefs)
    args = {"cameras": request.get("only"), "skip": request.get("skip", []), "hosts": []}
    for goal in beliefs.work:
        if goal.pursuit == qualified(checking_cameras) and goal.args == args:
            if goal.status in (Status.PAUSED, Status.SUSPENDED):
                return say("Carrying on with the camera check.") + steer(goal.id, "resume")
            return say("I'm already checking the cameras.") + steer(goal.id, "progress")
    number = len(_included(args, beliefs))
    return say(f"Checking {count(number, 'camera')}.") + begin(
        checking_cameras, "Check the cameras", "each camera has a verdict", **args
    )


@skill.parses
def some_cameras(text: str, beliefs: Beliefs) -> Match | None:
    """ "Check the cameras except the garage", "check the porch and garden cameras"."""
    if "cam" not in text.lower():
        return None
    for slot, pattern in (("skip", _ALL_BUT), ("only", _SEVERAL)):
        found = pattern.fullmatch(plain(text))
        if found and (named := _named(found[1], beliefs, ("camera",))):
            return Match(intent=qualified(check_cameras), slots={slot: [n for _, n in named]})
    return None


@skill.reports("cameras.check")
def checking_cameras(found: list[dict[str, Any]], _: Goal, beliefs: Beliefs) -> Decision:
    cameras = [status for status in found if "address" not in status]
    hosts = [verdict_on(status) for status in found if "address" in status]
    said = [summary(cameras), *_silent_recorders(cameras, beliefs), *hosts]
    return conclude(" ".join(said) + skipped_rows(beliefs, "cameras"), found)


def _silent_recorders(found: list[dict[str, Any]], beliefs: Beliefs) -> list[str]:
    """The channels of one recorder go offline together, and its cameras may be well."""
    listed, states = beliefs.world("cameras/inventory", {}), dict[str, list[str]]()
    for status in found:
        url = listed.get(status["name"], {}).get("url", "")
        states.setdefault(url, []).append(status["status"])
    return [
        f"{len(each)} that are offline share one address, so the fault may be their recorder's."
        for url, each in states.items()
        if url and each[1:] and set(each) == {"offline"}
    ]


@skill.amends(checking_cameras)
def change_check(goal: Goal, text: str, beliefs: Beliefs) -> Decision | None:
    said = plain(text)
    if re.match(r"(?i)\W*((nora|actually|no|oh|ok|okay)\W+)*just\b", text) and said[:4] != "just":
        said = f"just {said}"  # `plain` takes it for politeness.
    for pattern, change in ((_ALSO, _also), (_SKIP, _skip), (_ONLY, _only)):
        found = pattern.fullmatch(re.sub(r"^no (?!need )", "", said))
        if not found:
            continue
        heard = found[1] or found[2]
        named = _named(heard, beliefs, ("camera", "host")) or _last_one(heard, goal)
        if change is _skip:  # A host that is not in the check may be in some other goal.
            named = [(k, name) for k, name in named if k == "camera" or name in goal.args["hosts"]]
        if named:
            reply, args = change(goal.args, named)
            spoken = listing([(camera_name if k == "camera" else the)(n) for k, n in named])
            return say(sentence(reply.format(spoken))) + steer(goal.id, "amend", text, **args)
        if change is _skip and (doubt := _doubt(heard, beliefs)):
            return otherwise(f"{doubt} The check goes on as it was.")
    return None


def _last_one(heard: str, goal: Goal) -> "Named":
    """ "Skip that one" is clear when only one is outstanding."""
    left = goal.progress.outstanding if goal.progress else []
    if len(left) != 1 or not re.fullmatch(r"it|(that|this|the last|the slow) (one|camera)", heard):
        return []
    return [("host" if left[0] in goal.args["hosts"] else "camera", left[0])]


def _doubt(heard: str, beliefs: Beliefs) -> str:
    bare = _NOUN.sub("", heard)
    if len(several := beliefs.grammar.names("camera").find(bare).values) > 1:
        return f"That could be {listing([camera_name(name) for name in several], 'or')}."
    return "I don't know which camera that is." if bare != heard else ""


Named = list[tuple[str, str]]
Change = tuple[str, dict[str, Any]]


def _skip(args: dict[str, Any], named: Named) -> Change:
    hosts = [host for host in args["hosts"] if ("host", host) not in named]
    return "skipping {}", {"skip": _with(args["skip"], named, "camera"), "hosts": hosts}


def _only(_: dict[str, Any], named: Named) -> Change:
    chosen = {"cameras": _with([], named, "camera"), "hosts": _with([], named, "host")}
    return "checking only {}", chosen | {"skip": []}


def _also(args: dict[str, Any], named: Named) -> Change:
    return "I'll check {} too", {
        "cameras": None if args["cameras"] is None else _with(args["cameras"], named, "camera"),
        "skip": [camera for camera in args["skip"] if ("camera", camera) not in named],
        "hosts": _with(args["hosts"], named, "host"),
    }


def _with(names: list[str], named: Named, kind: str) -> list[str]:
    return list(dict.fromkeys([*names, *(name for k, name in named if k == kind)]))


def _included(args: dict[str, Any], beliefs: Beliefs) -> list[str]:
    return [name for name in args["cameras"] or beliefs.names("camera") if name not in args["skip"]]


def _named(text: str, beliefs: Beliefs, kinds: tuple[str, ...]) -> Named:
    """Each thing in "the porch, garden and garage ones"; nothing unless every one is known."""
    if whole := _one(text, beliefs, kinds):
        return whole
    named: Named = []
    for part in re.split(r" (?:and|or) | (?=the )", text)[:MAX_NAMED]:
        runs = list(beliefs.grammar.names("camera").within(part))
        rest = set(part.split()) - {word for run, _ in runs for word in run.split()}
        if runs[1:] and rest <= {"the", "camera", "cameras", "cams", "ones"}:
            named += [("camera", name) for _, names in runs for name in names]
        elif found := _one(part, beliefs, kinds):
            named += found
        else:
            return []
    return named


def _one(text: str, beliefs: Beliefs, kinds: tuple[str, ...]) -> Named:
    """An exact name of either kind wins. A plural, "the garage ones", may stand for several."""
    bare, plural = _NOUN.sub("", text), text.endswith(("cameras", "cams", "ones"))
    if re.fullmatch(r"(the )?(cameras?|cams?|one)", bare):
        return []
    finds = [(kind, beliefs.grammar.names(kind).find(t)) for kind in kinds for t in (text, bare)]
    for kind, found in sorted(finds, key=lambda pair: not pair[1].exact):
        if len(found.values) == 1 or (found.values and plural):
            return [(kind, name) for name in found.values]
    return []
