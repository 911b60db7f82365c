"""Reading rows back from a board, or from the latest result, when no other skill knows them."""

from nora.boards import rows as tables
from nora.language.phrasing import ago, listing, sentence
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, otherwise
from supervisor.skill import Request, Skill
from supervisor.skills.board_subjects import just_spoken_of
from supervisor.skills.board_words import condition_for, stems
from supervisor.skills.boards import BOARD, current_board

skill = Skill()


@skill.hears(
    "(which|what) (ones|one|of them|of those) (were|was) {state} [again]",
    f"(which|what) [(ones|one|rows)] (are|is|were|was) {{state}} on the {BOARD}",
)
def recall_rows(request: Request, beliefs: Beliefs) -> Decision | None:
    subject, board = just_spoken_of(beliefs), current_board(beliefs)
    named = [(subject.title, subject.widget)] if subject else []
    for title, widget in named + [(board.title, w) for w in board.widgets] if board else named:
        value, at = tables.read(beliefs.cell, widget)
        rows, state = tables.as_rows(value), request["state"].removesuffix(" again")
        if not (rows and at and (when := condition_for(state, rows, stems(title), by_name=False))):
            continue
        names = [str(next(iter(row.values()))) for row in rows if tables.meets(row, when)]
        found = f"{listing(names) or 'none'} {'were' if len(names) != 1 else 'was'} {state}"
        return otherwise(f"{sentence(found)} That was {ago(beliefs.now - at)}.")
    return None
