"""Reading files under the folders that the owner listed."""

import re
from pathlib import PurePosixPath
from typing import Any

from nora.goals import Goal
from nora.language.excerpt import excerpt
from nora.language.names import ARTICLES
from nora.language.phrasing import count, listing
from nora.language.values import digits
from supervisor.beliefs import Beliefs
from supervisor.decision import Decision, finish, otherwise, send
from supervisor.skill import Request, Skill
from supervisor.skills.machines import SHELL, away, machine_of, on

CHARACTERS_ALOUD = 600
READ = "(read [(me|out|me out)]|open|show [me]|what is in|(tell me|show me) what is in)"
FILE = "([<the>] file [(called|named)] {file}|{file} file)"
FOLDER = "([<the>] (folder|directory) [(called|named)] {folder}|{folder} (folder|directory))"
LOG = f"({FILE}|{{logfile}})"
LAST_LINES = "[the] (last|latest|final) [{number}] (line[s]|entry|entries) (of|in|from)"
FILES = "((list|show me|what are) [the] files|(what|which|how many) files are [there])"
ON = "[on {machine}]"
_LIKE_A_FILE = re.compile(r"((\.| dot )[a-z]\w{0,4}| log)$")  # Without the word "file".
_WRITTEN = re.compile(r"[~\w.-]*/[\w./-]+|[\w.-]+\.[A-Za-z]\w{0,4}\b")

skill = Skill(
    offer=lambda beliefs: "read your files" if "shell.read_file" in beliefs.effectors else ""
)


def _name(heard: str, request: Request) -> str:
    """A path as it was typed, since matching drops its slashes and capitals; else the words."""
    if written := _WRITTEN.search(request.intent.text):
        name = written[0].rstrip(".")
        if re.findall(r"[^\W_]+", name.casefold()) == re.findall(r"[^\W_]+", _bare(heard)):
            return name
    return digits(_bare(heard))


def _bare(heard: str) -> str:
    first, _, rest = heard.partition(" ")
    return rest if rest and first in ARTICLES else heard


def _begin(
    request: Request, beliefs: Beliefs, title: str, effector: str, /, **args: Any
) -> Decision | None:
    machine = machine_of(request)
    _, said_on, place = " ".join(request.match.slots.values()).rpartition(" on ")
    if machine == SHELL and said_on and beliefs.grammar.names("machine").find(place).values:
        return None  # Another reading has the machine apart from the name.
    if (name := f"{machine}.{effector}") not in beliefs.effectors:
        off = f"I may not read any files{on(machine)}. List their folders in shell.folders."
        return away(machine, beliefs) or otherwise(off)
    return send(reading, title + on(machine), name, args)


@skill.hears(
    f"({READ}|<give>) {LAST_LINES} {LOG} {ON}",
    f"({READ}|<give>) [the] (end|tail) of {LOG} {ON}",
)
def read_end(request: Request, beliefs: Beliefs) -> Decision | None:
    if not (request.get("file") or _LIKE_A_FILE.search(request["logfile"])):
        return None
    name = _name(request.get("file") or request["logfile"], request)
    several = re.search(r"(?i)\b(lines|entries|end|tail)\b", request.intent.text)
    lines = max(1, int(float(request.get("number", 3 if several else 1))))
    title = f"Read the end of {name}"
    return _begin(request, beliefs, title, "read_file", file=name, last_lines=lines)


@skill.hears(f"{READ} {FILE} [to me] {ON}", f"what does {FILE} {ON} say")
def read(request: Request, beliefs: Beliefs) -> Decision | None:
    name = _name(request["file"], request)
    return _begin(request, beliefs, f"Read the file {name}", "read_file", file=name)


@skill.hears(f"(read [(me|out)]|what is in) {{filename}} {ON}", f"what does {{filename}} {ON} say")
def read_by_name(request: Request, beliefs: Beliefs) -> Decision | None:
    if not _LIKE_A_FILE.search(request["filename"]):
        return None
    name = _name(request["filename"], request)
    return _begin(request, beliefs, f"Read the file {name}", "read_file", file=name)


@skill.hears(
    f"(list|what is in|(tell|show) me what is in) {FOLDER} {ON}",
    f"{FILES} in ({FOLDER}|{{folder}}) {ON}",
)
def list_folder(request: Request, beliefs: Beliefs) -> Decision | None:
    name = _name(request["folder"], request)
    return _begin(request, beliefs, f"List the folder {name}", "list_files", folder=name)


@skill.hears(
    f"(what|which) (folders|directories|files) (can|may) you (read|see) {ON}",
    f"list [(<the>|your)] (folders|files) {ON}",
)
def list_folders(request: Request, beliefs: Beliefs) -> Decision | None:
    return _begin(request, beliefs, "List the folders", "list_files")


@skill.hears(
    f"search [<the>] (files|folders) for {{file}} {ON}",
    f"(find|look for|search for|where is|locate) {FILE} {ON}",
    f"(find|look for|is there|do (i|we) have) [(a|any)] file[s] (called|named) {{file}} {ON}",
)
def find(request: Request, beliefs: Beliefs) -> Decision | None:
    name = _name(request["file"], request)
    return _begin(request, beliefs, f"Find the file {name}", "find_files", name=name)


@skill.reports()
def reading(found: dict[str, Any], goal: Goal, _: Beliefs) -> Decision:
    return finish(_wording(found, "last_lines" in goal.args["args"]), found)


def _wording(found: dict[str, Any], from_end: bool) -> str:
    if "folders" in found:
        return f"I can read {listing([PurePosixPath(path).name for path in found['folders']])}."
    if "paths" in found:
        places = [f"{p.name} in {p.parent.name}" for p in map(PurePosixPath, found["paths"])]
        partly = "" if found["complete"] else " There were too many files to look at them all."
        return f"I found {listing(places, most=4) or 'no such file'}.{partly}"
    name = PurePosixPath(found["path"]).name
    if "entries" in found:
        names = [entry["name"] for entry in found["entries"][:8]]
        names += [f"{found['count'] - len(names)} more"] * (found["count"] > len(names))
        held = f"holds {count(found['count'], 'item')}: {listing(names, most=9)}"
        return f"The folder {name} {held if names else 'is empty'}."
    text = excerpt(found["text"].splitlines(), CHARACTERS_ALOUD)
    return f"{name} {'ends' if from_end else 'says'}: {text}" if text else f"{name} is empty."
