"""A restore changes nothing in the house, so what the backup was about to do is settled first.

The house has gone on since the backup: any of it may have been done, and undone again by hand.
"""

import json
import sqlite3
from collections.abc import Collection
from datetime import datetime
from typing import Any

from nora.cell.copies import OUTBOX
from nora.cell.retention import FORGOTTEN
from nora.goals import OPEN, Status
from nora.policy import DISPLAY, OWNER, SUPERVISOR, VOICE
from nora.scheduled import Scheduled

_OF_THE_MOMENT = ("grant", OUTBOX, "world/clock/ringing", "notes/focus*")
_ACTING = ("request", "routine")


class _Keys:
    """The system cell's keys, read past the scopes, as no one member may read them all."""

    def __init__(self, db: sqlite3.Connection | None) -> None:
        self.db = db

    def like(self, pattern: str) -> dict[str, Any]:
        sql = "SELECT key, value FROM keys WHERE cell = 'system' AND key GLOB ? ORDER BY rowid"
        rows = self.db.execute(sql, [pattern]) if self.db else ()
        return {key: json.loads(value) for key, value in rows}

    def get(self, key: str, default: Any) -> Any:
        return self.like(key).get(key, default)


class _Draft(_Keys):
    db: sqlite3.Connection

    def put(self, key: str, value: Any, now: float) -> None:
        """A key that exists keeps its time."""
        self.db.execute(
            "INSERT INTO keys VALUES ('system', ?, ?, ?, ?, NULL)"
            " ON CONFLICT DO UPDATE SET value = excluded.value",
            [key, json.dumps(value, ensure_ascii=False), now, OWNER],
        )

    def delete(self, pattern: str) -> None:
        self.db.execute("DELETE FROM keys WHERE cell = 'system' AND key GLOB ?", [pattern])

    def take_over(self, pattern: str, other: sqlite3.Connection) -> None:
        self.delete(pattern)
        rows = other.execute("SELECT * FROM keys WHERE cell = 'system' AND key GLOB ?", [pattern])
        self.db.executemany("INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?)", rows)


def settle(
    restored: sqlite3.Connection,
    present: sqlite3.Connection | None,
    now: float,
    remote: Collection[str] = (),
) -> list[str]:
    """Returns the one-off requests whose time has passed, which are dropped.

    The `remote` surfaces do not start again, and so will not say afresh what they have.
    """
    draft, known = _Draft(restored), _Keys(present)
    restored.execute("PRAGMA secure_delete = ON")
    restored.execute("BEGIN")
    _mark_all_read(restored)
    _hold_goals(draft, known, now)
    dropped = _pass_over_schedule(draft, now)
    for pattern in (*_OF_THE_MOMENT, "notes/restored"):
        draft.delete(pattern)
    draft.put("notes/restored", now, now)
    # Clients and the home's files may cite goals that the backup never knew.
    latest = max(keys.get("notes/last-goal", 0) for keys in (draft, known))
    draft.put("notes/last-goal", latest, now)
    if known.get("voice/muted", False):
        draft.put("voice/muted", True, now)
    for surface in remote:
        if surface == DISPLAY:  # Its boards come from the backup, and this has it read them.
            draft.delete(FORGOTTEN)
            draft.put(FORGOTTEN, {}, now)
        elif present:
            draft.take_over(f"world/{surface}/*", present)
    restored.execute("COMMIT")
    return dropped


def _mark_all_read(db: sqlite3.Connection) -> None:
    db.execute(
        "INSERT OR REPLACE INTO cursors SELECT cell, stream, iif(stream = 'say', ?, ?), max(seq)"
        " FROM entries WHERE stream IN ('intents', 'say') OR stream GLOB 'events/*'"
        " GROUP BY cell, stream",
        [VOICE, SUPERVISOR],
    )


def _hold_goals(draft: _Draft, known: _Keys, now: float) -> None:
    ended = set()
    for key, goal in draft.like("goals/*").items():  # A parent is older than its children.
        if goal["status"] not in OPEN:
            continue
        since = known.get(key, {})
        # Every home has a g1, but only one that was made at that instant.
        is_over = since.get("created") == goal["created"] and since["status"] not in OPEN
        if is_over or goal["parent"] in ended:
            ended.add(goal["id"])
            goal |= {"owed": {}, "results": [], "question": None, "awaiting": None}
            goal["status"] = since["status"] if is_over else Status.STOPPED
            goal["outcome"] = since["outcome"] if is_over else ""
        else:
            goal |= {"restored": True, "stale": True}
            for owed in goal["owed"].values():
                if owed["kind"] != "reads":
                    owed |= {"kind": None, "approved": False}
        draft.put(key, goal, now)


def _pass_over_schedule(draft: _Draft, now: float) -> list[str]:
    dropped = []
    for kind in _ACTING:
        next_times: dict[float, float | None] = {}
        for key, stored in draft.like(f"world/clock/schedule/{kind}/*").items():
            item = Scheduled(**stored)
            if item.due is None or item.due > now:
                continue
            if later := _next_time(item, item.due, now):
                draft.put(key, later.model_dump(mode="json"), now)
                next_times[item.due] = later.due
            else:
                draft.delete(key)
                draft.delete(f"notes/requests/{item.id}")
                dropped.append(item.name)
                next_times.setdefault(item.due, None)
        if next_times:
            shown = draft.get(summary := f"world/clock/{kind}s", [])
            rows = [row | {"due": next_times.get(row["due"], row["due"])} for row in shown]
            draft.put(summary, [r for r in rows if r["due"] or r["state"] == "paused"], now)
    return dropped


def _next_time(item: Scheduled, due: float, now: float) -> Scheduled | None:
    if not item.recurs:
        return None
    if item.rule:
        local = item.rule.after(datetime.fromtimestamp(now))
        assert local
        return item.model_copy(update={"local": local, "due": local.timestamp()})
    left = item.length - (now - due) % item.length
    # With no boot to count from, the clock starts the count again from `left`.
    return item.model_copy(update={"due": now + left, "left": left, "boot": ""})
