"""Shopping, to-do and other lists."""

import re

from rapidfuzz import fuzz

from nora.goals import Goal
from nora.language.grammar import Match
from nora.language.phrasing import count, listing, sentence
from nora.language.text import is_request, plain, words
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, clarify, finish, giving_way, qualified, say, send
from supervisor.meaning import content_words
from supervisor.skill import Request, Skill

SHOPPING, TO_DO = "shopping", "to-do"
SPELT_ALIKE = 85
ITEM_WORDS = 6
LIKE_GOODS = 0.5
NAMED_ON_CHANGE = 6

_OTHER_NAMES = {
    SHOPPING: "shop|grocery|groceries",
    TO_DO: "(?:to|2|two) ?do'?s?|tasks?|things to do",
}
_DISHES = re.compile(
    r"(?i)\b(?:mac(?:aroni)? (?:and|&) cheese|fish (?:and|&) chips|half (?:and|&) half"
    r"|salt (?:and|&) vinegar|sweet (?:and|&) sour|\w+ and a half)\b"
)
_PADDING = re.compile(r"(?i)^(?:(?:some(?: more)?|also|oh|u+[hm]|e+rm?|not .+)(?: |$))+")
_NAME = r"(?P<list>(?:(?!(?:the|my|our|your|on|from|off|in) |to (?!do))[\w']+ ){0,3}?)"
_LIST = (
    rf"(?:(?:the|my|our|a|that) )?(?:new )?{_NAME}"
    r"(?:list|(?P<bare>shopping|groceries|to ?do'?s))"
)
_ADD = (
    r"(?:(?:i|we) (?:need|want|would like) to )?"
    r"(?:add|put|stick|pop|include|(?:write|jot|note)(?: down)?)"
)
_DROP = (
    r"(?:remove|delete|erase|drop|complete|finish|get rid of"
    r"|(?:take|check|cross|tick|scratch|strike|mark)(?: off| out)?)"
)
_ITEMS = r"(?P<items>.+?)"
_HAVE = r"(?:is|are|do \w+ have|have \w+ got)(?: there| left| still)*"
_FROM = r"(?:off (?:of|from|on)|out of|off|from|on|in)"
_ALL = r"(?:everything|it all|all(?: the)?(?: items| things)?)"
_TELL = r"(?:read|tell|give|show|check|list|say|go (?:through|over))(?: me| us)?(?: out| back)?"
_SHOP = r"the (?:shops?|(?:grocery )?store|supermarket)"
_WHAT_MUST = r"what (?:else )?(?:do (?:i|we) (?:still )?(?:need|have)|have (?:i|we) got|is left)"
_SENTENCES = [
    ("create", rf"(?:create|make|start|begin) {_LIST}"),
    ("create", r"(?:create|make|start) a (?:new )?list (?:called|named|for) (?P<list>.{1,40})"),
    ("clear", rf"(?:clear|empty|wipe|reset|erase)(?: out)? {_LIST}"),
    ("clear", rf"(?:clear|{_DROP}) {_ALL} {_FROM} {_LIST}"),
    ("add", rf"{_ADD} {_ITEMS}(?: down| back)? (?:on ?to|in ?to|to|on|in) {_LIST}"),
    ("add", rf"{_ADD} (?:to|on) {_LIST} {_ITEMS}"),
    ("add", rf"(?:(?:to|on) )?{_LIST} (?:add|put) {_ITEMS}"),
    ("add", rf"(?:i|we) (?:need|want|would like) {_ITEMS}(?: added| put)? (?:on|to) {_LIST}"),
    ("add", r"(?:new|add a) (?P<list>task|to ?do)(?: to)? (?!list\b)(?P<items>.+)"),
    ("remove", rf"{_DROP} {_ITEMS}(?: as (?:done|completed?|bought))? {_FROM} {_LIST}"),
    ("delete", rf"(?:delete|remove|get rid of) {_LIST}"),
    ("read", rf"(?:tell me |do you know )?what (?:else )?{_HAVE} (?:on |in )?{_LIST}(?: today)?"),
    ("read", rf"(?:{_HAVE} )?anything (?:left )?on {_LIST}"),
    ("read", rf"what (?:jobs|things|items|tasks) are on {_LIST}"),
    ("read", rf"{_TELL}(?: {_ALL} on)? {_LIST}(?: to me| out| back| aloud)*"),
    ("read", r"what is on (?:my|the|our) list of (?P<list>things to do|tasks)"),
    ("count", rf"how many (?:things|items) {_HAVE} (?:on|in) {_LIST}"),
    ("find", rf"(?:{_HAVE}|did \w+ (?:put|add)) {_ITEMS}(?: already| still)? (?:on|in|to) {_LIST}"),
    (
        "read",
        rf"{_WHAT_MUST}(?: to (?:buy|get|pick up))?(?: (?:from|at) {_SHOP})?(?<!have)(?<!got)"
        r"(?<!left)|what are we (?:out of|low on)",
    ),
    ("read", rf"{_WHAT_MUST} (?P<list>to do)(?: today)?"),
    ("read", rf"what (?:did|have) \w+ (?:put|add|added) (?:on|to) {_LIST}"),
    ("names", rf"(?:what|which) lists {_HAVE}|(?:what are|{_TELL})(?: all)? (?:my|our|the) lists"),
    ("read", rf"(?=(?:my |the )?(?:shopping|grocery|to ?do) list$){_LIST}"),
]
_WITH_LIST = [(verb, re.compile(pattern)) for verb, pattern in _SENTENCES]
_WORTH_TRYING = re.compile(
    r"\blists?\b|shopping|groceries|to ?do|task|^what .*(?:buy|get|up|shops?|store|market|of|on)$"
)
_BARE_REMOVAL = re.compile(
    r"(?:remove|delete|(?:check|cross|tick|take) off|(?:i|we) (?:have )?(?:got|bought)) (.+)"
    r"|(?:check|cross|tick|take) (.+) off|mark (.+) (?:as )?(?:done|completed?|bought)"
)
_BARE_ADDITION = re.compile(r"add (?!.* (?:to|on) |it |them )(.+)")
_NEEDED = re.compile(r"do (?:i|we) (?:still )?need (?:any |more )?(?!an? |to )(\w+(?: \w+)?)")
_LABELLED = re.compile(r"(.+) for (?:the|my) shopping list|shopping list (.+)")
_ONE_MORE = re.compile(
    r"(?:oh )?(?:(?:and|also|plus) )+(.+?)(?: too| as well| while you are at it)?(?: please)?"
    r"|(.+) (?:too|as well)"
)
# With no verb, as in "and butter", an item must be near one of these in meaning.
_GOODS = re.findall(
    r"\w+",
    "milk cheese butter bread eggs fruit apples vegetables onions potatoes meat chicken fish rice"
    " pasta flour sugar oil sauce spices cereal biscuits chocolate coffee tea juice wine beer soap"
    " shampoo toothpaste detergent tissues batteries",
)
_NO_ITEM = re.compile(
    r"\b(?:i|me|we|us|you|he|she|they|it|that|this|there|then|so|is|are|was|not|no|nothing|all|up"
    r"|off|on|done|thanks|ok|now|bye|goodbye|night|time|ideas|patience|luck|sleep|help|quick\w*)\b"
)
_RUN_OUT = re.compile(
    r"(?:we|i) (?:(?:are|am|have|ran)(?: run| running| nearly| almost)? (?:out of|low on)"
    r"|need (?:to buy|more))(?: some| more)? (.+)"
)

skill = Skill(
    offer=lambda _: "keep your shopping and to-do lists",
    words=("list", "lists", "shopping", "groceries", "add", "remove", "buy", "cross", "tick"),
)


@skill.parses
def hear(text: str, beliefs: Beliefs) -> Match | None:
    said = re.sub(r"^also | (?:too|as well)$", "", plain(text))
    for verb, pattern in _WITH_LIST if _WORTH_TRYING.search(said) else ():
        if found := pattern.fullmatch(said):
            parts = found.groupdict()
            name = (parts.get("list") or parts.get("bare") or "").strip()
            return _match(verb, name, _as_written(parts.get("items") or "", text))
    if found := _BARE_REMOVAL.fullmatch(said):
        items = _as_written(found[found.lastindex or 0], text)
        if any(_meant(items, present)[0] for present in _lists(beliefs).values()):
            return _match("remove" if not said.startswith(("i ", "we ")) else "bought", "", items)
    if said in ("undo", "undo that", "put it back", "put them back") and beliefs.just_found(change):
        return _match("undo", "", "")
    if (asked := _NEEDED.fullmatch(said)) and _is_goods(asked[1], beliefs):
        return _match("find", SHOPPING, asked[1])
    if (found := _LABELLED.fullmatch(said)) and _is_goods(item := found[1] or found[2], beliefs):
        return _match("add", SHOPPING, _as_written(item, text))
    if (found := _BARE_ADDITION.fullmatch(said)) and not re.match(r"\d+ (?:and|plus) \d", found[1]):
        verb = "add" if beliefs.just_found(change) else "suggest"
        return _match(verb, "", _as_written(found[1], text))
    more = _ONE_MORE.fullmatch(words(text))
    item = plain(more[1] or more[2]) if more else ""
    if item and _is_an_item(item) and (beliefs.just_found(change) or {}).get("added"):
        return _match("add" if _is_goods(item, beliefs) else "suggest", "", _as_written(item, text))
    found = _RUN_OUT.fullmatch(said)
    found = found if found and _is_an_item(found[1]) else None
    return _match("suggest", SHOPPING, _as_written(found[1], text)) if found else None


def _is_goods(said: str, beliefs: Beliefs) -> bool:
    return _is_an_item(said) and max(beliefs.meaning.similarities(said, _GOODS)) >= LIKE_GOODS


def _is_an_item(said: str) -> bool:
    """As opposed to more talk: "and hurry up", "me too", "and turn on the lamp"."""
    return len(said.split()) <= ITEM_WORDS and not (
        _NO_ITEM.search(said) or is_request(plain(said))
    )


def _match(verb: str, name: str, items: str) -> Match:
    handler = look if verb in ("read", "count", "find", "names") else edit
    slots = {"verb": verb, "list": name, "items": items}
    return Match(intent=qualified(handler), slots=slots, open_ended=bool(items))


def _as_written(items: str, text: str) -> str:
    """The same words with their capitals and commas."""
    signs = {"and": "(?:and|&)", "percent": "(?:percent|%)"}
    pattern = r"\W*".join(signs.get(word, re.escape(word)) for word in items.split())
    found = re.search(rf"(?i)(?<!\w){pattern}(?!\w)", text)
    return found[0] if found else items


def _split(items: str, name: str) -> list[str]:
    """ "Milk and eggs" is two things to buy, but "wash and dry the car" is one to do."""
    whole = _DISHES.sub(lambda dish: dish[0].replace(" ", "\0"), items)
    joiner = r"|\s+(?:and|&)\s+" if name != TO_DO or "," in items else ""
    parts = re.split(rf"(?i),\s+(?:and\s+)?{joiner}", whole)
    named = (_PADDING.sub("", part.replace("\0", " ").strip()) for part in parts)
    return [item for item in named if item] or [items]


def _lists(beliefs: Beliefs) -> dict[str, list[str]]:
    return {name: item.value for name, item in beliefs.world_under("lists/list").items()}


def _list_called(heard: str, beliefs: Beliefs) -> str:
    if not heard:
        return str((beliefs.just_found(change) or {}).get("name", SHOPPING))
    for name, others in _OTHER_NAMES.items():
        if heard == name or re.fullmatch(others, heard):
            return name
    stems, known = content_words(heard), [SHOPPING, *_lists(beliefs)]
    alike = (n for n in known if stems == content_words(n) or fuzz.ratio(n, heard) >= SPELT_ALIKE)
    return heard if heard in known else next(alike, heard)


def _meant(said: str, present: list[str]) -> tuple[list[list[str]], list[str]]:
    """For each thing named, the items that it could be; and the things that are not there."""

    def fitting(thing: str) -> list[str]:
        stems, lower = content_words(thing), thing.casefold()
        near = [i for i in present if fuzz.partial_token_set_ratio(lower, i.casefold()) >= 60]
        return (
            [item for item in near if item.casefold() == lower]
            or [item for item in near if stems and stems == content_words(item)]
            or [item for item in near if stems and stems <= content_words(item)]
            or [item for item in near if fuzz.ratio(item.casefold(), lower) >= SPELT_ALIKE]
        )

    found = {thing: fitting(thing) for thing in ([said] if fitting(said) else _split(said, ""))}
    return [items for items in found.values() if items], [t for t, i in found.items() if not i]


@skill.hears()
def look(request: Request, beliefs: Beliefs) -> Decision:
    verb, name = request["verb"], _list_called(request["list"], beliefs)
    if verb == "names":
        names = list(_lists(beliefs))
        return say(f"Your lists: {listing(names)}." if names else "You have no lists yet.")
    items = beliefs.world(f"lists/list/{name}")
    if items is None and name not in _OTHER_NAMES:
        # "The camera list" may be another skill's.
        return giving_way(say(f"You have no {name} list."))
    if not items:
        answer = f"Your {name} list is empty."
    elif verb == "find":
        found, missing = _meant(request["items"], items)
        has = f"Your {name} list has {listing([i for each in found for i in each])}"
        lacks = listing(missing, "or")
        partly = f"{has}, but not {lacks}." if found else f"No, your {name} list has no {lacks}."
        answer = partly if missing else f"Yes. {has}."
    else:
        answer = f"Your {name} list has {count(len(items), 'item')}"
        answer += f": {listing(items)}." if verb == "read" else "."
    shown = plain(request.intent.text).startswith("show")
    return giving_way(say(answer), shown)


@skill.hears(changes=True)
def edit(request: Request, beliefs: Beliefs) -> Decision | None:
    verb, said, name = request["verb"], request["items"], _list_called(request["list"], beliefs)
    lists = _lists(beliefs)
    if verb == "undo" and (last := beliefs.just_found(change)) and last["items"]:
        return _begin("remove" if last["added"] else "add", last["name"], last["items"])
    if verb == "suggest":
        question = f"Shall I put {said} on your {name} list?"
        asked = clarify(question, {"yes": _match("add", name, said)})
        return giving_way(asked) if len(said.split()) < 7 else None
    if verb == "add":
        vague = said.casefold() in ("it", "that", "this", "them", "something")
        return (
            say("Tell me what to add by name.") if vague else _begin(verb, name, _split(said, name))
        )
    if verb == "create":
        return say(f'Say "add something to the {name} list", and I\'ll start it.')
    if verb in ("remove", "bought"):
        holding = [each for each, items in lists.items() if _meant(said, items)[0]]
        if not request["list"] and holding and name not in holding:
            name = holding[0]
        return _remove(said, name, lists.get(name, []), ask=verb == "bought")
    if verb == "delete" and name in lists and name not in _OTHER_NAMES:
        return _begin(verb, name)
    if verb != "undo" and lists.get(name):
        return _begin("remove", name, lists[name])
    return giving_way(say(f"There is nothing on your {name} list."))


def _remove(said: str, name: str, present: list[str], ask: bool) -> Decision:
    found, missing = _meant(said, present)
    absent = say(f"Your {name} list has no {listing(missing, 'or')}.") if missing else Decision()
    sure = [items[0] for items in found if len(items) == 1]
    if ask and sure:
        question = f"Shall I take {listing(sure)} off your {name} list?"
        return clarify(question, {"yes": _match("remove", name, ", ".join(sure))})
    decision = absent + (_begin("remove", name, sure) if sure else Decision())
    if unsure := next((items for items in found if len(items) > 1), None):
        options = {item: _match("remove", name, item) for item in unsure}
        decision += clarify(f"Which one: {listing(unsure, 'or', NAMED_ON_CHANGE)}?", options)
    return decision


def _begin(effector: str, name: str, items: list[str] | None = None) -> Decision:
    args = {"name": name} | ({"items": items} if items else {})
    return send(change, f"Change the {name} list", f"lists.{effector}", args)


@skill.reports()
def change(items: list[str], goal: Goal, _: Beliefs) -> Decision:
    effector, args = goal.args["effector"].removeprefix("lists."), goal.args["args"]
    name = args["name"]
    named = listing(items) if len(items) <= NAMED_ON_CHANGE else count(len(items), "item")
    if effector == "delete":
        outcome = f"Deleted your {name} list, with {count(len(items), 'item')}."
    elif effector == "remove":
        outcome = f"Removed {named or 'nothing'} from your {name} list."
    else:
        old = listing([item for item in args["items"] if item not in items])
        lines = [f"added {named} to your {name} list"] * bool(items)
        lines += [f"{'it' if items else f'your {name} list'} already has {old}"] * bool(old)
        outcome = " ".join(map(sentence, lines))
    return finish(outcome, {"name": name, "items": items, "added": effector == "add"})


skill.means(
    "what is on the shopping list",
    like=["what do we need to buy", "what groceries do we need", "what should I get at the shop"],
)
skill.means("what is on the to-do list", like=["what are my tasks", "what chores are left to do"])
