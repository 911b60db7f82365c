"""Music and radio."""

import re
from typing import Any

from nora.goals import HELD, Goal
from nora.language.durations import DURATION, numerals
from nora.language.grammar import Match
from nora.language.phrasing import ago, listing, sentence
from nora.language.text import plain
from nora.settings.media import MediaSettings
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, finish, giving_way, otherwise, qualified, say, send
from supervisor.skill import Request, Skill

NO_MUSIC = "I have nothing to play. Add a music folder or stations under media in the settings."

_THING = (
    r"(?:(?:the|this|that|my|current) )*(?:music|song|track|tune|radio|station|stream|playback"
    r"|playing|album|playlist|podcast|show|item|media player|media|player)(?: playing)?"
)
_IT = rf"(?: (?:(?P<thing>{_THING})|it|this|that|this one))?"
_STEP = r"(?: (?:(?P<thing>song|track|tune|item|station|episode|channel)|one))?"
_MUSIC = "(?:song|track|music|station|album|artist|band|tune)"
_CONTROLS = {
    "stop": rf"(?:stop|quit|end|kill|enough|cancel(?= .*(?:music|radio))){_IT}",
    "off": r"(?=(?:turn|switch|shut) off |no more |.* (?:off|stop)$)"
    rf"(?:(?:turn|switch|shut|put|have) (?:off )?|no more )?(?P<thing>{_THING})(?: off| stop)?",
    "hush": r"(?:turn|switch|shut) (?:(?:it|that|this) off|off (?:it|that|this))",
    "pause": rf"(?:pause|hold(?= .*music)){_IT}(?: (?:for )?a (?:sec|second|moment|minute|bit))?",
    "resume": r"(?:resume|un ?pause|continue|keep(?= playing)|carry on|play(?=$| it$))"
    rf"{_IT}(?: again)?",
    "unhush": rf"(?:(?:put|turn|switch) it|(?P<thing>{_THING})) back on",
    "next": r"(?:(?:play|go to|skip(?: ahead| forward)? to) )?"
    rf"(?:the )?(?:next|another|a different){_STEP}",
    "skip": rf"(?:skip|change(?= the (?:song|station|track))){_IT}",
    "other": r"(?:(?:play|put on|try) )?something (?:else|different)|not this"
    r" (?:one|(?P<thing>song))",
    "earlier": rf"(?:play )?the {_MUSIC} before|play the one before|back one",
    "previous": r"(?:(?:(?:go|skip) back(?: to)?|back to|go to|play|replay) )?"
    rf"(?:the )?(?:previous|last){_STEP}(?: again)?",
    "back": rf"(?:go|skip) back(?: a| one)?{_STEP}|replay",
    "again": r"(?:replay|restart(?= .*(?:song|track))"
    r"|(?:play|start)(?=.* (?:again|over|beginning)$))"
    rf"{_IT}(?: again| over| from the beginning)?",
    "mute": rf"(?:mute|silence){_IT}",
    "unmute": rf"un ?mute{_IT}",
    "which": rf"(?:tell me )?(?:(?:what|which)(?: {_MUSIC})? "
    r"(?:is (?:(?:this|that|it|currently|now) )*playing|are you playing"
    r"|(?:are we|am i) listening to)"
    rf"|(?:what|which) {_MUSIC} is (?:this|that|it|on)"
    rf"|what is (?:the name of )?(?:this|that|the current) {_MUSIC}(?: called)?"
    rf"|what is this called|name (?:this|that) {_MUSIC}|who is this"
    r"|who (?:sings|is singing|plays|is playing) th\w+(?: song)?|who is this(?: song)? by)",
    "stations": r"(?:what|which|list(?: my| the)?) (?:radio )?stations"
    r"(?: do \w+ have| are there| can you play)?",
}
_PATTERNS = {verb: re.compile(pattern) for verb, pattern in _CONTROLS.items()}
_SAME = {"off": "stop", "skip": "next", "back": "previous", "other": "next", "earlier": "previous"}
_SAME |= {"unhush": "resume"}
# For each verb: the effector, its arguments, and the title of the goal.
_CALLS: dict[str, tuple[str, dict[str, Any], str]] = {
    "stop": ("pause", {"for_good": True}, "Stop the music"),
    "hush": ("pause", {"for_good": True}, "Stop the music"),
    "pause": ("pause", {}, "Pause the music"),
    "resume": ("resume", {}, "Resume the music"),
    "next": ("skip", {"by": 1}, "Skip ahead"),
    "previous": ("skip", {"by": -1}, "Go back"),
    "again": ("skip", {"by": 0}, "Play it again"),
    "mute": ("mute", {"muted": True}, "Mute the music"),
    "unmute": ("mute", {"muted": False}, "Unmute the music"),
}
_PLAY = re.compile(
    r"(?:(?:(?:i (?:want|would like) to|can (?:i|we)) )?(?P<verb>play(?: me| us)?|start playing"
    r"|shuffle(?: play)?|listen to|hear|tune (?:in ?)?to|put on)) (?P<query>.+?)"
    r"(?P<mixed> on shuffle| shuffled)?"
    r"|(?:put|turn|switch) (?P<thing>(?:the |some )?(?:music|radio)) (?:back )?on"
    r"|(?:turn on|switch on|start) (?P<thing2>(?:the |some )?(?:music|radio))"
    r"|(?:put (?P<station>.+) on|(?:switch|change|go|tune)(?: over| the (?:radio"
    r"|station))? to (?P<station2>.+))"
)  # fmt: skip
_WISHED = re.compile(  # Only of a proper name: "some Queen", but not "some lunch".
    r"(?:(?:give (?:me|us)|have|find|how about|i (?:want|fancy|would like)) some"
    r"|i am in the mood for(?: some)?) (\w+(?: \w+)?)(?<! on)"
)
_SORTS = {"song": "song", "track": "song", "album": "album", "artist": "artist", "band": "artist"}
_SORTS |= {"playlist": "playlist", "podcast": "", "movie": "", "tv show": "", "audiobook": ""}
_ANYTHING = re.compile(r"(?:(?:some|my|the|a|any|all|random) )*(?:music|songs?|something|anything)")
_OTHER_PLAYER = re.compile(r"(?: (?:on|in))? (?:the |my )?(tv|television|telly|chromecast|sonos)$")
_ELSEWHERE = re.compile(r" (?:in|on) the ([a-z ]+)$")
_MORE = re.compile(
    r" (?:and|then) (?:set|start|add|remind|wake|cancel|turn|dim) (?:an?|the|me|my) "
)
_LATER = re.compile(
    rf"\b(?:in|after) {DURATION}|\b(?:at \d|every (?:\w*day|morning|evening|night))"
)

skill = Skill(
    offer=lambda beliefs: "play music or the radio" * beliefs.has("media"),
    words=("play", "playing", "music", "radio", "song", "track", "next", "skip", "previous"),
    usual=("pause the music", "stop the music", "next song", "play some music", "play {station}"),
)


@skill.parses
def hear(text: str, beliefs: Beliefs) -> Match | None:
    said, addressed = _without_this_player(plain(text), beliefs)
    if verb := _control(said):
        explicit = addressed or verb[1]
        handler = tell if verb[0] in ("which", "stations") else control
        return Match(intent=qualified(handler), slots={"verb": verb[0], "explicit": explicit})
    for pattern in (_OTHER_PLAYER, _ELSEWHERE):
        found = pattern.search(said)
        verb = found and _control(said[: found.start()])
        if found and verb and (verb[1] or pattern is _OTHER_PLAYER):
            return Match(intent=qualified(not_mine), slots={"player": found[1]})
    if (wished := _WISHED.fullmatch(said)) and re.search(r"\b(?:some|for) [A-Z][a-z]", text):
        slots = {"query": wished[1], "shuffle": True, "sure": False}
        return Match(intent=qualified(play), slots=slots, open_ended=True)
    if not (found := _PLAY.fullmatch(said)) or _LATER.search(numerals(text)) or _MORE.search(said):
        return None
    station = found["station"] or found["station2"]
    # A recogniser gives a name its capital: "put Abba on", but not "put the pasta on".
    artist = found["station"] and re.search(r"\b[Pp]ut (?:some |the )?(?!TV|AC)[A-Z][a-z]", text)
    if station and not (artist or beliefs.grammar.names("station").find(station).exact):
        return None
    query = found["query"] or found["thing"] or found["thing2"] or station
    shuffle = bool(found["mixed"]) or said.startswith("shuffle")
    sure = not said.startswith(("put", "hear", "turn", "switch")) or bool(station and not artist)
    slots = {
        "query": query,
        "shuffle": shuffle,
        "sure": sure or bool(re.search("music|radio", query)),
    }
    return Match(intent=qualified(play), slots=slots, open_ended=True)


def _without_this_player(said: str, beliefs: Beliefs) -> tuple[str, bool]:
    settings = beliefs.settings
    names = [plain(name) for name in (settings.room, *settings.of(MediaSettings).names) if name]
    mine = "|".join(map(re.escape, [*names, "speaker"]))
    pattern = rf"(?:^| )(?:(?:in|on) )?(?:the |this )?(?:{mine})(?= (?:media|player|music)|$)"
    pattern += rf"| in here$|^(?:(?:in|on) )?(?:the )?(?:{mine}) | on (?:the )?(?:{mine})(?= in )"
    # "Turn off the TV" is for a plug, and "play Kitchen" may be a song.
    if re.match(rf"(?:turn|switch|shut) (?!.*(?:music|radio))|play (?:the )?(?:{mine})$", said):
        return said, False
    rest = re.sub(pattern, "", said).strip()
    return rest, rest != said


def _control(said: str) -> tuple[str, bool] | None:
    """The verb, and whether the words leave no doubt that it is for the music."""
    for verb, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(said):
            return _SAME.get(verb, verb), bool(found.groupdict().get("thing")) or said == "play"
    return None


@skill.hears()
def not_mine(request: Request, _: Beliefs) -> Decision:
    return otherwise(f"I can control only my own player, not the {_said(request['player'])}.")


@skill.hears()
def tell(request: Request, beliefs: Beliefs) -> Decision:
    if request["verb"] == "stations":
        stations = list(beliefs.settings.of(MediaSettings).stations)
        return say(f"Your stations: {listing(stations)}." if stations else "You have no stations.")
    now = _now(beliefs)
    last = None if beliefs.has("media") else beliefs.cell.item("world/media/now")
    if last and last.value["state"] == "playing":
        return otherwise(
            "I can't tell now: the player isn't connected. It was playing "
            f"{_title(last.value)} at my last report, {ago(beliefs.now - last.at)}."
        )
    if now["state"] == "stopped":
        return otherwise("Nothing is playing.")
    if now.get("fault"):
        return say(f"{_title(now)} has dropped out, and I'm trying to get it back.")
    album = f", from {now['album']}" if now["album"] else ""
    return say(
        f"{_title(now)} is paused."
        if now["state"] == "paused"
        else f"This is {_title(now)}{album}."
    )


def _said(player: str) -> str:
    return "TV" if player == "tv" else player


def _now(beliefs: Beliefs) -> dict[str, Any]:
    now = beliefs.world("media/now") if beliefs.has("media") else None
    return now or {"state": "stopped"}


def _title(now: dict[str, Any]) -> str:
    return f"{now['title']} by {now['artist']}" if now["artist"] else str(now["title"])


@skill.hears(changes=True)
def control(request: Request, beliefs: Beliefs) -> Decision | None:
    verb, state = request["verb"], _now(beliefs)["state"]
    said = plain(request.intent.text)
    if verb == "again" and state == "paused" and re.fullmatch("start .*(music|radio) again", said):
        verb = "resume"
    last = beliefs.focus.match
    ours = last is None or last.intent in skill.handlers
    if said.endswith(" it back on") and not ours:
        return None
    effector, args, title = _CALLS[verb]
    decision = _begin(effector, title, args)
    in_hand = beliefs.goals.get(beliefs.focus.goal or "")
    if request["explicit"]:
        if not beliefs.has("media") and verb == "resume":
            return otherwise(NO_MUSIC)
        return (
            decision if state != "stopped" or verb == "resume" else otherwise("Nothing is playing.")
        )
    if verb == "hush":  # After "turn on the fan", "turn it off" is for the fan.
        return giving_way(decision) if state == "playing" and ours else None
    if verb == "resume":
        return decision if state == "paused" and not (in_hand and in_hand.status in HELD) else None
    if effector == "skip" and state == "stopped":
        return otherwise("Nothing is playing.")
    # Straight after "check the cameras", "stop that" is about the check.
    about_work = in_hand and in_hand.pursuit != qualified(operate) and " " in said
    return decision if (state == "playing" and not about_work) or effector == "skip" else None


@skill.hears(changes=True)
def play(request: Request, beliefs: Beliefs) -> Decision | None:
    query, args = request["query"], {"shuffle": request["shuffle"]}
    if not beliefs.has("media"):
        return otherwise(NO_MUSIC) if request["sure"] else None
    if (found := _OTHER_PLAYER.search(query)) and found[0].startswith(" on"):
        return otherwise(f"I can play only through my own loudspeaker, not the {_said(found[1])}.")
    title, sorts = f"Play {query}", "|".join(_SORTS)
    near = beliefs.grammar.names("station").find(query)
    # A misheard station has as many words as its name; "jazz" alone may be in the music folder.
    misheard = [name for name in near.values if 1 < len(name.split()) == len(query.split())]
    if near.exact or len(misheard) == 1:
        decision = _begin("radio", title, {"station": query if near.exact else misheard[0]})
    elif found := re.fullmatch(
        r"(?:the )?radio|(?:the )?(?:radio )?station (.+)|(.+) on the radio", query
    ):
        decision = _begin("radio", title, {"station": found[1] or found[2] or ""})
    elif _ANYTHING.fullmatch(query):
        paused = _now(beliefs)["state"] == "paused" and not args["shuffle"]
        decision = _begin("resume", title, {}) if paused else _begin("play", title, args)
    else:
        if found := re.fullmatch(rf"{_ANYTHING.pattern} (?:by|from) (.+)", query):
            args |= {"query": found[1], "shuffle": True}
        elif found := re.fullmatch(rf"(?:the |my )?({sorts}) (?:called )?(.+)", query):
            args |= {"query": found[2], "sort": _SORTS[found[1]]}
        elif found := re.fullmatch(rf"(?:the |my )?(.+) ({sorts})", query):
            args |= {"query": found[1], "sort": _SORTS[found[2]]}
        else:
            args["query"] = re.sub(r"^some (.+?)(?: music)?$", r"\1", query)
        decision = _begin("play", title, args)
    return giving_way(decision, not request["sure"])


def _begin(effector: str, title: str, args: dict[str, Any]) -> Decision:
    return send(operate, title, f"media.{effector}", args)


@skill.reports()
def operate(now: dict[str, Any], goal: Goal, _: Beliefs) -> Decision:
    if goal.args["effector"] == "media.mute":
        return finish("The music is muted." if now["muted"] else "The music is back.")
    return finish(
        f"Playing {_title(now)}." if now["state"] == "playing" else sentence(now["state"])
    )


@skill.notices("media")
def cut_off(event: dict[str, str], _: Beliefs) -> Decision:
    return say(f"{event['title']} has stopped. {sentence(event['fault'])}")


skill.means("what is playing", like=["what is the name of this song", "who is this artist"])
