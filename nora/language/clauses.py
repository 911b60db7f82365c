"""Finding the one request among the remarks around it: "I'm done with the lamp, turn it off"."""

import re

from nora.language.text import is_question, plain
from nora.language.values import digits

MOST_CLAUSES = 4

_BREAK = re.compile(r"(?i)\s*(?:[,;!?…—]|\.(?= )(?<!\b\w\.)| - )+\s*| (?:so|because|as it) ")
_NOISE = re.compile(
    r"(?:|right|yeah|yes|no|hiya|hey|hi|ok|oh|oops|ugh|well|so|great|good|cool|fine"
    r"|sorry|listen|look"
    r"|thanks|thank you|cheers|ta|nora|love|dear|mate|anyway|by the way|help me out|you know"
    r"|actually|all right|alright|one more thing|good (?:morning|evening)"
    r"|go on|come on|do (?:me|us) a favou?r|hang on|wait|on second thoughts?"
    r"|(?:could|can|would|will) you|do something about"
    r" (?:it|that))"
)
_REMARK = re.compile(
    r"(?P<subject>(?:the|my|our|that|this|these|those) (?!is |was )[\w' ]+?)(?:'s| is| are"
    r"| has| have| was"
    r"| were| seems?| looks?| keeps?)\b"
    r"|(?:do not \w+ (?:\w+ )?|not )the "
    r"|(?P<bare>\w+)(?:'s| is| are) (?:done|bought|ready|sorted)$"
    r"|(?:i|we|it|that|there|nothing|something|someone|everyone)(?:'s)?"
    r" (?!mean\b|(?:want|would like) you)\w"
)
# A remark that says who spoke, or when, or on what condition, changes what the request means.
_QUALIFIES = re.compile(
    r"\b(?:sa(?:y|ys|id|ying)|t(?:ell|ells|old)|ask\w*|shout\w*|wrote|reads?|heard|like$|thought"
    r"|dream\w*|jok\w+|kidding|mean\w*|if|when|unless|until|once|after|before|tomorrow|tonight"
    r"|later|soon|minutes?|hours?|at \d+|wrong|mind|rather|never|already|quot\w+"
    r"|question|command|example|phrase|words?|title|called$|(?:is|was|are)$)\b"
)
_OBJECT = re.compile(r"(?:i|we) .*\b(?:with|of|bought|got|like|hate|need|want|left) (.+?)(?: on)?")
_PRONOUN = re.compile(r"\b(?:it|them)\b(?! is\b| (?:rain|snow|be)\b)")
_NOUN_PHRASE = re.compile(r"(?:the|my|our) \w+(?: \w+){0,2}")


def request_in(text: str) -> str | None:
    """In plain words, and only if all else that was said can be left out without harm."""
    pieces = _BREAK.split(text)
    clauses = [said for said in map(plain, pieces) if not _NOISE.fullmatch(said)]
    if len(pieces) < 2 or not 0 < len(clauses) <= MOST_CLAUSES:
        return None
    if len(clauses) == 1:
        return clauses[0]
    remarks = [said for said in clauses if _REMARK.match(said) or _NOUN_PHRASE.fullmatch(said)]
    requests = [said for said in clauses if said not in remarks]
    if len(requests) != 1:
        return None
    request, place = requests[0], clauses.index(requests[0])
    if is_question(request):
        if re.search(r"\b(?:to|in) [A-Z]|tomorrow|\w+day\b", text):
            return None  # The answer may depend on it.
    elif any(_QUALIFIES.search(digits(said)) for said in remarks) or " not " in " ".join(
        clauses[place + 1 :]
    ):
        return None
    if request.startswith("remember "):
        return None  # The remark may be what is to be remembered.
    if not _PRONOUN.search(request):
        return None if any(not _REMARK.match(said) for said in remarks) else request
    topic = _topic(clauses[place - 1] if place else clauses[1])
    return None if topic is None else _PRONOUN.sub(topic or r"\g<0>", request, count=1)


def _topic(remark: str) -> str | None:
    """What "it" means after this remark: empty if it names nothing, None if that is unclear."""
    if (found := _REMARK.match(remark)) and (subject := found["subject"] or found["bare"]):
        return re.sub(r"^that ", "the ", subject)
    if found := _OBJECT.fullmatch(remark):
        return found[1]
    if _NOUN_PHRASE.fullmatch(remark):
        return remark
    return "" if re.fullmatch(r"(?:it|that) is (?:too |so |a bit )?\w+", remark) else None
