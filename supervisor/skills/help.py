"""What Nora can do, from the skills and surfaces that are present; and common courtesies."""

from nora.language.phrasing import listing
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, otherwise, say
from supervisor.skill import Request, Skill

OFFERS_A_SENTENCE = 4

skill = Skill()


@skill.hears(
    "what [else|all|[(kind|sort)[s] of] (thing[s]|stuff)] can you (do|help [me] with)",
    "what are you (able to do|capable of|good (for|at)|for)",
    "what (do you (do|know how to do)|are my options|[(commands|words|things)] do you understand)",
    "(how (do (i use you|you work)|does this work)|i do not know what to (ask|say) [to] [you])",
    "(give me|what are) [some] examples [of what (you can do|i can (say|ask))]",
    "(<tell>|tell me) what you can do",
    "what (can|should) i (ask|say) [to] [you]",
    "help [me]",
    like=[
        "what can you do",
        "what are your abilities",
        "list your features",
        "what sort of things do you do",
        "what kinds of things can I ask you to do",
    ],
)
def abilities(_: Request, beliefs: Beliefs) -> Decision:
    offers = list(dict.fromkeys(filter(None, (s.offer(beliefs) for s in beliefs.skills.each))))
    groups = [offers[i : i + OFFERS_A_SENTENCE] for i in range(0, len(offers), OFFERS_A_SENTENCE)]
    sentences = [f"I can {'also ' * bool(n)}{listing(group)}." for n, group in enumerate(groups)]
    missing = [hint for kind, hint in beliefs.skills.names.items() if not beliefs.names(kind)]
    return say(" ".join([*sentences, *filter(None, dict.fromkeys(missing))]))


@skill.hears("(hello|hi|hey) [there]", "good (morning|afternoon|evening)", "are you (there|awake)")
def greeting(_: Request, __: Beliefs) -> Decision:
    return otherwise("Hello.")  # A routine may have the same words.


@skill.hears(
    "[(great|perfect|cool|good|lovely)] (thanks|thank you|cheers) [(a lot|very much|so much)]"
)
def thanks(_: Request, __: Beliefs) -> Decision:
    return say("You're welcome.")


@skill.hears("(who|what) are you", "what is your name")
def identity(_: Request, __: Beliefs) -> Decision:
    return say("I'm Nora, the voice of this room.")
