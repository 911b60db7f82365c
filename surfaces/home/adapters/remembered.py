"""What discovery keeps over a restart: announcements that the broker does not retain, and ids."""

import asyncio
import json
import zlib
from typing import Any

from surfaces.home.entity import Link

KEY = "announcements"
MAX_KEPT_BYTES, MAX_ID_BYTES = 2_400_000, 1_200_000  # Together they must fit one key of the cell.
GATHER_SECONDS, GATHER_BYTES_A_SECOND = 0.02, 200_000  # Announcements come in bursts.
# However often they change, an SD card is written no more than this, after a first allowance.
BYTES_A_SECOND, ALLOWANCE_SECONDS = 1_000, 3_600
PAGE_BYTES = 4_096


class Remembered:
    def __init__(self, link: Link) -> None:
        self._link = link
        stored = link.recall(KEY) or {}
        self.announcements: dict[str, Any] = stored.get("unretained", {})
        # By an entity's mark: its id, and where it was last announced.
        self._ids: dict[str, list[str]] = stored.get("ids", {})
        self._marks = {thing: mark for mark, (thing, _) in self._ids.items()}
        self._kept_bytes = sum(map(_size, self.announcements.items()))
        self._id_bytes = sum(map(_size, self._ids.items()))
        self._saving: asyncio.TimerHandle | None = None
        self._paid_until = float("-inf")

    def keep(self, topic: str, announcement: Any) -> bool:
        """False if there is no room."""
        self.drop(topic)
        item = topic, _without_code(announcement)
        if self._kept_bytes + _size(item) > MAX_KEPT_BYTES:
            return False
        self.announcements[topic] = item[1]
        self._kept_bytes += _size(item)
        self._save_soon()
        return True

    def drop(self, topic: str) -> None:
        if topic in self.announcements:
            self._kept_bytes -= _size((topic, self.announcements.pop(topic)))
            self._save_soon()

    def identify(self, mark: str, place: str, live: bool) -> tuple[str, str]:
        """An entity's id, which is where it was first announced, and where it is announced now.

        A bridge that renames a device may move it to another topic, and leave the old one retained.
        """
        if mark not in self._ids:
            holder = self._marks.get(place)
            moved = holder is not None and self._ids[holder][1] != place
            if holder is not None and not moved:
                self._unfile(holder)  # New hardware under the old name.
            self._file(mark, f"{place}/{zlib.crc32(mark.encode()):x}" if moved else place, place)
        elif live and self._ids[mark][1] != place:
            self._file(mark, self._unfile(mark), place)
        return self._ids[mark][0], self._ids[mark][1]

    def _file(self, mark: str, thing: str, place: str) -> None:
        while self._id_bytes > MAX_ID_BYTES:
            self._unfile(next(iter(self._ids)))
        self._ids[mark], self._marks[thing] = [thing, place], mark
        self._id_bytes += _size((mark, self._ids[mark]))
        self._save_soon()

    def _unfile(self, mark: str) -> str:
        self._id_bytes -= _size((mark, self._ids[mark]))
        self._marks.pop(thing := self._ids.pop(mark)[0], None)
        return thing

    def _save_soon(self) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # An adapter on its own, with nothing to wait for.
            self._save()
            return
        if self._saving is None:
            size = self._kept_bytes + self._id_bytes + PAGE_BYTES
            gather = GATHER_SECONDS + (size - PAGE_BYTES) / GATHER_BYTES_A_SECOND
            self._saving = loop.call_later(max(gather, self._paid_until - loop.time()), self._save)
            earliest = loop.time() - ALLOWANCE_SECONDS
            self._paid_until = max(self._paid_until, earliest) + size / BYTES_A_SECOND

    def _save(self) -> None:
        self._saving = None
        self._link.keep(KEY, {"unretained": self.announcements, "ids": self._ids})


def _size(item: object) -> int:
    return len(json.dumps(item))


def _without_code(value: Any) -> Any:
    """An alarm panel may announce its code. Nora needs to know only that there is one."""
    if isinstance(value, dict):
        return {k: "***" if k == "code" and v else _without_code(v) for k, v in value.items()}
    if isinstance(value, float):
        return value if value - value == 0 else None  # JSON has no NaN.
    return [_without_code(item) for item in value] if isinstance(value, list) else value
