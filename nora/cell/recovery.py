"""A damaged cell is set aside, and a new one is made from what can still be read."""

import json
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from nora import policy
from nora.cell import file, log, schema
from nora.home import Home

QUICKLY_READ_BYTES = 40_000_000  # A little more than the default limit of history.


def fault(path: Path, with_history: bool = True) -> str | None:
    """What is wrong with a cell's file, if anything. With its history, the whole file is read."""
    if path.stat().st_size == 0:
        return "it is empty"  # Opened, it would lose its log too.
    try:
        with closing(file.connect(path)) as db:
            if schema.version(db) == 0:
                return "it is not one of Nora's"
            parts = ["1"] if with_history else ["keys", "cells", "cursors"]
            checks = [f"PRAGMA quick_check({part})" for part in parts]
            if schema.version(db) <= len(schema.MIGRATIONS):
                checks += [
                    f"SELECT 'a value is garbled' FROM {table} WHERE NOT json_valid(value)"
                    for table in (("keys", "entries") if with_history else ("keys",))
                ]
            verdicts = (verdict for check in checks for (verdict,) in db.execute(check))
            return next((" ".join(v.split()) for v in verdicts if v != "ok"), None)
    except UnicodeDecodeError:
        return "its layout is garbled"
    except sqlite3.DatabaseError as error:
        # A full disk or a refused permission is no reason to give the file up.
        damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
        return str(error) if error.sqlite_errorcode & 0xFF in damage else None


def ensure_sound(home: Home, thorough: bool = False) -> None:
    """Unless `thorough`, only damage that a process has already met is looked for."""
    mark = file.damage_mark(home)
    if not (thorough or mark.exists()):
        return
    with file.locked(home):
        log.bring_back(home)
        if not home.cell.exists():
            mark.unlink(missing_ok=True)
        # A long history must not hold up each start. Retention soon reads it, and meets any damage.
        elif mark.exists() or fault(home.cell, home.cell.stat().st_size < QUICKLY_READ_BYTES):
            aside = home.root / f"cell.damaged-{time.strftime('%Y%m%d-%H%M%S')}.db"
            with file.drafted(home, aside) as fresh:
                schema.migrate(fresh)
                fresh.execute("BEGIN")
                whole = _salvage(home.cell, fresh)
                notice = json.dumps({"kind": "damaged", "kept": aside.name, "whole": whole})
                row = [f"events/{policy.DATA}", notice, time.time(), policy.DATA]
                fresh.execute("INSERT INTO entries VALUES (NULL, 'system', ?, ?, ?, ?)", row)
                fresh.execute("COMMIT")


def _salvage(damaged: Path, fresh: sqlite3.Connection) -> bool:
    """Whether every key was saved. Streams never are: with a cursor lost, they would replay."""
    (keys, all_keys), (cells, all_cells) = _rows(damaged, "keys"), _rows(damaged, "cells")
    whole = all_keys and all_cells
    for key in keys:
        # Goals are sound only with all their relations and journals.
        if whole or not str(key[1]).startswith(("goals/", "journal/")):
            whole &= _insert(fresh, "keys", key)
    if whole:
        whole = all(_insert(fresh, "cells", cell) for cell in cells)
    if not whole:
        fresh.execute("DELETE FROM keys WHERE key GLOB 'goals/*'")
        fresh.execute("DELETE FROM cells WHERE parent IS NOT NULL")
    for counter in _rows(damaged, "sqlite_sequence")[0]:
        _insert(fresh, "sqlite_sequence", counter)
    return whole


def _rows(path: Path, table: str) -> tuple[list[Any], bool]:
    """The rows that can be read, from either end, and whether those are all."""
    found: dict[int, Any] = {}
    if path.stat().st_size:
        for order in ("ASC", "DESC"):
            with suppress(sqlite3.Error, ValueError), closing(file.connect(path)) as db:
                for rowid, *row in db.execute(f"SELECT rowid, * FROM {table} ORDER BY 1 {order}"):
                    found[rowid] = row
                return list(found.values()), True
    return [found[rowid] for rowid in sorted(found)], False


def _insert(fresh: sqlite3.Connection, table: str, row: list[Any]) -> bool:
    try:
        fresh.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    except sqlite3.Error:  # The index on `keys` refuses a value that is no longer JSON.
        return False
    return True
