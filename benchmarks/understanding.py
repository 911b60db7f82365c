"""How often typed speech has the effect that was meant, with no model, and how fast it is routed.

python -m benchmarks.understanding [PART ...] [--misses]

Each part is a file in utterances/. A line `= LABEL` labels the utterances below it, and in
`a >> b`, `a` is said first and `b` is judged. A label is effects joined by `&`, with alternatives
between `|`. An effect is an effector with `key`, `key=value`, `key~part`, `key=+` or `key=-`; or
one of says, asks, watches, keeps, forgets, stopped, paused, resumed and amended, with a pattern;
or `nothing`. A change that the label does not name is a wrong change.
"""

import argparse
import re
import shlex
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.routing import route
from tests.support.family import Family

FOLDER = Path(__file__).with_name("utterances")
HELD_OUT = "held-out"
_REFUSAL = re.compile(r"I can't do that|I don't know (a|of)")


class Verdict(NamedTuple):
    line: str
    label: str
    right: bool
    harmful: bool
    effects: list


def cases(part):
    for line in filter(None, (FOLDER / f"{part}.txt").read_text().splitlines()):
        if line.startswith("= "):
            label = line[2:]
        else:
            yield line, label


def _spelt(value):
    if isinstance(value, list):
        return ",".join(sorted(map(_spelt, value)))
    return (f"{value:g}" if isinstance(value, float) else str(value)).casefold()


def _holds(condition, args):
    key, test, wanted = re.fullmatch(r"(\w+)([=~]?)(.*)", condition.casefold()).groups()
    if args.get(key) is None:
        return False
    if wanted in ("+", "-"):
        return (args[key] > 0) == (wanted == "+")
    return _spelt(args[key]) == wanted if test == "=" else wanted in _spelt(args[key])


def fits(wanted, effect):
    name, _, rest = wanted.partition(" ")
    if name != effect.name:
        return False
    if "." not in name:
        return bool(re.search(rest, effect.text, re.I)) and not _REFUSAL.match(effect.text)
    on_time = ("later" in effect.args) == ("later" in rest.split())
    return on_time and all(_holds(condition, effect.args) for condition in shlex.split(rest))


def judge(label, effects):
    """Whether the effects are those meant, and whether one of them is a wrong change."""
    options = [option.split(" & ") for option in label.split(" | ")]
    named = [wanted for option in options for wanted in option]
    harmful = any(e.changes and not any(fits(wanted, e) for wanted in named) for e in effects)
    idle = not any(e.name in ("asks", "watches", "home.wait_for") for e in effects)
    met = any(
        idle if option == ["nothing"] else all(any(fits(w, e) for e in effects) for w in option)
        for option in options
    )
    return met and not harmful, harmful


def attempt(family, line, label):
    *earlier, text = line.split(" >> ")
    family.afresh()
    for turn in earlier:
        family.say(turn)
    effects = family.effects(text)
    return Verdict(line, label, *judge(label, effects), effects)


def routing_times(family, parts):
    """Milliseconds for each utterance that needs no context, on a Supervisor that is warm."""
    family.afresh()
    texts = {line for part in parts for line, _ in cases(part) if " >> " not in line}
    return [route(family, text)[2] * 1e3 for text in sorted(texts)]


def describe(verdict):
    effects = "; ".join(f"{e.name} {e.text[:90] or e.args}" for e in verdict.effects)
    return f"{'WRONG CHANGE ' * verdict.harmful}{verdict.line} [{verdict.label[:40]}] {effects}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=sorted(f.stem for f in FOLDER.iterdir()))
    parser.add_argument("--misses", action="store_true", help=f"never those of {HELD_OUT}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Family(Path(folder)) as family:
        for part in options.parts:
            verdicts = [attempt(family, *case) for case in cases(part)]
            right, harmful = sum(v.right for v in verdicts), sum(v.harmful for v in verdicts)
            share = f"{right} of {len(verdicts)} right ({right / len(verdicts):.1%})"
            print(f"{part}: {share}, {harmful} wrong changes")
            if options.misses and not part.startswith(HELD_OUT):
                print(*(f"  {describe(v)}" for v in verdicts if not v.right), sep="\n")
        times = routing_times(family, options.parts)
    middle, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"Routing: median {middle:.1f} ms, 95th percentile {high:.1f} ms")


if __name__ == "__main__":
    main()
