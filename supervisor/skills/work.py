"""Asking about the work, and steering it.

A steering verb with no name after it is a last resort: a ringing alarm or playing music has the
better claim to "stop".
"""

from nora.goals import Goal, Status, load_goal
from nora.language.phrasing import count
from nora.messages import Verb
from supervisor import reference, steering
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, giving_way, otherwise, say, steer
from supervisor.skill import Request, Skill

NEEDS_THE_PERSON = (Status.SUSPENDED, Status.ASKING)
NOTHING: dict[Verb, str] = {
    "stop": "There's nothing to stop.",
    "pause": "There's nothing to pause.",
    "resume": "Nothing is paused.",
}
IT = "(it|that|this|that one|this one|what you are doing|doing (that|it|this))"
ALL = "(everything|it all|all [of] (it|them|that)|all [of] [(the|your|my)] (work|jobs|tasks|goals))"
STOP = (
    "(stop|cancel|abort|abandon|drop|scrap|quit|end|halt|kill|terminate|cease|ditch|scratch"
    "|call off|give up [on])"
)
DROP = (
    "(forget [about]|never mind [about]|[you] do not (bother [with]|worry about|(need|have) to)"
    "|[there is] no need (for|to)|[that is] enough [(of|with)]|get rid of|no more)"
)
AWHILE = "[(for (a|one) (bit|moment|minute|while|second|sec|little while)|until later)]"
ANY_MORE = "[(any more|anymore|any longer|after all)]"
PAUSE = "(pause|suspend|freeze|hold off [(on|with)]|park|shelve|take a break [from])"
RESUME = (
    "(resume|unpause|continue [with]|(carry on|go on|keep going|press on|get on|go ahead|proceed)"
    " [(with|on)]|(get|go) back to)"
)
GOING = "(going|coming [(along|on)]|getting (on|along)|progressing)"
DONE = "(done|finished|complete[d]|ready|over) [yet]"

skill = Skill(offer=lambda _: "tell you how my work is going, and pause, resume or cancel it")


@skill.hears(
    "what (are you|have you been) [(still|currently)] (working on|doing|busy with|up to)",
    "(<tell>|tell me) what you are (working on|doing)",
    "what is [still] (running|in progress|pending|outstanding|on your (plate|list))",
    "(what|which) (jobs|tasks|goals) (are [still] (running|open|there)|do you have [running])",
    "what (do you have|have you got) (running|going [on]|on the go)",
    "list [(your|the|my|all)] [running] (jobs|tasks|goals|work)",
    "are you [still] (busy|(working on|doing) (anything|something))",
    "is [there] anything [still] (running|in progress)",
    f"how (is everything|are things|are (the|your) (jobs|tasks)) {GOING}",
    like=["what are you working on", "which tasks are in progress"],
)
def overview(_: Request, beliefs: Beliefs) -> Decision:
    return steering.report(beliefs.work)


@skill.hears(
    "(what|which [(one|job|task)[s]]) (is|are) (stuck|suspended|blocked)",
    "(is [there] anything|are you) (stuck|blocked)",
    "what are you (stuck on|waiting (for|on))",
    "why (did you stop|are you stuck|is (it|that) stuck)",
    "(do you|did you) (need|have) (anything from|any questions for|a question for) me",
    "what (was (the|your) question|were you asking [me]) [again]",
    "what did you (ask|want to (know|ask)) [me] [again]",
    "what do you need [from me]",
)
def stuck(_: Request, beliefs: Beliefs) -> Decision:
    held = [goal for goal in beliefs.work if goal.status in NEEDS_THE_PERSON]
    return (
        steering.report(held) if held else say("Nothing is stuck.") + steering.report(beliefs.work)
    )


@skill.hears(
    f"how (is (it|that|this)|are you) {GOING}",
    f"(are you|is (it|that)|have you) [(nearly|almost)] {DONE}",
    "(are you|is (it|that)) still (going|running|working [on (it|that)]|at it)",
    "how (far [along] (are you|is (it|that)|have you got[ten])|much (longer|is left [to do]))",
    "[(any|<give> (a|an|the|your))] (progress|news|status|update) [(report|update|yet|so far)]",
    "what is (taking so long|[still] left [to (do|check)])",
    "([have you] (found|got)|did you (find|get)) (one|it|anything|any) [yet]",
    "(any luck|where (are (you|we) [(at|up to)]|have you got to)|what is the hold up) [yet]",
    like=[
        "how is it going",
        "have you finished yet",
        "how much longer will it take",
        "what is the delay",
    ],
)
def progress_of_that(_: Request, beliefs: Beliefs) -> Decision:
    if goal := steering.in_focus(beliefs):
        decision = steering.apply(goal, "progress", "", beliefs)
    elif not beliefs.work and (latest := load_goal(beliefs.cell, beliefs.focus.goal)):
        decision = say(steering.progress(latest))
    else:
        decision = steering.report(beliefs.work)
    return _unless_claimed(decision)


@skill.hears(
    f"how (is|are) [you] {{work}} {GOING}",
    f"how (is it|are (you|things)) ({GOING}|doing) (with|on) {{work}}",
    f"(is|are|has|have|did) {{work}} [(nearly|almost)] ({DONE}|finish [yet])",
    f"((are|have) you [(nearly|almost)] {DONE}|did you finish) [with] {{work}} [yet]",
    "how far has {work} got[ten]",
    "how (long|much longer) (will {work} (take|be)|is {work} going to take)",
    "(<give> [the] (status|state) (of|on)|what (happened to|became of)|any luck [with]) {work}",
    "(is|are) [you] {work} still (going|running|in progress|paused)",
    "are you still [(working on|doing)] {work}",
    "how (far [along] (are you|have you got[ten]) (with|on)|far along is|much longer for) {work}",
    "[(any|<give> (a|an|the))] (progress|news|update|word) (on|of|with|about|from) {work}",
    "(what is (happening|going on)|where are (you|we) [at]) (with|on) {work}",
)
def progress(request: Request, beliefs: Beliefs) -> Decision | None:
    goals = reference.named(request["work"], beliefs.work)
    if len(goals) == 1:
        return _unless_claimed(steering.apply(goals[0], "progress", "", beliefs), request["work"])
    if goals or reference.is_vague(request["work"]):
        return _unless_claimed(steering.report(goals or beliefs.work))
    return _how_it_ended(request["work"], beliefs)


@skill.hears(f"{STOP} {ALL}", changes=True)
def stop_all(_: Request, beliefs: Beliefs) -> Decision:
    return _steer_all("stop", steering.candidates("stop", beliefs), beliefs, sweeping=True)


@skill.hears(f"{PAUSE} {ALL}", f"put {ALL} on hold", changes=True)
def pause_all(_: Request, beliefs: Beliefs) -> Decision:
    return _steer_all("pause", steering.candidates("pause", beliefs), beliefs)


@skill.hears(f"{RESUME} {ALL}", changes=True)
def resume_all(_: Request, beliefs: Beliefs) -> Decision:
    return _steer_all("resume", steering.candidates("resume", beliefs), beliefs)


@skill.hears(
    f"({STOP}|do not (worry about|bother with)) {IT} {ANY_MORE}",
    f"i (do not|no longer) (need|want) {IT} {ANY_MORE}",
    "(cancel|abort|give up|call (it|that) off|i [have] changed my mind)",
    like=["cancel that job", "i do not want you to do that any more"],
    changes=True,
)
def stop_that(_: Request, beliefs: Beliefs) -> Decision:
    return _steer_unnamed("stop", beliefs)


@skill.hears(
    "(stop|stop stop|enough|that is enough|never mind [(that|it)]|forget [about] (it|that))",
    "(do not bother|leave it)",
    changes=True,
)
def never_mind(request: Request, beliefs: Beliefs) -> Decision:
    """It may only mean "be quiet", so it never ends work from earlier in the talk unasked."""
    goal, focus = steering.in_focus(beliefs), beliefs.focus
    firm = "stop" in request.intent.text.casefold()
    if goal and focus.goal_at >= focus.at:
        just_begun, waits = goal.created >= focus.at, goal.status in NEEDS_THE_PERSON
        if just_begun or waits or (firm and not steering.is_standing(goal, beliefs)):
            return _unless_claimed(steering.apply(goal, "stop", "", beliefs))
    busy = [goal for goal in beliefs.work if not steering.is_standing(goal, beliefs)]
    if busy and firm:
        return _unless_claimed(steering.which("stop", busy))
    return otherwise("Okay.")


@skill.hears(
    f"{PAUSE} [{IT}] {AWHILE}",
    f"((hold|wait with) (it|that)|put (it|that) on (hold|pause)) {AWHILE}",
    f"stop [{IT}] {AWHILE[1:-1]}",
    like=["pause that job for now"],
    changes=True,
)
def pause_that(_: Request, beliefs: Beliefs) -> Decision:
    return _steer_unnamed("pause", beliefs)


@skill.hears(
    f"{RESUME} [{IT}] [(again|then)]",
    "start [(it|that)] [up] again",
    "(pick (it|that) [back] up [again]|(pick up|carry on|continue) [from] where you left off)",
    changes=True,
)
def resume_that(_: Request, beliefs: Beliefs) -> Decision:
    return _steer_unnamed("resume", beliefs)


@skill.hears(
    "(try [(it|that)] (again|once more|one more time)|retry [(it|that)])",
    "(have|give it) another (go|try|shot)",
    changes=True,
)
def try_again(_: Request, beliefs: Beliefs) -> Decision | None:
    latest = load_goal(beliefs.cell, beliefs.focus.goal)
    if latest and latest.status == Status.FAILED and latest.origin:
        asked = beliefs.cell.read("intents", after=latest.origin - 1, limit=1)
        if asked and asked[0].value["text"]:
            return beliefs.understand(asked[0].value["text"])
    suspended = [goal for goal in beliefs.work if goal.status == Status.SUSPENDED]
    if goals := suspended or steering.candidates("resume", beliefs):
        return _steer_one("resume", goals, beliefs)
    return otherwise("Nothing is stuck.")


@skill.hears(
    f"({STOP}|{DROP}) {{work}} {ANY_MORE}",
    "call {work} off",
    f"i (do not|no longer) (need|want|care about) [(you to|to)] {{work}} {ANY_MORE}",
    changes=True,
)
def stop(request: Request, beliefs: Beliefs) -> Decision | None:
    return _steer_named("stop", request["work"], beliefs)


@skill.hears(
    f"({PAUSE}|hold|(wait|hang on|hold on) with) {{work}} {AWHILE}",
    f"stop {{work}} {AWHILE[1:-1]}",
    f"put {{work}} on (hold|pause) {AWHILE}",
    changes=True,
)
def pause(request: Request, beliefs: Beliefs) -> Decision | None:
    return _steer_named("pause", request["work"], beliefs)


@skill.hears(
    f"({RESUME}|retry|keep [on]) {{work}} [again]",
    "(try|start) {work} [up] again",
    "pick ({work} [back] up|up {work}) [again]",
    changes=True,
)
def resume(request: Request, beliefs: Beliefs) -> Decision | None:
    return _steer_named("resume", request["work"], beliefs)


@skill.hears("(restart|finish [off]) {work}", changes=True)
def restart(request: Request, beliefs: Beliefs) -> Decision | None:
    """Only of a job that is held: "restart the router" is not about watching the router."""
    held = reference.named(request["work"], steering.candidates("resume", beliefs))
    return resume(request, beliefs) if held and reference.is_work(request["work"]) else None


@skill.hears("(hold on|hang on|wait|(one|just a|wait a) (moment|second|sec|minute)|let me think)")
def one_moment(_: Request, __: Beliefs) -> Decision:
    return otherwise("Okay.")


@skill.hears(changes=True)
def chosen(request: Request, beliefs: Beliefs) -> Decision:
    return steering.by_id(request["goal"], request["verb"], "", beliefs)


@skill.hears("(both|all|all (three|four|five)) [of (them|those)]", "everything", changes=True)
def all_offered(_: Request, beliefs: Beliefs) -> Decision | None:
    asked = beliefs.focus.clarification
    options = [m.slots for m in asked.options.values() if "verb" in m.slots] if asked else []
    goals = [beliefs.goals[slots["goal"]] for slots in options if slots["goal"] in beliefs.goals]
    return _steer_all(options[0]["verb"], goals, beliefs) if goals else None


def _steer_named(verb: Verb, description: str, beliefs: Beliefs) -> Decision | None:
    possible = steering.candidates(verb, beliefs)
    if description.removeprefix("about ") == "everything":
        return None  # "Forget everything" is not about the work.
    if each := reference.several(description, possible):
        return _unless_claimed(_steer_all(verb, each, beliefs), description)
    goals = reference.named(description, beliefs.work)
    fitting = [goal for goal in goals if goal in possible] or goals
    if len(fitting) == 1:
        return _unless_claimed(steering.apply(fitting[0], verb, "", beliefs), description)
    if fitting:
        return _unless_claimed(steering.which(verb, fitting), description)
    if reference.is_vague(description) and reference.is_work(description) and possible:
        # "Stop the job" is about the one in hand; "stop scanning" may be about none of them.
        sure = reference.is_any_job(description)
        return (
            _steer_unnamed(verb, beliefs)
            if sure
            else _unless_claimed(steering.which(verb, possible))
        )
    return _how_it_ended(description, beliefs)


def _how_it_ended(description: str, beliefs: Beliefs) -> Decision | None:
    jobs = [goal for goal in steering.lately_ended(beliefs) if reference.is_work(goal.title)]
    if ended := reference.named(description, jobs):
        return otherwise(steering.progress(ended[-1]))
    return otherwise("I'm not working on that.") if reference.is_work(description) else None


def _steer_unnamed(verb: Verb, beliefs: Beliefs) -> Decision:
    goals, focus = steering.candidates(verb, beliefs), beliefs.focus
    if not goals:
        return otherwise(NOTHING[verb])
    # After "set a timer", "cancel that" is not about the check that happens to be running.
    last = focus.match.intent if focus.match else ""
    changed = last and last not in skill.handlers and beliefs.grammar.phrases[last].changes
    if changed and verb == "stop" and not steering.in_focus(beliefs):
        return _unless_claimed(steering.which(verb, goals))
    return _unless_claimed(_steer_one(verb, goals, beliefs))


def _steer_one(verb: Verb, goals: list[Goal], beliefs: Beliefs) -> Decision:
    if (goal := steering.in_focus(beliefs)) and goal in goals:
        return steering.apply(goal, verb, "", beliefs)
    forgotten_watch = verb != "resume" and steering.is_standing(goals[0], beliefs)
    if len(goals) == 1 and not forgotten_watch and (verb == "resume" or beliefs.is_ours(goals[0])):
        return steering.apply(goals[0], verb, "", beliefs)
    return steering.which(verb, goals)


def _steer_all(verb: Verb, goals: list[Goal], beliefs: Beliefs, sweeping: bool = False) -> Decision:
    reasons = {goal.id: steering.objection(goal, verb, beliefs, sweeping) for goal in goals}
    goals = [goal for goal in goals if not reasons[goal.id]]
    spared = " ".join(dict.fromkeys(filter(None, reasons.values())))
    if not goals:
        return say(spared) if spared else otherwise(NOTHING[verb])
    decision = steering.apply(goals[0], verb, "", beliefs)
    if len(goals) > 1:
        steers = [op for goal in goals for op in steer(goal.id, verb).goals]
        decision = say(f"{steering.DONE[verb]} {count(len(goals), 'job')}.")
        decision += Decision(goals=[*steers])
    return decision + say(spared) if spared else decision


def _unless_claimed(decision: Decision, description: str = "") -> Decision:
    """ "Stop the garage door" may be about the door, even while a goal is watching it."""
    return giving_way(decision, not reference.is_work(description))
