"""Taking a sentence about timers, alarms or reminders apart: a verb, a noun, times and a name."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from nora.language.durations import DURATION, seconds_in, take_duration, without
from nora.language.phrasing import retold
from nora.language.times import When, take_when
from nora.scheduled import Kind

Verb = Literal[
    "set", "move", "restart", "extend", "cancel", "stop", "skip", "pause", "resume", "ask"
]

NAME_WORDS = 5
PLACES = {"first": 0, "next": 0, "second": 1, "third": 2, "last": -1, "latest": -1}

_NOUN = re.compile(
    r"\b(timer|count ?down|alarm|wake ?up call|reminder|(?:scheduled )?request)(?: clock)?('?s)?\b"
)
_KINDS: dict[str, Kind] = {"tim": "timer", "cou": "timer", "ala": "alarm", "wak": "alarm"}
_KINDS |= {"rem": "reminder", "req": "request", "sch": "request"}
_TELL_ME = re.compile(
    rf"(?:let me know|(?:tell|ping|alert|notify|call|buzz) me) (?:in|after|when) ({DURATION})"
    r"(?: (?:is|are|has|have) (?:up|over|passed|gone by))?"
)
_WANT = r"(?:i (?:want|need|would like|have|have got) to |can i |help me )?"
_SET = (
    r"(?:(?:set|start|create|make|add|begin|run|schedule|put on|put|turn on|give|get|do|have)"
    r"(?: me| us)?(?: up)?|i (?:want|need|would like)|(?:can|could|may) (?:i|we) (?:have|get))"
)
_VERBS: dict[Verb, str] = {
    "restart": r"(?:restart|reset) (.+)|start (.+) (?:over|from the (?:start|beginning))",
    "resume": r"(?:resume|unpause|un pause|continue|carry on with|unfreeze) (.+)"
    r"|start ((?:the|my) .+) (?:up )?again|(?:keep|get) ((?:the|my|it)\b.*) going(?: again)?",
    "pause": r"(?:pause|hold|freeze|suspend) (.+?)(?: for a \w+)?|put (.+) on (?:hold|pause)",
    "skip": r"skip (.+)",
    "stop": r"(?:stop|silence|dismiss|end|disable|(?:turn|switch|shut) off) (.+)"
    r"|(?:turn|switch|shut) (.+) off|(.*(?:timer|alarm)s?) (?:off|stop)",
    "cancel": r"(?:cancel|delete|remove|clear|erase|kill|scrap|drop|abort|get rid of|call off"
    r"|unset|ditch|scratch|(?:forget|never mind)(?: about)?|no need for"
    r"|(?:i|we) (?:do not|will not|no longer) (?:need|want)) (.+?)(?: any ?more| after all)?",
}
_AMOUNT = rf"(?:an? (?:extra|additional) |another )?(?P<amount>{DURATION})"
_ADJUSTMENTS = [
    (1, rf"(?:add |put ){_AMOUNT}(?: more)?(?: on| (?:on ?to|to|on) (?P<target>(?!an? ).+))?"),
    (1, rf"(?:extend|increase|lengthen|prolong) (?P<target>.+) (?:by|with|for) {_AMOUNT}"),
    (1, rf"(?:give|make) (?P<target>(?:the|my|it)\b.*?) (?=another|.*(?:more|longer))"
        rf"{_AMOUNT}(?: more| longer)?"),
    (1, rf"(?=another|.* more){_AMOUNT}(?: more)? (?:on|to|for) (?P<target>(?:the|my) .+)"),
    (-1, rf"(?:remove|subtract|take|knock|cut|shave|deduct)(?: off| away)? {_AMOUNT}"
         r"(?: (?:off of|off|away from|from|out of)(?: (?P<target>.+))?)?"),
    (-1, rf"(?:decrease|reduce|shorten|cut) (?P<target>.+) by {_AMOUNT}"),
    (-1, rf"make (?P<target>.+?) {_AMOUNT} shorter"),
]  # fmt: skip
_MOVE = r"(?:change|move|switch|reset|reschedule|update|push) (.+?)(?: from .+?)?(?: back)? to (.+)"
_ASKING = re.compile(
    r"(?:what|which|when|where|how (?:long|much|many|is|are|far)|is|are|do (?:i|we)|did (?:i|you)"
    r"|have (?:i|we)|has|any|list|read|tell me|show|check|status|time (?:left|remaining)"
    r"|give me the|(?:my|the) \w+s$|\w+s$)\b|.* (?:status|left|remaining)$"
)
_QUESTION_WORDS = re.compile(
    r"\b(?:what|which|when|how|long|longer|much|many|far|along|is|are|do|does|did|i|we|you|have|has"
    r"|got|list|read|out|back|tell|give|me|show|check|status|of|time|left|remaining|remains|there"
    r"|set|running|active|going|doing|go|goes|off|will|ring|rings|until|till|before|done|finish"
    r"|finished|finishes|end|ends|up|still|yet|to|on|coming|upcoming|pending|current|currently"
    r"|where|nearly|almost|more|minutes|scheduled|about|if|whether|been|due)\b"
)
_EDGES = r"(?:the|my|our|an?|any|of|for|to|in|on|at|about|that|this|new|another|named|called)"
_NO_NAME = re.compile(
    r"^(?:and|then|but)\b|\b(?:not|is|are|was|what|how|why|if|when|i|you|hours?|minutes?|seconds?"
    r"|no|never|sorry|wait|timers?|alarms?|minus|negative)\b|\b(?:and|then) (?:also )?(?:set"
    r"|start|make|turn|switch|put"
    r"|play|check|add|cancel|stop|dim|open|close|lock|tell|wake|remind)\b"
)
_REMIND = re.compile(
    rf"(?P<before>.*?)\b(?:remind (?:me|us)|(?:do not|never) let (?:me|us) forget"
    rf"|(?:^|{_SET} )(?:an? )?"
    r"(?:new |(?P<often>daily|weekly|monthly) )?reminder(?: for me)?)\b(?P<after>.*)"
)
_SUBJECT = re.compile(
    r" (?:to(?! \d| noon| midnight| \w+day\b)|that|about(?! \d)|saying)\b|^ of\b| (?=i )"
)
_WAKE = re.compile(
    r"\b(?:(?:wake|get) (?:me|us) (?:up|out of bed)|wake (?:me|us)|^(?:wake|get|be) up)\b"
)


@dataclass
class Order:
    """For "set", the new item. For any other verb, a description of the items that it is for."""

    verb: Verb
    kind: Kind | None = None  # None for "it".
    name: str = ""
    length: float | None = None
    when: When = field(default_factory=When)
    plural: bool = False
    everything: bool = False
    place: int | None = None  # "The first".
    waking: bool = False
    amount: float = 0  # To add.
    to: str = ""  # The new time.

    @property
    def described(self) -> bool:
        return bool(self.name or self.length or self.when or self.place is not None)

    def at(self, fragment: str, now: datetime) -> "Order | None":
        """With its time given or corrected by a few words: "ten minutes", "seven PM"."""
        fragment = re.sub(r"^(?:no |i meant? |make (?:it|that) )*(?:for )?", "", fragment)
        if re.fullmatch(DURATION, fragment):
            return replace(self, length=seconds_in(fragment), when=When())
        if self.kind == "timer" and re.fullmatch(r"\d+", fragment):
            return replace(self, length=60 * int(fragment), when=When())
        halves = {"am": "in the morning", "pm": "in the evening"}
        when, rest = take_when(halves.get(fragment, fragment), now)
        if rest or not when:
            return None
        old = self.when
        if not (when.delay or when.every):
            if not (when.on or when.repeats):
                when = replace(old, times=when.times, part=when.part, delay=None, every=None)
            if not when.times:
                hours = {at.replace(hour=at.hour % 12 + h) for at in old.times for h in (0, 12)}
                when.times = sorted(hours) if when.part else old.times
                when.part = when.part or old.part
        return replace(self, when=when, length=None)


def read(text: str, now: datetime) -> Order | None:
    """`text` is from `numerals`. An order with no kind says "it", or names nothing."""
    text = re.sub(r"^i (?:need|have|must) (to .+) remind me$", r"remind me \1", text)
    text = re.sub(rf"^{_WANT}", "", text)
    if found := _TELL_ME.fullmatch(text):
        return Order("set", "timer", length=seconds_in(found[1]))
    if reminding := _REMIND.fullmatch(text):
        if order := _reminder(reminding, now):
            return order
    elif re.match(r"do not (?:wake|remind) me\b", text) and _WAKE.search(text):
        return _target("cancel", _WAKE.sub("alarm", text.removeprefix("do not ")), now)
    for sign, pattern in _ADJUSTMENTS:
        if found := re.fullmatch(pattern, text):
            order = _target("extend", found["target"] or "it", now)
            return order and replace(order, amount=sign * seconds_in(found["amount"]))
    if found := re.fullmatch(_MOVE, text):
        order = _target("move", found[1], now)
        return order and replace(order, to=found[2])
    for verb, pattern in _VERBS.items():
        if found := re.fullmatch(pattern, text):
            return _target(verb, found[found.lastindex or 0], now)
    if _ASKING.match(text):
        return _question(text, now)
    return _new(text, now)


def _trimmed(text: str) -> str:
    return re.sub(rf"^(?:{_EDGES}(?: |$))+|(?: {_EDGES})+$", "", " ".join(text.split()))


def _target(verb: Verb, text: str, now: datetime) -> Order | None:
    if text in ("it", "that", "that 1", "this"):
        return Order(verb)
    if not (noun := _NOUN.search(text)):
        return None
    order = Order(verb, _KINDS[noun[1][:3]], plural=noun[2] == "s")
    text = re.sub(r"(day|morrow|night|morning)'?s\b(?= (?:alarm|remind))", r"\1", text)
    if found := re.search(r"\b(?:all|both|every(?= (?:timer|alarm|remind)))\b", text):
        order.everything, text = True, without(text, found)
    if order.kind == "timer" and (taken := take_duration(text)):
        order.length, text = taken
    elif order.kind != "timer":
        order.when, text = take_when(text, now)
    if found := re.search(rf"\b({'|'.join(PLACES)}) (?={noun[1]})", text):
        order.place, text = PLACES[found[1]], without(text, found)
    order.name = _trimmed(_NOUN.sub("", text, count=1))
    if order.kind == "request":
        return order
    if order.kind == "reminder":
        return replace(order, name=retold(order.name))
    return order if _is_name(order.name) else None


def _is_name(name: str) -> bool:
    return len(name.split()) <= NAME_WORDS and not _NO_NAME.search(name)


def _question(text: str, now: datetime) -> Order | None:
    if re.match(r"(?:what is|what are|how do \w+ \w+) an? |how (?:do|does|can) ", text):
        return None
    text = re.sub(
        r"\b(?:am i (?:getting|waking) up|do i have to (?:get|be) up|are you waking me(?: up)?)",
        "alarm",
        text,
    )
    keep = re.search(rf"{DURATION}|half past \d+|quarter to \d+", text)
    parts = [text[: keep.start()], keep[0], text[keep.end() :]] if keep else [text]
    parts[::2] = [_QUESTION_WORDS.sub("", part) for part in parts[::2]]
    return _target("ask", " ".join(" ".join(parts).split()), now)


def _new(text: str, now: datetime) -> Order | None:
    waking = _WAKE.search(text)
    text = _WAKE.sub("" if _NOUN.search(text) else "alarm", text)
    text = re.sub(r"(?:start )?count(?:ing)? ?down from|^count(?= \d)", "countdown for", text)
    text = re.sub(r"^time (?:me |us )?(?=for |\d|an? |half)", "timer ", text)
    text = re.sub(r"\ba (?:second|third) (?=timer|alarm|\d)", "", text)
    if not (noun := _NOUN.search(text)) or _KINDS[noun[1][:3]] in ("reminder", "request"):
        return None
    order = Order("set", _KINDS[noun[1][:3]], waking=bool(waking) or noun[1][0] == "w")
    if order.kind == "timer" and (bare := re.search(r"(?:\bfor|(?<=^timer)) (\d+)$", text)):
        order.length, text = 60 * int(bare[1]), without(text, bare)
    if order.kind == "alarm" or not re.search(rf"(?<!every ){DURATION}", text):
        order.when, text = take_when(text, now)
    if not order.when and (taken := take_duration(text)):
        order.length, text = taken
    verb = re.match(rf"{_SET}\b", text := " ".join(text.split()))
    before, after = _NOUN.split(text[verb.end() if verb else 0 :], maxsplit=1)[::3]
    after = re.sub(r"^(?: (?:on|going|to go off|to ring|for me))+\b", "", after)
    after = re.sub(r"\b(?:and )?(?:call|name|label) it\b|\blabell?ed\b", "called", after)
    order.name = _trimmed(f"{_trimmed(before)} {_trimmed(after)}")
    timed = order.length is not None or order.when
    stray_number = re.search(r"\d", order.name) and not re.search("called|named", after)
    if not _is_name(order.name) or (stray_number and not re.fullmatch(r"\D+ \d", order.name)):
        return None
    # With no verb it must be terse: "pizza timer, ten minutes", not "the alarm went off at six".
    told = re.search(r"\b(?:the|my|an?) ", re.sub(r"^an? ", "", before)) or (
        _trimmed(after) and not re.search(r"\b(?:for|called|named) [a-z]", after)
    )
    if not (verb or waking) and (told or not timed or len(_trimmed(before).split()) > 2):
        return None
    # "Set the burglar alarm" is for a device.
    return None if order.name and order.kind == "alarm" and not timed else order


def _reminder(found: re.Match[str], now: datetime) -> Order | None:
    before, after = f"{found['before']} {found['often'] or ''}".strip(), found["after"]
    if before and take_when(before, now)[1]:
        return None
    subject = _SUBJECT.search(after)
    head, body = (after[: subject.start()], after[subject.start() :]) if subject else (after, "")
    when, rest = take_when(" ".join(f"{before} {head}".split()), now)
    if rest and re.match(r"(?:what|when|where|who|how|which|why|if|whether)\b", rest):
        return None
    timed = when.times or when.delay or when.every
    # "At five to book a table for tomorrow": once the time is given, the rest is the message.
    days = re.search(r"(?<!for)(?<!about) (?:every .+|daily|on \w+days|tomorrow|tonight)$", body)
    if not timed or days:
        words = " ".join(f"{before} {head} {body}".split())
        lead = re.sub(r"^for (?=\d)", "at ", words)
        when, body = take_when(lead, now, strict=True)
    elif rest:
        body = f"{rest} {body}"
    body = re.sub(r"^(?:for|saying) ?", "about ", body.strip())
    if body and not re.match(r"(?:to|that|about|of)\b", body):
        body = f"{'that' if body.startswith('i ') else 'about'} {body}"
    if body.startswith("of ") and not when:
        return None  # "Remind me of the address" is a question.
    return Order("set", "reminder", retold(body), when=when)
