"""Timers, alarms and reminders. The clock surface keeps them; a goal lasts only for one change."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Any, get_args

from nora.errors import BadInput
from nora.goals import Goal
from nora.language.durations import DURATION, numerals, take_duration
from nora.language.grammar import Match
from nora.language.phrasing import listing, sentence
from nora.language.times import Purpose, When
from nora.scheduled import LONGEST_SECONDS, Kind, Scheduled
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, clarify, finish, giving_way, qualified, say, send, store
from supervisor.skill import Request, Skill
from supervisor.skills.clock import choosing, orders, wording
from supervisor.skills.clock.orders import Order
from supervisor.skills.home.acting import outlook

MAX_CHARACTERS = 300
OFFERED_ALOUD = 5

_OURS = re.compile(
    r"timer|count ?down|alarm|remind|wake|forget|(?:get|be) (?:\w+ )?up|out of bed|^count "
    r"|counting down|waking|^time "
    r"|request|\bme (?:know )?(?:in|after|when) "
)
_ABOUT_IT = re.compile(
    r"\b(?:it|that)\b|^(?:add|put|take|remove|subtract|knock) .*(?:min|sec|hour)"
)
_HUSH = re.compile(
    r"(?:(?:stop|cancel|dismiss|silence|enough|quiet|be quiet|shut up|hush|ok|off|got it|done"
    r"|that is enough|i am (?:up|awake)|(?:turn|shut|switch) (?:(?:it|that) off|off$))"
    r"(?: it| that| ringing| beeping| (?:the|that) (?:noise|ringing|beeping))? ?)+"
)
_SNOOZE = re.compile(
    rf"(?:hit )?snooze\b.*|(?:(?:give me|add) )?(?:another )?{DURATION}(?: more)?"
    rf"|remind me (?:again|later|(?:again )?in {DURATION})"
)
_TIME_LEFT = re.compile(
    r"(?:how (?:much (?:time|longer)|long|many minutes)|time|what is)(?: is| are| do \w+ have"
    r"| have \w+ got)?(?: there)?(?: left| remaining| to go|(?<=longer)|(?<= got))(?: on"
    r" (?:it|that)|"
    r" (?:on|for) the (?P<name>[a-z ]+))?"
)
_CORRECTION = re.compile(r"(.+?) (?:(?:no|wait|sorry|actually|i meant?|make (?:that|it)) )+(.+)")
_SECOND_THOUGHT = re.compile(r"(?:no |i meant? |make (?:it|that) )+(.+?)(?: instead)?")
_A_TIME = re.compile(
    r"^(?!.*(?:alarm|timer)).*(?:\d|\b(?:[ap]m|hour|half|noon|midnight|morning|evening"
    r"|tomorrow|\w+days?)\b)"
)
_GO_ON = re.compile(r"resume|continue|unpause|carry on|keep going|start it again")

skill = Skill(
    offer=lambda _: "set timers, alarms and reminders",
    usual=[
        *(f"{verb} the timer" for verb in ("cancel", "pause", "resume")),
        *("how much time is left", "do I have any timers", "timer status", "snooze"),
    ],
    words=re.findall(
        r"\w+",
        "timer timers countdown alarm alarms remind reminder reminders wake snooze hour hours"
        " minute minutes second seconds half quarter left tomorrow tonight weekdays",
    ),
)


@skill.parses
def hear(text: str, beliefs: Beliefs) -> Match | None:
    if len(text) > MAX_CHARACTERS:
        return None
    said, last = numerals(text), beliefs.focus.match
    if said.endswith(" list") and not said.startswith("remind"):
        return None
    if (_HUSH.fullmatch(said) or _SNOOZE.fullmatch(said)) and beliefs.world("clock/ringing"):
        return Match(intent=qualified(hush), slots={"said": said})
    if said.startswith("snooze"):
        return Match(intent=qualified(hush), slots={"said": said})
    if left := _TIME_LEFT.fullmatch(said):
        timed = f"{left['name'] or ''} timer status".strip()
        if "timer" not in said and choosing.candidates(
            Order("ask", "timer", left["name"] or ""), beliefs
        ):
            return Match(intent=qualified(tell), slots={"said": timed})
    now = datetime.fromtimestamp(beliefs.now)
    attempts = [{"said": said}] if _OURS.search(said) or _ABOUT_IT.search(said) else []
    if attempts and (corrected := _CORRECTION.fullmatch(said)):
        attempts.insert(0, {"said": corrected[1], "time": corrected[2]})
    if last and last.intent == qualified(obey):
        if beliefs.focus.clarification and not beliefs.focus.clarification.options:
            attempts.append({"said": last.slots["said"], "time": said})
        elif (thought := _SECOND_THOUGHT.fullmatch(said)) and _A_TIME.search(thought[1]):
            attempts.insert(0, {"said": f"change it to {thought[1]}"})
        elif said in ("undo", "cancel", "scratch that"):
            attempts.append({"said": "cancel it"})
        elif _GO_ON.fullmatch(said):
            attempts.append({"said": "resume it"})
    elif last and last.intent == qualified(tell) and (asked := _order(last.slots, now)):
        meant = f"the {asked.name} {asked.kind}"
        if not (asked.length or asked.when or asked.place is not None or _OURS.search(said)):
            attempts = [{"said": re.sub(r"\b(?:it|that)\b", meant, a["said"])} for a in attempts]
            if said in ("cancel that", "stop it", "stop that"):
                return None  # The answer, or the work in hand.
    for slots in attempts:
        try:
            order = _order(slots, now)
        except BadInput as error:
            if re.search("timer|alarm|remind|wake", slots["said"]):
                return Match(intent=qualified(refuse), slots={"why": str(error)})
            continue
        if order:
            return Match(intent=qualified(tell if order.verb == "ask" else obey), slots=slots)
    return None


def _order(slots: dict[str, Any], now: datetime) -> Order | None:
    order = orders.read(slots["said"], now)
    return order.at(slots["time"], now) if order and "time" in slots else order


@skill.hears()
def refuse(request: Request, _: Beliefs) -> Decision:
    return say(sentence(request["why"]))


@skill.hears(changes=True)
def hush(request: Request, beliefs: Beliefs) -> Decision:
    if not choosing.ringing(beliefs):
        return say("Nothing is ringing.")
    if not _SNOOZE.fullmatch(said := request["said"]):
        return _begin("silence", "Stop the ringing")
    length = take_duration(re.sub(r"(?<=\d)$", " minutes", said))
    return _begin("snooze", "Snooze", seconds=length[0] if length else None)


@skill.hears()
def tell(request: Request, beliefs: Beliefs) -> Decision | None:
    order = _order(request.match.slots, datetime.fromtimestamp(beliefs.now))
    if not order or not order.kind:
        return None
    if items := choosing.candidates(order, beliefs):
        beliefs.world(f"clock/{order.kind}s")  # The rows that "put that on a board" should show.
        answer = say(wording.status(items, beliefs.now))
    elif rung := [item for item in choosing.ringing(beliefs) if item.kind == order.kind]:
        answer = say(f"Your {rung[0].label} is ringing now.")
    else:
        return _none_such(order, beliefs)
    return giving_way(answer, request["said"].startswith("show"))


@skill.hears(
    "what (was i|am i|were you|are you) (supposed|meant|going) to"
    " (be reminded|remind me) (of|about)",
    "what (is|have (i|you|we)|do (i|you|we) have) [got] scheduled",
    "what [all] (timers|alarms|reminders) (and|or) (timers|alarms|reminders) (do i have|are set)",
)
def everything(_: Request, beliefs: Beliefs) -> Decision:
    each = (choosing.scheduled(kind, beliefs) for kind in get_args(Kind))
    told = [wording.status(items, beliefs.now) for items in each if items]
    return say(" ".join([*told, outlook(beliefs)]).strip() or "Nothing is scheduled.")


@skill.hears(changes=True)
def obey(request: Request, beliefs: Beliefs) -> Decision | None:
    order = _order(request.match.slots, datetime.fromtimestamp(beliefs.now))
    if order is None or order.verb == "set":
        return _set(order, beliefs) if order else None
    chosen = request.get("ids")
    items = choosing.candidates(order, beliefs, beliefs.just_found(change) or ())
    rung = [
        item for item in choosing.ringing(beliefs) if not chosen and _rings_for(order, item, items)
    ]
    if rung and order.verb == "extend" and order.amount > 0:
        return _begin("snooze", "Snooze", seconds=order.amount)
    if rung and order.verb in ("stop", "cancel", "pause"):
        silence = _begin("silence", "Stop the ringing")
        return silence + _act(order, items, beliefs) if order.everything and items else silence
    if chosen:
        items = [item for item in items if item.id in chosen]
    if not items:
        return _none_such(order, beliefs)

    def choice(*picked: Scheduled) -> Match:
        slots = request.match.slots | {"ids": [item.id for item in picked]}
        return Match(intent=qualified(obey), slots=slots)

    several = (order.everything or order.plural) and order.verb not in ("move", "restart")
    if len(items) > 1 and not (several or chosen):
        options = _told_apart(items[:OFFERED_ALOUD], beliefs.now)
        every = (
            {}
            if order.verb in ("move", "restart")
            else {"all": choice(*items), "both": choice(*items)}
        )
        question = f"Which one: {listing([f'the {name}' for name in options], 'or')}?"
        return clarify(question, {name: choice(item) for name, item in options.items()} | every)
    if (
        order.verb == "stop"
        and order.kind == "alarm"
        and not (chosen or order.described or several)
    ):
        # It may be meant for one that has just gone quiet, or for a burglar alarm.
        question = f"Nothing is ringing. Cancel your {wording.described(items[0], beliefs.now)}?"
        return giving_way(clarify(question, {"yes": choice(*items)}))
    return _act(order, items, beliefs)


def _rings_for(order: Order, item: Scheduled, waiting: list[Scheduled]) -> bool:
    if order.kind and order.kind != item.kind and order.described:
        return False
    same = item.id in {each.id for each in waiting} and not order.when.on
    return not order.described or same or (not waiting and order.name in ("", item.name))


def _told_apart(items: list[Scheduled], now: float) -> dict[str, Scheduled]:
    names = [wording.described(item, now) for item in items]
    return {
        name if names.count(name) == 1 else f"{name} with {wording.time_left(item, now)} left": item
        for name, item in zip(names, items, strict=True)
    }


def _none_such(order: Order, beliefs: Beliefs) -> Decision | None:
    if not order.kind or order.kind == "request" or (order.kind == "alarm" and order.name):
        return None  # A smoke alarm, say.
    answer = say(wording.none_such(order, choosing.scheduled(order.kind, beliefs), beliefs.now))
    if (order.kind, order.verb) == ("timer", "ask") and (switching := outlook(beliefs)):
        answer = say(switching) if order.name else answer + say(switching)
    # "The fan timer" may be another skill's goal.
    others = (order.name and beliefs.work) or (order.kind == "alarm" and order.verb == "stop")
    return giving_way(answer, bool(others))


def _act(order: Order, items: list[Scheduled], beliefs: Beliefs) -> Decision:
    item, ids = items[0], [item.id for item in items]
    what = f"the {item.label}" if len(items) == 1 else f"the {item.kind}s"
    if order.verb in ("move", "restart"):
        return _move(item, order.to, beliefs)
    if order.verb == "extend":
        return _begin("extend", f"Change {what}", ids=ids, seconds=order.amount)
    if order.verb in ("pause", "resume"):
        return _begin(order.verb, f"{order.verb.capitalize()} {what}", ids=ids)
    # "Cancel tomorrow's alarm" leaves the other days alone.
    once = [i for i in items if i.recurs and (order.verb == "skip" or order.when.on)]
    if order.when.on and any(i.local and i.local.date() != order.when.on for i in once):
        return say(f"Your {once[0].label} repeats, and I can skip only its next time.")
    decision = Decision()
    for effector, some in (
        ("skip", once),
        ("cancel", [i for i in items if not (once and i in once)]),
    ):
        if some:
            decision += _begin(
                effector, f"{effector.capitalize()} {what}", ids=[i.id for i in some]
            )
    return decision


def _move(item: Scheduled, to: str, beliefs: Beliefs) -> Decision:
    order: Order | None = Order("set", item.kind, item.name, item.length or None)
    now = datetime.fromtimestamp(beliefs.now)
    if rule := item.rule:
        days = rule.model_dump(include={"on", "weekdays", "day", "month"})
        order = Order(
            "set", item.kind, item.name, when=When([rule.at], repeats=item.recurs, **days)
        )
    if order and to:
        order = order.at(to, now)
    if order is None:
        return say("I didn't catch the new time.")
    if rule and len(order.when.times) > 1 and not order.when.part:
        nearest = min(order.when.times, key=lambda at: abs(at.hour - rule.at.hour))
        order.when.times = [nearest]
    if rule and rule.on and order.when.on == rule.on and (rule.on - now.date()).days <= 1:
        passed = datetime.combine(rule.on, order.when.candidates()[0]) <= now
        corrected = order.when.part and order.when.times and item.kind == "alarm"
        order = replace(
            order, when=replace(order.when, on=None if passed or corrected else rule.on)
        )
    return _set(order, beliefs, replaces=item.id)


def _set(order: Order, beliefs: Beliefs, replaces: str | None = None) -> Decision:
    when, kind = order.when, order.kind
    seconds = next((s for s in (order.length, when.delay, when.every) if s is not None), None)
    now = datetime.fromtimestamp(beliefs.now)
    # A reminder for a day comes at a usual hour, unless that has gone by.
    usual = when and kind in ("reminder", "request")
    usual = usual and not (when.on == now.date() and when.candidates()[0] <= now.time())
    if seconds is None and not (when.times or usual):
        questions = {"timer": "For how long?", "reminder": "When?"}
        return clarify(questions.get(kind or "", "For what time?"), {})
    if seconds is not None and not 1 <= seconds <= LONGEST_SECONDS:
        return say("I can count down anything from a second to a year.")
    if when.every and (when.times or when.repeats or when.on):
        return say("I can repeat it at an interval or at a time of day, but not both.")
    args: dict[str, Any] = {"seconds": seconds, "repeats": bool(when.every)}
    if seconds is None:
        kind = "alarm" if kind == "timer" else kind
        purpose: Purpose = "waking" if order.waking else "alarm" if kind == "alarm" else "other"
        try:
            rule = when.rule(now, purpose)
        except BadInput as error:
            return say(sentence(str(error)))
        args = {"rule": rule.model_dump(mode="json")}
    title = "Schedule that" if kind == "request" else f"Set the {kind}"
    return _begin("set", title, kind=kind, name=order.name, replaces=replaces, **args)


def schedule_request(request: str, when: When, beliefs: Beliefs) -> Decision:
    return _set(Order("set", "request", request, when=when), beliefs)


def _begin(effector: str, title: str, **args: Any) -> Decision:
    return send(change, title, f"clock.{effector}", args)


@skill.reports()
def change(value: Any, goal: Goal, beliefs: Beliefs) -> Decision:
    effector, args = goal.args["effector"].removeprefix("clock."), goal.args["args"]
    items = [Scheduled(**each) for each in ([value] if effector == "set" else value)]
    outcome = wording.changed(effector, items, args.get("seconds") or 0, beliefs.now)
    meant = items[:OFFERED_ALOUD] if effector not in ("skip", "silence") else []  # By "it".
    decision = finish(outcome, [f"clock/schedule/{item.kind}/{item.id}" for item in meant])
    # Anyone who may call the clock can schedule words. Only those noted here are ever obeyed.
    for item in items:
        if item.kind == "request":
            decision += store(f"requests/{item.id}", None if effector == "cancel" else item.name)
    return decision


@skill.notices("clock")
def announce(events: list[dict[str, Any]], beliefs: Beliefs) -> Decision:
    return wording.announcement(events, beliefs.now)


skill.means("when is my alarm", like=["what time am I waking up", "when will you wake me"])
skill.means("how long is left on the timer", like=["is the timer finished", "how is my timer"])
skill.means("what reminders do I have", like=["what will you remind me about"])
