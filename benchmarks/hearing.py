"""From recorded commands to words and to actions, through `nora run --mic`.

python -m benchmarks.hearing [--kind human|synthetic] [--snr DECIBELS] [--recogniser MODEL]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import recordings
from nora.messages import Intent
from supervisor.beliefs import Focus
from supervisor.decision import Create
from tests.support.desk import Desk
from tests.support.speech import play


def meanings(nora, effectors, texts):
    """What the Supervisor would do with each text, all in one and the same state."""
    desk = Desk(nora.home, (nora.home / "nora.toml").read_text())
    desk.effectors = effectors
    desk.step()
    for text in texts:
        desk.supervisor.beliefs.focus = Focus()
        decision = desk.supervisor.router.route(Intent(text=text))
        reading = desk.supervisor.beliefs.focus.match
        work = [(op.pursuit, op.args) for op in decision.goals if isinstance(op, Create)]
        switches = bool(
            work and reading and desk.supervisor.beliefs.grammar.phrases[reading.intent].changes
        )
        yield str(work or decision.say or decision.clarification).lower(), switches


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", default="human")
    parser.add_argument("--snr", type=float)
    parser.add_argument("--recogniser", default="")
    options = parser.parse_args()
    clips, effectors = recordings.commands(options.kind), {}
    scene, places = recordings.in_follow_up([recordings.at_level(clip.samples) for clip in clips])
    if options.snr is not None:
        recordings.add_noise(scene, options.snr)
    chosen = f'[voice]\nrecogniser = "{options.recogniser}"'
    with (
        tempfile.TemporaryDirectory() as folder,
        recordings.household(Path(folder), None, chosen) as (nora, _),
    ):

        def note_effectors():
            with nora.client() as client:
                effectors.update(client.effectors)

        play(nora, scene, note_effectors)
        everything = recordings.heard_in(nora, scene)
        said, heard = [clip.transcript for clip in clips], [everything[place] for place in places]
        meant, taken = (list(meanings(nora, effectors, texts)) for texts in (said, heard))
    right = [bool(text) and a[0] == b[0] for text, a, b in zip(heard, meant, taken, strict=True)]
    for reference, text, is_right in zip(said, heard, right, strict=True):
        if not is_right or recordings.word_error_rate([reference], [text]):
            print(f"{'     ' if is_right else 'WRONG'} {reference!r} heard as {text!r}")
    wrong_changes = sum(switches and not ok for (_, switches), ok in zip(taken, right, strict=True))
    print(f"Word error rate {recordings.word_error_rate(said, heard):.1%}")
    print(f"Right action {sum(right)} of {len(right)}; wrong changes {wrong_changes}")


if __name__ == "__main__":
    main()
