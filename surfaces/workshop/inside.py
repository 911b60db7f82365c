"""Runs inside the sandbox, on the system's Python, so it imports nothing of Nora's.

It is a convenience for the code, and no defence: the other side trusts nothing that it sends.
"""

import json
import sys
from typing import Any

CHANNEL = sys.stdout


class CallFailed(Exception):
    pass


def tell(**message: Any) -> None:
    print(json.dumps(message, allow_nan=False), file=CHANNEL, flush=True)


def call_each(effector: str, arguments: Any) -> Any:
    tell(effector=effector, each=list(arguments))
    return json.loads(sys.stdin.readline())


def call(effector: str, /, **args: Any) -> Any:
    (outcome,) = call_each(effector, [args])
    if "error" in outcome:
        raise CallFailed(outcome["error"])
    return outcome["value"]


def main() -> None:
    job = json.loads(sys.stdin.readline())
    sys.stdout = sys.stderr  # A print must not pass for a message.
    scope: dict[str, Any] = {f.__name__: f for f in (call, call_each, CallFailed)} | {"Host": str}
    try:
        exec(compile(job["code"], "<code>", "exec"), scope)
        tell(value=scope["run"](**job["args"]))
    except BaseException as error:
        import traceback  # Slow to import, and seldom needed.

        frames = traceback.extract_tb(error.__traceback__)
        places = [f" at line {frame.lineno}" for frame in frames if frame.filename == "<code>"]
        tell(error=f"{type(error).__name__}{''.join(places[-1:])}: {str(error)[:300]}")


if __name__ == "__main__":
    main()
