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
        unknown = sum(row.get("status") == "unknown" for row in rows) * (state != "unknown")
        doubt = f" I couldn't tell about {unknown} of them." * bool(unknown)
        # Rows are checked one by one, and the newest does not speak for the rest.
        times = [row["checked"] for row in rows if tables.is_moment("checked", row.get("checked"))]
        ages = dict.fromkeys(ago(beliefs.now - pick(times, default=at)) for pick in (min, max))
        span = f"between {' and '.join(ages)}" if len(ages) > 1 else next(iter(ages))
        return otherwise(f"{sentence(found)}{doubt} That was {span}.")
    return None
