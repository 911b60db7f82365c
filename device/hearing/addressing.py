"""Whether words were meant for Nora. Pure."""

import re

from rapidfuzz import fuzz

from nora.language.text import is_request, words

_NAME = r"no{1,2}r+ah?"
_GREETING = r"(?:(?:hey|hi|hello|ok|okay|oh|so|um|uh|and|well|please|excuse me)\W+)*"
_CALLED_FIRST = re.compile(rf"(?i)(?:^\W*|[.?!,]\s+){_GREETING}{_NAME}\b(?!['’]s)(\W*)")
_CALLED_MIDWAY = re.compile(rf"(?i)\b(?:(?:hey|ok|okay)\W+{_NAME}\b\W*|{_NAME},\s*)")
_CALLED_LAST = re.compile(rf"(?i)(?:,|\b(?=thanks|thank you))(.{{0,10}}?)\s*{_NAME}\W*$")
_SPOKEN_OF = re.compile(
    r"(?i)(was|has|had|and|said|says|told|asked|went|came|got|gets|likes|loves|wants"
    r"|thinks|knows|does not|did not|is (not|a|an|in|at|so|very|here|\w+ing)"
    r"|will (be|not)|would (be|not|like))\b"
)
_NEARLY_HEY = r"(?:\w?(?:a[iy]?|ey)n?e?|the)"
_NEARLY_THE_NAME = re.compile(
    rf"(?i)^{_GREETING}((?:{_NEARLY_HEY} )?\w{{0,3}}{_NAME}|(?:a )?\w{{2,4}} aura"
    r"|k?no[wr]?e?|[mw]ore?|north|noah)\b\W*"
)
_STOCK_WORD = re.compile(r"(?i)^.{0,20}?\b(na+bo?[ou]|jarvis|m[yi]croft|alexa)\b\W*")
_BACKCHANNEL = re.compile(r"([mh -]|uh|um|ah|oh|aha|ahem|yeah|yes|yep|ok|right|sure|i see|wow)+")
_SILENCING = re.compile(
    r"((ok|please|yes) )*(stop|snooze|dismiss|enough|cancel|turn (it|that) off)\b"
)
ECHO_LIKENESS = 88


def after_name(text: str) -> str | None:
    """What was asked of Nora; empty for the name alone; None if Nora was not addressed."""
    if (last := _CALLED_LAST.search(text)) and is_request(before := text[: last.start()]):
        return after_name(before) or before
    if first := _CALLED_FIRST.search(text):
        rest = text[first.end() :]
        set_off = first[1].strip() or not rest
        if set_off or not _SPOKEN_OF.match(words(rest)):
            again = after_name(rest) if _CALLED_FIRST.match(rest) else None
            return rest if again is None else again
    if (midway := _CALLED_MIDWAY.search(text)) and is_request(rest := text[midway.end() :]):
        return rest
    return last[1] or None if last else None


def up_to_name(text: str) -> str:
    """The words as far as the first mention of the name, in its usual spelling."""
    return re.split(rf"(?i)\b{_NAME}", text)[0] + "Nora"


def first_sentence(text: str) -> str:
    return re.split(r"(?<=[.?!]) (?=[A-Z])", text)[0]


def mentions_name(text: str) -> bool:
    return bool(re.search(rf"(?i)\b{_NAME}\b", text))


def with_name_restored(text: str) -> list[str]:
    """What a request may have been whose first word only sounds like the name."""
    if len(text.split()) <= 2 and re.search(rf"(?i){_NAME}\b", text):
        return ["Nora.", "Hey Nora.", "Okay Nora."] if not mentions_name(text) else []
    near = _NEARLY_THE_NAME.match(text)
    if near is None or not is_request(rest := text[near.end() :]):
        return []
    calls = ("Nora,", "Nora", "Hey Nora,", "Okay Nora,")
    return [f"{call} {rest[:1].lower()}{rest[1:]}" for call in calls]


def after_stock_word(text: str) -> str:
    return _STOCK_WORD.sub("", text)


def is_backchannel(text: str) -> bool:
    return len(said := words(text)) < 30 and bool(_BACKCHANNEL.fullmatch(said))


def silences_alarm(text: str) -> bool:
    return bool(_SILENCING.match(words(text)))


def is_echo(text: str, own_words: str) -> bool:
    heard, said = words(text), words(own_words)
    is_part = len(heard.split()) >= 3 and len(heard) <= len(said) + 8
    return heard == said or (is_part and fuzz.partial_ratio(heard, said) >= ECHO_LIKENESS)
