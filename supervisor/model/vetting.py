"""From what a model proposes to a Decision: only what it may do, and only what it saw."""

import json
import re
from typing import Any

from nora.bus.wire import Authority
from nora.goals import Goal, Result
from nora.language.text import is_question, is_request, plain, words
from supervisor import decision as decide
from supervisor.beliefs import Beliefs
from supervisor.decision import Create, Decision, Revise, Tool
from supervisor.model.context import DEFINE
from supervisor.model.proposal import (
    AdoptOp,
    CompleteOp,
    CreateOp,
    FailOp,
    ModelFault,
    Proposal,
    ToolCall,
)
from supervisor.questions import MODEL
from supervisor.steering import root_of

LONGEST_LINE = 600

_CLAIMS_CHANGE = re.compile(
    r"^done\b|\b(all set|is now|are now|has been|have been|(is|are) \w+ now)\b"
    r"|\bi (have |just |already )*(turned|switched|set|sent|restarted|rebooted|locked|unlocked"
    r"|opened|closed|started|stopped|added|deleted|removed|ordered|booked|installed|fixed|emailed)\b"
)
_CLAIMS_STATE = re.compile(
    r"\b(is|are) (currently |still |not |all )?(on|off|up|down|online|offline|open|closed|locked"
    r"|unlocked|running|working|reachable|fine)\b(?! (the|a|an|to|of) )|\bi (have )?checked\b"
)
_TALK = re.compile(
    r"(tell me|explain|define|describe|translate|spell|sing|say|suggest|write a|give me)\b"
)
_ENQUIRY = re.compile(r"(tell me|let me know|check|find|look|read|see|show|list|summari[sz]e)\b")
_NEXT_CLAUSE = re.compile(r"[,.;?] |\b(?:and|then|if so|if not) ", re.IGNORECASE)
_HARMLESS = ("display.", DEFINE)  # They change nothing but Nora.


def vet(proposal: Proposal, goal: Goal, allowed: Authority, beliefs: Beliefs) -> Decision:
    """Raises ModelFault, with a reason that the model is shown on its next try."""
    ops = proposal.goals
    told = " ".join(line.text for line in proposal.say if line.kind == "inform")[:LONGEST_LINE]
    decision = Decision(tools=[_tool(call, goal, allowed, beliefs) for call in proposal.tools])
    for op in ops:
        if isinstance(op, AdoptOp) and not goal.results and goal.parent is None:
            decision.goals.append(Revise(done_when=op.done_when[:LONGEST_LINE]))
        elif isinstance(op, CreateOp):
            decision.goals.append(_sub_goal(op))
    if decision.tools or any(isinstance(op, Create) for op in decision.goals):
        return decision  # What it says or concludes before the results are in is a guess.
    if asked := next((line.text for line in proposal.say if line.kind == "ask" and line.text), ""):
        return decision + decide.ask(asked[:LONGEST_LINE])
    if any(isinstance(op, FailOp) for op in ops):
        reason = "" if _unseen(told, goal, beliefs, failing=True) else told
        return decision + decide.fail(f"I couldn't do that. {reason}".strip())
    if completion := next((op for op in ops if isinstance(op, CompleteOp)), None):
        return decision + _completion(completion, told, goal, beliefs)
    raise ModelFault("neither acted, asked nor finished")


def _completion(op: CompleteOp, told: str, goal: Goal, beliefs: Beliefs) -> Decision:
    good = {result.id for result in goal.results if result.error is None}
    if not good.issuperset(op.evidence):
        raise ModelFault("cited evidence that is not a successful result")
    if not op.evidence and not _is_talk(goal, beliefs):
        raise ModelFault("called it done with no evidence")
    if not told or _unseen(told, goal, beliefs):
        raise ModelFault("claimed something that no result shows" if told else "gave no answer")
    return decide.finish(
        told, findings={"evidence": op.evidence, "changed": _changed(goal, beliefs)}
    )


def _is_talk(goal: Goal, beliefs: Beliefs) -> bool:
    """A request that words alone can meet: nothing to do, and not about the household."""
    request = plain(goal.args.get("request", ""))
    kinds = beliefs.grammar.vocabulary.names
    if (
        goal.results
        or not request
        or any(any(beliefs.grammar.names(k).within(request)) for k in kinds)
    ):
        return False
    return bool(
        is_question(request) or _TALK.match(request) or not is_request(goal.args["request"])
    )


def _unseen(text: str, goal: Goal, beliefs: Beliefs, failing: bool = False) -> bool:
    """Whether it claims a change with no change made, or a state with nothing looked at."""
    sources = [result.source for result in goal.results if result.error is None]
    changed = _changed(goal, beliefs)
    ordered = not is_question(goal.args.get("request", "")) or failing
    said = [words(part) for part in re.split(r"[.!?] ", text)]
    if any(_CLAIMS_CHANGE.search(part) for part in said) and not changed:
        return (
            ordered
            or any(re.match(r"done|i ", part) for part in said)
            or (
                not sources and any(_CLAIMS_STATE.search(part.replace(" now", "")) for part in said)
            )
        )
    return not sources and any(_CLAIMS_STATE.search(part) for part in said)


def _changed(goal: Goal, beliefs: Beliefs) -> bool:
    def changed(result: Result) -> bool:
        if result.source == "goal":
            return bool((result.value["findings"] or {}).get("changed"))
        spec = beliefs.effectors.get(result.source)
        # A command that failed, or has yet to end, is still a result of the shell.
        if isinstance(result.value, dict) and {"status", "output"} <= result.value.keys():
            return bool(result.value["status"] == 0)
        return spec is not None and spec.kind != "reads" and not spec.name.startswith(DEFINE)

    return any(changed(result) for result in goal.results if result.error is None)


def _only_to_know(goal: Goal, beliefs: Beliefs) -> bool:
    """Then a change can only be the model's own idea, or one planted in what it has read."""
    goal = root_of(goal, beliefs)
    said = [goal.args.get("request", ""), *goal.notes]
    # "See whether it is on, and turn it off if so" asks for a change.
    later = [clause for text in said for clause in _NEXT_CLAUSE.split(text)[1:]]
    clauses = [*said, *filter(is_request, later)]
    return all(is_question(text) or _ENQUIRY.match(plain(text)) for text in clauses)


def _tool(call: ToolCall, goal: Goal, allowed: Authority, beliefs: Beliefs) -> Tool:
    if (spec := beliefs.effectors.get(call.name)) is None:
        raise ModelFault("called an effector that does not exist")
    try:
        args: Any = json.loads(call.args or "{}")
    except (ValueError, RecursionError):
        args = None
    if not isinstance(args, dict):
        raise ModelFault("gave arguments that are not a JSON object")
    if objection := allowed.objection(spec, args):
        raise ModelFault(f"overstepped: {objection}")
    harmless = spec.kind == "reads" or spec.name.startswith(_HARMLESS)
    unasked = not harmless and _only_to_know(goal, beliefs)
    return Tool(name=call.name, args=args, purpose=spec.purpose(args), unasked=unasked)


def _sub_goal(op: CreateOp) -> Create:
    return Create(
        title=op.title[:120],
        done_when=op.done_when[:LONGEST_LINE],
        pursuit=MODEL,
        environment={v.name[:80]: v.value[:LONGEST_LINE] for v in op.environment},
        may_call=op.may_call or ["*"],
    )
