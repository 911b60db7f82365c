"""The cell's tables. A released migration is never edited; a change is a new one."""

import sqlite3

from nora.errors import BadInput

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE cells (
            id TEXT PRIMARY KEY, parent TEXT REFERENCES cells(id),
            members TEXT NOT NULL, environment TEXT NOT NULL, may_call TEXT NOT NULL)""",
        """INSERT INTO cells VALUES ('system', NULL, '["*"]', '{}', '["*"]')""",
        """CREATE TABLE keys (
            cell TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, at REAL NOT NULL,
            writer TEXT NOT NULL, readers TEXT, PRIMARY KEY (cell, key))""",
        "CREATE INDEX keys_by_status ON keys (json_extract(value, '$.status'))",
        # AUTOINCREMENT, or ids would restart after retention and cursors would skip rows.
        """CREATE TABLE entries (
            seq INTEGER PRIMARY KEY AUTOINCREMENT, cell TEXT NOT NULL, stream TEXT NOT NULL,
            value TEXT NOT NULL, at REAL NOT NULL, writer TEXT NOT NULL)""",
        "CREATE INDEX entries_by_stream ON entries (cell, stream, seq)",
        """CREATE TABLE cursors (
            cell TEXT NOT NULL, stream TEXT NOT NULL, consumer TEXT NOT NULL, seq INTEGER NOT NULL,
            PRIMARY KEY (cell, stream, consumer))""",
        # Empty, except inside a transaction of retention: room set aside, and its leave to delete.
        "CREATE TABLE upkeep (ballast BLOB)",
        """CREATE TRIGGER entries_are_final BEFORE UPDATE ON entries
            BEGIN SELECT RAISE(ABORT, 'streams are append-only'); END""",
        """CREATE TRIGGER entries_are_kept BEFORE DELETE ON entries
            WHEN NOT EXISTS (SELECT 1 FROM upkeep)
            BEGIN SELECT RAISE(ABORT, 'streams are append-only'); END""",
    ],
]


def version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    """Bring the file up to date, wholly or not at all. The caller holds the cell's lock."""
    from sqlite_utils import Database  # 100 ms and 10 MiB, which most starts do not need.

    if (found := version(connection)) > len(MIGRATIONS):
        raise BadInput(f"it has format {found}, from a newer Nora: upgrade Nora to open it")
    db = Database(connection, execute_plugins=False)
    db.enable_wal()
    with db.atomic():
        for statements in MIGRATIONS[found:]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
