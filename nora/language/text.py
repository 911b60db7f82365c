"""Reducing an utterance to its plain words."""

import re
import unicodedata
from functools import lru_cache

_CONTRACTIONS = [
    (r"\b(what|where|how|who|when|why|that|there|it|here|everything)'s\b", r"\1 is"),
    (r"\b(what|where|when|how|that|there)s\b", r"\1 is"),
    (r"\b(can'?t|cannot)\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(is|are|was|were|do|does|did|has|have|could|would|should|need)n'?t\b", r"\1 not"),
    (r"\bi'?m\b", "i am"),
    (r"\bwanna\b", "want to"),
    (r"\bgimme\b", "give me"),
    (r"\blet's\b", "let us"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (r"\bokay\b", "ok"),
    (r"\b(on|off)[ -]line\b", r"\1line"),
    (r"\bnevermind\b", "never mind"),
]
_CONTRACTED = re.compile("|".join(pattern for pattern, _ in _CONTRACTIONS))
_BARE = re.compile(r"[a-z0-9 ]*")
_HESITATION = re.compile(r"\b(u+[hm]+|e+r+m?|h+m+|a+h+|please|kindly)\b")
_ASIDE = re.compile(  # Only between pauses: "the right lamp" keeps its "right".
    r"(?i)^\W*(?:right|hiya|oops|ugh|listen|anyway|you know what),(?=\s*\w)"
    r"|,\s*(?:like|you know|what(?:'s| is) it called|let me (?:see|think)|let's see),"
    r"|\b(\w{2,})- (?=\1)"  # A false start: "the bath- bathroom".
)
_STAMMER = re.compile(
    r"\b((?:(?:the|is|are|what|can|could|you|check|turn|switch|set|put|add|play|my|a|i|in|to)"
    r"(?: on| off)? ){1,2})\1+"
)
_OPENING = re.compile(
    r"^((hey|hi|hello|ok|oh|so|well|now|and|but|then|alright|all right|actually|just|quickly|sorry"
    r"|nora|excuse me|quick question|by the way|go ahead and|do (me|us) a favou?r( and)?"
    r"|be a dear and"
    r"|(can|could|would|will) you( possibly| maybe| perhaps| mind)?|i (want|need|would like) you to"
    r"|(checking|wondering|curious)(?= (is|are|did|do|what) )|you can|(can|could) we|let"
    r" us)( |$))+(?=\S)"
)
_CLOSING = re.compile(
    r"(?<=\S)( (nora|(thanks|thank you)( (very|so) much| a lot)?|for me|shall we|or what"
    r"|(right|for) now|now|at the moment|currently|real quick"
    r"|quickly|if you (can|could|would|(do|would) not mind)|when you (can|get a chance)"
    r"|(will|would) you|cheers|or not|by any chance))+$"
)
_QUESTION = re.compile(
    r"(what|which|who|whose|where|when|why|how|is|are|was|were|am|do|does|did|has|have|can|could"
    r"|will|would|should|shall)\b"
)
_COMMAND = re.compile(
    r"(activate|add|book|brighten|buy|call|cancel|change|check|clear|close|create|delete|dim|email"
    r"|explain|find|fix|forget|get|give|help|hide|install|list|lock|look|lower|make|mute|open|order"
    r"|pause|ping|play|put|raise|read|reboot|remember|remind|remove|restart|resume|run|scan|search"
    r"|send|set|show|shut|sing|skip|sort|start|stop|switch|take|tell|test|text|translate|turn"
    r"|unlock|update|wake|write)\b"
)
_STATEMENT = re.compile(
    r"(i|we|he|she|they|it|that|there|some(one|body)) (?!(want|need|would like)\b)"
    r"|(the|my|our) .+? (is|are|was|were|has|have)\b"
)
_DANGLING = re.compile(
    r"\b(the|a|an|my|our|your|to|of|for|in|at|with|from|and|or|but|except|if|whether|is|are|was"
    r"|what|which|how|about|than|dot|port|check|turn|set|tell me|can you|could you|also)$"
)
_YES = re.compile(
    r"(yes|yeah|yep|yup|sure|ok|certainly|absolutely|definitely|of course|correct|confirm(ed)?"
    r"|affirmative|right|that is right|go ahead|go for it|do it|do|i do|i am sure|thanks| )+"
)
_NO = re.compile(
    r"((actually|oh|well|wait|on second thoughts?) )*(no|nope|nah|negative|do not|not (now|yet)"
    r"|(better|maybe|perhaps|probably|(i would )?rather) not|never mind|leave it)\b"
)


@lru_cache(maxsize=256)  # Every skill asks about the same utterance.
def words(text: str) -> str:
    """Lower case, no punctuation, no contractions. Addresses, times and decimals stay whole."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    for pattern, replacement in _CONTRACTIONS if _CONTRACTED.search(text) else ():
        text = re.sub(pattern, replacement, text)
    if _BARE.fullmatch(text):
        return " ".join(text.split())
    text = text.replace("%", " percent ").replace("°", " degrees ").replace("&", " and ")
    text = re.sub(r"(?<!\S)[-−](?=\d)", "minus ", text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    text = re.sub(r"\b(?:[a-z]\.){2,}", lambda letters: letters[0].replace(".", ""), text)
    return " ".join(re.findall(r"[\w-]+(?:[.:]+[\w-]+)+|[^\W_]+(?:'s)?", text.replace("...", " ")))


@lru_cache(maxsize=256)
def plain(text: str) -> str:
    """`words`, less the hesitations, stammers and politeness that do not change a request."""
    text = " ".join(_HESITATION.sub("", words(_ASIDE.sub(" ", text))).split())
    text = _STAMMER.sub(r"\1", text)
    return _CLOSING.sub("", _OPENING.sub("", text))


def is_question(text: str) -> bool:
    return bool(_QUESTION.match(plain(text)))


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(plain(text)))


def is_statement(text: str) -> bool:
    """Whether it opens by telling of something, rather than by asking for it."""
    return bool(_STATEMENT.match(plain(text)))


def is_request(text: str) -> bool:
    """Whether it has the form of a question or an order, whatever it is about."""
    polite = re.search(r"\b(please|(can|could|would|will) you)\b", words(text))
    return bool(polite or is_question(text) or is_command(text))


def is_unfinished(text: str) -> bool:
    trailing_off = text.rstrip().endswith((",", "...", "…", "-"))
    last = words(text).rpartition(" ")[2]
    hesitant = last != "please" and _HESITATION.fullmatch(last)
    return bool(trailing_off or hesitant or _DANGLING.search(words(text)))


def yes_or_no(text: str) -> bool | None:
    """A yes must be nothing but a yes: "yes, but not the garage" is neither."""
    said = " ".join(re.sub(r"\bnora\b", "", _HESITATION.sub("", words(text))).split())
    if said.endswith("thank you"):
        said = said.removesuffix("thank you").strip()
    if said != "thanks" and _YES.fullmatch(said):
        return True
    return False if _NO.match(said) else None
