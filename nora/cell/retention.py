"""The one path that removes history: by age, by size, or because someone asked.

History is stream entries, ended goals with their sub-cells, and the journals of calls. It never
includes what an open goal cites or owes, or what a cursor has yet to read.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

from nora import policy
from nora.cell import copies
from nora.cell.store import Store
from nora.errors import Forbidden

DAY = 86_400
MOST_ENDED_GOALS = 2_000
REPEATABLE_SECONDS = 60  # After this a call is past its deadline, and needs no journal to stop it.
RECEIPT_SECONDS = 10  # The Voice reads receipts with no cursor, and waits for each.
BATCH_ROWS = 1_000  # Other writers wait for one batch at most.
FORGOTTEN = f"world/{policy.DATA}/forgotten"

_GOALS = "FROM keys INDEXED BY keys_by_status WHERE key GLOB 'goals/*' AND"
_STATUS = "json_extract(keys.value, '$.status') IN"
_OPEN = f"SELECT value {_GOALS} {_STATUS} ('active', 'waiting', 'asking', 'paused', 'suspended')"
_ENDED = f"{_GOALS} {_STATUS} ('done', 'failed', 'stopped')"
_CITED = f"""
    SELECT CAST(substr(json_extract(result.value, '$.id'), 2) AS INTEGER)
        FROM ({_OPEN}) AS goal, json_each(goal.value, '$.results') AS result
    UNION SELECT coalesce(json_extract(value, '$.origin'), 0) FROM ({_OPEN})"""
_FIRST_CURSOR = (
    "(SELECT min(seq) FROM cursors WHERE (cell, stream) = (entries.cell, entries.stream))"
)
# An intent or a line is unread even before its reader has a cursor.
_SPENT = f"""seq NOT IN ({_CITED})
    AND seq <= coalesce({_FIRST_CURSOR}, iif(stream IN ('intents', 'say'), 0, seq))
    AND NOT (stream = 'receipts' AND abs(at - strftime('%s')) < {RECEIPT_SECONDS})"""
_SETTLED_CALLS = f"""key GLOB 'journal/*/call/*' AND json_extract(value, '$.id') NOT IN (
    SELECT owed.key FROM ({_OPEN}) AS goal, json_each(goal.value, '$.owed') AS owed)"""


def prune(store: Store, now: float, days: float, max_bytes: int) -> None:
    _check_keeper(store)
    oldest = now - days * DAY
    _remove_all(store, "at < :oldest", {"oldest": oldest})
    with store.transaction():
        # A call that never ended has no `kind`. Its caller may be away for long.
        store.run(
            f"DELETE FROM keys WHERE {_SETTLED_CALLS}"
            " AND at < iif(json_extract(value, '$.kind') IS NULL, ?, ?)",
            [oldest, now - DAY],
        )
    shrink(store, max_bytes)


def shrink(store: Store, max_bytes: int) -> None:
    """Remove the oldest history until the cell fits, or has only its latest left."""
    _check_keeper(store)
    surplus = f"SELECT at {_ENDED} ORDER BY at DESC LIMIT 1 OFFSET {MOST_ENDED_GOALS}"
    for (at,) in store.run(surplus):
        while _remove_goals(store, "at <= :at", {"at": at}):
            pass
    _remove_oldest(store, lambda: used_bytes(store) <= max_bytes * 0.9)


def make_way(store: Store, is_enough: Callable[[], bool]) -> bool:
    """On a full disk, any member may. False if all history is not enough."""
    if not is_enough():
        with store.transaction(synced=False):
            old = [time.time() - REPEATABLE_SECONDS]
            store.run(f"DELETE FROM keys WHERE {_SETTLED_CALLS} AND at < ?", old)
            _blank_journals(store, "length(value) > 1000", {})
    return _remove_oldest(store, is_enough, most=BATCH_ROWS)  # More might not fit the log.


def _remove_oldest(store: Store, is_enough: Callable[[], bool], most: int = sys.maxsize) -> bool:
    """An eighth of the history at a time, and no more than `most` rows."""
    history = f"SELECT at FROM entries WHERE {_SPENT} UNION ALL SELECT at {_ENDED}"
    while not is_enough():
        if not (count := store.run(f"SELECT count(*) FROM ({history})")[0][0]):
            return False
        last = store.run(f"{history} ORDER BY at LIMIT 1 OFFSET ?", [min(count // 8, most)])
        if not (last and _remove_all(store, "at <= :at", {"at": last[0][0]})):
            return is_enough()
    return True


def forget(store: Store, since: float, now: float) -> int:
    """Remove history from `since` on, leaving no trace in the files. Returns the rows removed."""
    with store.transaction():
        removed = _erase(store, "at >= :since", {"since": since})
        store.run("DELETE FROM keys WHERE key GLOB 'notes/focus*'")
        no_news = "json_set(value, '$.missed', json_array())"  # The Voice may not be running.
        store.run(f"UPDATE keys SET value = {no_news} WHERE key = ?", [copies.OUTBOX])
        _announce(store, FORGOTTEN, {"since": since}, now)
    return removed


def start_of_today() -> float:
    return time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))


def expunge(store: Store, text: str) -> None:
    """Like `forget`, for whatever holds `text`: history, its copies, the intent being taken up."""
    needle = {"text": json.dumps(text, ensure_ascii=False)[1:-1].casefold()}
    # LIKE is the quicker by far, but knows only the cases of ASCII.
    may_hold_it = "value LIKE '%' || :text || '%' OR length(value) != length(CAST(value AS BLOB))"
    holds_it = f":text != '' AND ({may_hold_it}) AND instr(casefold(value), :text)"
    with store.transaction():
        _erase(store, holds_it, needle)
        unread = store.run(
            f"SELECT seq FROM (SELECT * FROM ({_unread('say')}) UNION ALL"
            f" SELECT * FROM ({_unread('intents')} LIMIT 1)) WHERE {holds_it}",
            needle,
        )
        _delete_entries(store, "seq", [seq for (seq,) in unread])
        store.run(f"DELETE FROM keys WHERE key GLOB 'notes/focus*' AND {holds_it}", needle)
        for pattern in copies.KEYS:
            sql = f"SELECT key, value FROM keys WHERE cell = 'system' AND key GLOB '{pattern}'"
            for key, value in store.run(f"{sql} AND {holds_it}", needle):
                _replace(store, key, copies.without(key, store.decode(value), text))
        _announce(store, FORGOTTEN, {}, time.time())


def _replace(store: Store, key: str, value: Any) -> None:
    row = [json.dumps(value, ensure_ascii=False), key]
    store.run("UPDATE keys SET value = ? WHERE cell = 'system' AND key = ?", row)
    store.changed.add(key)


def _announce(store: Store, key: str, value: Any, now: float) -> None:
    row = [key, json.dumps(value), now, store.member]
    store.run("INSERT OR REPLACE INTO keys VALUES ('system', ?, ?, ?, ?, NULL)", row)
    store.changed.add(key)


def _unread(stream: str) -> str:
    its = f"cell = 'system' AND stream = '{stream}'"
    cursor = f"(SELECT coalesce(min(seq), 0) FROM cursors WHERE {its})"
    return f"SELECT seq, value FROM entries WHERE {its} AND seq > {cursor} ORDER BY seq"


def used_bytes(store: Store) -> int:
    return store.bytes_of("page_count") - store.bytes_of("freelist_count")


def _check_keeper(store: Store) -> None:
    if store.member not in policy.KEEPERS:
        raise Forbidden(f"{store.member} may not remove history")


def _erase(store: Store, which: str, values: dict[str, Any]) -> int:
    _check_keeper(store)
    store.scrub = True
    _blank_journals(store, which, values)
    return _remove_all(store, which, values)


def _blank_journals(store: Store, which: str, values: dict[str, Any]) -> None:
    """The record stays, or the same call sent again would act twice."""
    store.run(
        "UPDATE keys SET value = json_set(value, '$.value', NULL)"
        f" WHERE {_SETTLED_CALLS} AND {which}",
        values,
    )


def _remove_all(store: Store, which: str, values: dict[str, Any]) -> int:
    total = 0
    for remove in (_remove_entries, _remove_goals):
        removed = BATCH_ROWS
        while removed >= BATCH_ROWS:
            total += (removed := remove(store, which, values))
    return total


def _remove_entries(store: Store, which: str, values: dict[str, Any]) -> int:
    with store.transaction():
        sql = f"SELECT seq FROM entries WHERE {which} AND {_SPENT} LIMIT {BATCH_ROWS}"
        doomed = store.run(sql, values)
        _delete_entries(store, "seq", [seq for (seq,) in doomed])
    return len(doomed)


def _remove_goals(store: Store, which: str, values: dict[str, Any]) -> int:
    with store.transaction():
        rows = store.run(
            f"WITH RECURSIVE family(id) AS (SELECT * FROM (SELECT substr(key, 7) {_ENDED}"
            f" AND {which} LIMIT {BATCH_ROWS}) UNION SELECT cells.id FROM cells JOIN family"
            " ON cells.parent = family.id) SELECT id FROM family",
            values,
        )
        if not (ids := [goal_id for (goal_id,) in rows]):
            return 0
        _delete_entries(store, "cell", ids)
        _delete(store, "keys", "key", [f"goals/{goal_id}" for goal_id in ids])
        for table, column in (("keys", "cell"), ("cursors", "cell"), ("cells", "id")):
            _delete(store, table, column, ids)
        store.changed.add("goals/ended")
    return len(ids)


def _delete_entries(store: Store, column: str, among: list[Any]) -> None:
    if among:
        store.run("INSERT INTO upkeep VALUES (NULL)")
        _delete(store, "entries", column, among)
        store.run("DELETE FROM upkeep")
        store.changed.add("conversation")


def _delete(store: Store, table: str, column: str, among: list[Any]) -> None:
    sql = f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))"
    store.run(sql, [json.dumps(among)])
