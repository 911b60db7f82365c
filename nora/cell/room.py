"""Working on when the disk is full, in free pages that were claimed while it was not.

Old history makes way for new. What Nora is asked to keep may take the free pages only down to a
floor, so the rest always serves for questions, answers and switching.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nora.cell import file, log, retention
from nora.cell.store import Store, free_bytes
from nora.errors import DiskFull

CLAIMED_BYTES = 3_000_000
CLAIM_BELOW_BYTES = 2_000_000  # By the data surface, off the path of a reply.
URGENT_BELOW_BYTES = 1_300_000  # By whoever has been writing a lot.
FLOOR_BYTES = 1_000_000
WORKING_BYTES = 600_000  # Free before each transaction, if history can give it.
LOOK_EVERY_BYTES = 100_000
LARGE_BELIEF_BYTES = 20_000

# What a request can pile up. A clock item counts only when new: one that rings must be saved.
_KEPT = ("world/lists/", "world/display/boards/", "world/workshop/made/")
_KEPT_IF_NEW = tuple(
    f"world/clock/schedule/{kind}/" for kind in ("timer", "alarm", "reminder", "request")
)


def is_short(store: Store) -> bool:
    return free_bytes(store.home) < file.LOW_BYTES


def spare_bytes(store: Store) -> int:
    """Free pages that the disk holds. Those that are so far only in the log do not count."""
    unwritten = store.bytes_of("page_count") - store.home.cell.stat().st_size
    return store.bytes_of("freelist_count") - max(0, unwritten)


def claim(store: Store, below: int = CLAIM_BELOW_BYTES) -> None:
    wanted = min(CLAIMED_BYTES, free_bytes(store.home) // 3)
    with suppress(DiskFull):
        if spare_bytes(store) < min(below, wanted * 2 // 3):
            with store.transaction(synced=False):
                store.run("INSERT INTO upkeep VALUES (zeroblob(?))", [wanted])
                store.run("DELETE FROM upkeep")
            with file.locked(store.home):
                store.checkpoint("FULL")
    with file.locked(store.home):
        if not store.is_replaced():
            log.keep(store.home, wanted)
    store.home.keep_spare()


@contextmanager
def transaction(store: Store, synced: bool) -> Iterator[None]:
    """The store's transaction, with room made before it and claimed after it."""
    outermost = not store.in_transaction
    if outermost and is_short(store) and not _has(store, WORKING_BYTES):
        with suppress(DiskFull):
            make_way(store, WORKING_BYTES)
    with store.transaction(synced):
        yield
    if outermost and store.written > LOOK_EVERY_BYTES:
        store.written = 0
        if log.is_kept(store.home):
            claim(store, URGENT_BELOW_BYTES)


def make_way(store: Store, wanted: int) -> bool:
    """Remove the oldest history until `wanted` bytes are free. False if that is not enough."""
    return retention.make_way(store, lambda: _has(store, wanted))


def require(store: Store, size: int) -> None:
    """Raises DiskFull, with no history lost, unless `size` bytes more can be kept for good."""
    if is_short(store):
        with store.transaction():
            if not make_way(store, FLOOR_BYTES + size):
                raise DiskFull


def admit(store: Store, cell_id: str, key: str, value: str) -> None:
    """Like `require`, for a belief that is about to be written."""
    if not (key.startswith("world/") and is_short(store)):
        return
    sql = "SELECT length(CAST(value AS BLOB)) FROM keys WHERE cell = ? AND key = ?"
    before = store.run(sql, [cell_id, key])
    growth = len(value.encode()) - (before[0][0] if before else 0)
    kept = key.startswith(_KEPT if before else _KEPT + _KEPT_IF_NEW)
    if growth > (0 if kept else LARGE_BELIEF_BYTES):
        require(store, growth)


def _has(store: Store, wanted: int) -> bool:
    return spare_bytes(store) + free_bytes(store.home) // 2 >= wanted
