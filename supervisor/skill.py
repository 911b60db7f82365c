"""Declaring a skill: its sentences, and a function from goal and beliefs to the next step."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from importlib.metadata import entry_points
from typing import Any, Self, TypeVar

from nora.goals import Goal
from nora.language.grammar import RULES, Match, Phrase, kind_of
from nora.language.phrasing import lower_first, sentence
from nora.messages import Intent, Verb
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, call, fail, qualified


@dataclass
class Request:
    intent: Intent  # `intent.text` has the words as they were said.
    match: Match

    def __getitem__(self, slot: str) -> Any:
        return self.match.slots[slot]

    def get(self, slot: str, default: Any = None) -> Any:
        return self.match.slots.get(slot, default)


# Returning None declines, and the next reading of the utterance is tried.
Handler = Callable[[Request, Beliefs], Decision | None]
Parser = Callable[[str, Beliefs], Match | None]
Pursuit = Callable[[Goal, Beliefs], Decision]
Amender = Callable[[Goal, str, Beliefs], Decision | None]
Reporter = Callable[[Any, Goal, Beliefs], Decision]
Objector = Callable[[Goal, Verb, bool, Beliefs], str]
Noticer = Callable[[Any, Beliefs], Decision]
Hook = TypeVar("Hook")


def _as_sent(goal: Goal, _: Beliefs) -> Decision:
    return call(goal.args["effector"], **goal.args["args"])


@dataclass
class Skill:
    # Completes "I can …", or is empty when the skill has nothing to work with.
    offer: Callable[[Beliefs], str] = lambda _: ""
    # Kinds of name, each with how to add one: said when a name is unknown.
    names: dict[str, str] = field(default_factory=dict)
    # What its parsers listen for. The Voice tells by these whether speech is meant for Nora.
    words: Collection[str] = ()
    # Their commonest requests, with `{kinds}` of name. The Voice tries them on unclear speech.
    usual: Collection[str] = ()

    def __post_init__(self) -> None:
        self.phrases: list[Phrase] = []
        self.handlers: dict[str, Handler] = {}
        self.examples: dict[str, Sequence[str]] = {}
        self.parsers: list[Parser] = []
        self.first_parsers: list[Parser] = []
        self.pursuits: dict[str, Pursuit] = {}
        self.amenders: dict[str, Amender] = {}
        self.tidiers: dict[str, Pursuit] = {}
        self.objectors: dict[str, Objector] = {}
        self.noticers: list[tuple[str, Noticer]] = []

    def hears(
        self, *sentences: str, like: Sequence[str] = (), changes: bool = False
    ) -> Callable[[Handler], Handler]:
        """`like` gives plain examples, by whose meaning other wordings are recognised."""

        def register(handler: Handler) -> Handler:
            intent = qualified(handler)
            self.phrases.append(Phrase(intent=intent, sentences=list(sentences), changes=changes))
            self.handlers[intent], self.examples[intent] = handler, like
            return handler

        return register

    def means(self, question: str, like: Sequence[str]) -> None:
        """Whatever is near one of these in meaning is answered as `question`, for a parser."""

        def ask(_: Request, beliefs: Beliefs) -> Decision:
            return beliefs.understand(question)

        ask.__name__ = question.replace(" ", "_")
        self.hears(like=[question, *like])(ask)

    def parses(self, parser: Parser) -> Parser:
        """For what templates cannot express. The Match names a handler, by `qualified`."""
        self.parsers.append(parser)
        return parser

    def parses_first(self, parser: Parser) -> Parser:
        """Like `parses`, but ahead of every template: for a phrase that the owner has coined."""
        self.first_parsers.append(parser)
        return parser

    def pursues(self, pursuit: Pursuit) -> Pursuit:
        """Called when the goal begins, and whenever all that it waited for has ended."""
        self.pursuits[qualified(pursuit)] = pursuit
        return pursuit

    def reports(self, effector: str | Pursuit = _as_sent) -> Callable[[Reporter], Pursuit]:
        """A pursuit of one call. The function gets its value.

        Give an effector, to call with the goal's arguments, or a function that makes the call.
        """

        def register(reporter: Reporter) -> Pursuit:
            @wraps(reporter)
            def pursuit(goal: Goal, beliefs: Beliefs) -> Decision:
                if not goal.results:
                    if isinstance(effector, str):
                        return call(effector, **goal.args)
                    return effector(goal, beliefs)
                if (result := goal.results[-1]).error is not None:
                    return fail(could_not(goal, result.error))
                return reporter(result.value, goal, beliefs)

            return self.pursues(pursuit)

        return register

    def amends(self, pursuit: Pursuit) -> Callable[[Amender], Amender]:
        """Offered an utterance while such a goal is open. It declines what is not about it."""
        return _entry(self.amenders, qualified(pursuit))

    def tidies(self, pursuit: Pursuit) -> Callable[[Pursuit], Pursuit]:
        """Called when such a goal is stopped, to begin what must be done all the same."""
        return _entry(self.tidiers, qualified(pursuit))

    def objects(self, pursuit: Pursuit) -> Callable[[Objector], Objector]:
        """Asked before such a goal is paused or stopped, and whether with everything else.

        It returns the reason to refuse, or nothing.
        """
        return _entry(self.objectors, qualified(pursuit))

    def notices(self, surface: str) -> Callable[[Noticer], Noticer]:
        """Called once with each event that the surface reports."""

        def register(noticer: Noticer) -> Noticer:
            self.noticers.append((surface, noticer))
            return noticer

        return register


def _entry(table: dict[str, Hook], name: str) -> Callable[[Hook], Hook]:
    def register(hook: Hook) -> Hook:
        table[name] = hook
        return hook

    return register


def could_not(goal: Goal, cause: str) -> str:
    unseen = goal.results and goal.results[-1].code == "unknown"
    verb = "tried to" if unseen else "couldn't"
    return f"I {verb} {lower_first(goal.title)}. {sentence(cause)}"


def _words_in(templates: str) -> list[str]:
    """ "job[s]" gives both "job" and "jobs"."""
    text = re.sub(r"{\w+}|<\w+>", " ", templates.casefold())
    return re.findall(r"[a-z']+", re.sub(r"(\w+)\[(\w+)]", r"\1 \1\2", text))


class Skills:
    """Every skill, merged."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        self.each = each = list(skills)
        self.names = {kind: hint for skill in each for kind, hint in skill.names.items()}
        self.handlers = {name: f for skill in each for name, f in skill.handlers.items()}
        self.examples = {name: e for skill in each for name, e in skill.examples.items()}
        self.pursuits = {name: f for skill in each for name, f in skill.pursuits.items()}
        self.amenders = {name: f for skill in each for name, f in skill.amenders.items()}
        self.tidiers = {name: f for skill in each for name, f in skill.tidiers.items()}
        self.objectors = {name: f for skill in each for name, f in skill.objectors.items()}
        self.noticers = [noticer for skill in each for noticer in skill.noticers]
        self.parsers = [parser for skill in each for parser in skill.parsers]
        self.first_parsers = [parser for skill in each for parser in skill.first_parsers]
        self.phrases = [phrase for skill in each for phrase in skill.phrases]
        for phrase in self.phrases:
            slots = re.findall(r"{(\w+)}", " ".join(phrase.sentences))
            phrase.names = sorted(set(map(kind_of, slots)) & set(self.names))
        written = [*RULES.values(), *(s for phrase in self.phrases for s in phrase.sentences)]
        self.usual = [example for examples in self.examples.values() for example in examples]
        self.usual += [request for skill in each for request in skill.usual]
        written += self.usual
        self.words = sorted({*_words_in(" ".join(written)), *(w for s in each for w in s.words)})

    @classmethod
    def installed(cls) -> Self:
        """Each module of `supervisor.skills` that has a `skill`, and the `nora.skills` plug-ins."""
        package = importlib.import_module("supervisor.skills")
        modules = (
            importlib.import_module(f"{package.__name__}.{module.name}")
            for module in pkgutil.iter_modules(package.__path__)
        )
        built_in = [module.skill for module in modules if hasattr(module, "skill")]
        return cls([*built_in, *(point.load() for point in entry_points(group="nora.skills"))])
