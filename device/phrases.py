"""How the Voice's own requests are worded. Each pattern is for `plain` text, with digits."""

import re

_VOLUME = r"(the |your )?(volume|sound)( level)?"
_BY = r"( (a )?(little )?(bit|little|touch|notch|lot)| by (?P<by>\d+)( percent)?)?"
_QUIET = r"(do not disturb|quiet)( mode)?"
_MICROPHONE = r"(the |your )?(mic|microphone)"


def _volume_change(way: str, verbs: str, adverbs: str, complaints: str) -> str:
    turning = rf"(turn )?({_VOLUME} {way}|{way} {_VOLUME}|it {way})|({verbs}) {_VOLUME}"
    speaking = rf"((speak|talk|be|make it) )?(a (little )?(bit|little) )?({adverbs})"
    return rf"({turning}){_BY}|{speaking}|{complaints}"


STOP = re.compile(
    r"((no|ok|stop|wait) )*(stop( it| talking| speaking)?|wait|hold on|hang on|(be )?quiet|shut up"
    r"|hush|sh+|(that is )?enough|never mind|cancel|pause|(i )?got it)"
)
ALSO_FOR_WORK = re.compile(r"never mind|cancel|pause")
_PATTERNS = {
    "repeat": r"(say|repeat) (that|it)( again| once more| one more time)?|repeat( yourself)?"
    r"|(say|come) again|pardon( me)?|what was that|what did you( just)? say|one more time"
    r"|i did not (hear|catch|get) (that|you)",
    "rest": r"((tell|give|read) me |read |list |what (are|is|about) )?the (rest|others)"
    r"( of (them|it))?|(list|read|name) (them all|all of them)",
    "missed": r"(what|anything) (did i miss|have i missed|i missed)"
    r"|(did i miss|have i missed) anything"
    r"|(are there |do i have )?any (messages|notifications|announcements)",
    "louder": _volume_change("up", "increase|raise", "louder", "speak up|i can not hear you"),
    "softer": _volume_change(
        "down",
        "decrease|lower|reduce",
        "quieter|softer|more (quietly|softly)",
        "((you are |it is |that is )?too|not so) loud",
    ),
    "set_volume": rf"((set|turn|change|put|increase|decrease|raise|lower) )?{_VOLUME}( up| down)?"
    r"( to| at)?( the)? (?P<to>\d+|max|maximum|full|min|minimum|half)( percent)?",
    "volume": rf"what is {_VOLUME}( set to| at)?|how loud are you",
    "mute": rf"mute( yourself| {_MICROPHONE})?|stop listening"
    rf"|(turn|switch) (off {_MICROPHONE}|{_MICROPHONE} off)",
    "unmute": rf"unmute( yourself| {_MICROPHONE})?|start listening( again)?",
    "disturb": rf"(turn off|switch off|disable|end|cancel|stop) {_QUIET}"
    rf"|((turn|switch) )?{_QUIET} off|disturb me again",
    "do_not_disturb": r"do not (disturb|bother|interrupt)( me| us)?( on)?( for (?P<length>.+))?"
    rf"|(turn on|switch on|enable|start) {_QUIET}|(turn|switch) {_QUIET} on",
}
REFLEXES = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
