"""The cell, served over the bus to paired machines. The topic proves who asks."""

import asyncio
import logging
import time
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from nora import policy
from nora.bus.link import Link
from nora.bus.wire import Event, encode
from nora.cell import Cell
from nora.errors import BadInput, Forbidden, NoraError
from nora.home import Home
from nora.pairings import Pairings

CHANGED = "changed"  # The id of the event that tells a machine to look at the cell again.
MAX_KEYS, MAX_KEY_BYTES = 20_000, 20_000_000  # For each paired surface.
MAX_WRITES = 5_000

_NAMES = TypeAdapter(dict[str, dict[str, str]])
log = logging.getLogger(__name__)


class Step(BaseModel):
    """One use of the cell: a method of `Cell`, by name."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    verb: Literal["item", "items", "changed_at", "read", "tail", "put", "delete", "append", "now"]
    name: str = ""
    value: Any = None
    among: list[str] | None = Field(None, max_length=100)  # Readers, or statuses.
    after: int = Field(0, ge=0, lt=2**63)
    limit: int = Field(-1, ge=-1, lt=2**63)


class Request(BaseModel):
    """Its steps happen in one transaction. The reply has the last one's result."""

    model_config = ConfigDict(defer_build=True)

    id: str = Field(max_length=100)
    steps: list[Step] = Field(min_length=1, max_length=MAX_WRITES)


class Gateway(Link):
    def __init__(self, home: Home) -> None:
        deliver = asyncio.get_running_loop().call_soon_threadsafe
        super().__init__(home, policy.GATEWAY, ["nora/cell/+"], deliver, sole=True)
        self._cells = {member: Cell.open(home, member) for member in Pairings(home).logins}
        self._last_write: dict[str, str] = {}
        for member, cell in self._cells.items():
            cell.on_change(partial(self._reply, member, Event(CHANGED, "progress")))

    def on_connection(self) -> None:
        for member in self._cells:
            self._reply(member, Event(CHANGED, "progress"))

    def on_message(self, topic: list[str], payload: bytes, retained: bool) -> None:
        if retained or (cell := self._cells.get(topic[-1])) is None:
            return
        try:
            request = Request.model_validate_json(payload)
        except ValidationError:
            log.warning("Ignored a malformed request from %s", cell.member)
            return
        try:
            result = {"value": self._perform(cell, request), "now": time.time()}
            self._reply(cell.member, Event(request.id, "result", result))
        except NoraError as error:
            code: Any = "refused" if isinstance(error, Forbidden) else "failed"
            self._reply(cell.member, Event(request.id, "error", str(error)[:500], code))

    def _perform(self, cell: Cell, request: Request) -> Any:
        if all(step.verb not in ("put", "delete", "append") for step in request.steps):
            return _apply(cell, request.steps[-1])
        if self._last_write.get(cell.member) == request.id:
            return None  # Its reply was lost, and it has been sent again.
        with cell.transaction(synced=False):
            results = [_apply(cell, step) for step in request.steps]
            count, size = cell.extent(f"world/{cell.member}/")
            if count > MAX_KEYS or size > MAX_KEY_BYTES:
                raise Forbidden(
                    f"{cell.member} may keep {MAX_KEYS:,} keys and {MAX_KEY_BYTES:,} bytes at most"
                )
        self._last_write[cell.member] = request.id
        return results[-1]

    def _reply(self, member: str, event: Event) -> None:
        self.publish(f"nora/reply/{member}/{self.member}", encode(event))


def _apply(cell: Cell, step: Step) -> Any:
    name = step.name
    if name.startswith(("journal/", "call/")):
        raise Forbidden(f"{cell.member} may not use {name} on the device")
    match step.verb:
        case "put":
            if not name.startswith("world/"):
                raise Forbidden(f"{cell.member} may not write {name}")
            if name == f"world/{cell.member}/names":
                _check_names(step.value)
            cell.put(name, step.value, step.among)
        case "append":
            return cell.append(name, step.value)
        case "items":
            return cell.items(name, step.among or ())
        case "read":
            return cell.read(name, step.after, step.limit)
        case "tail":
            return cell.tail(name, step.limit)
        case "item" | "changed_at" | "delete":
            return getattr(cell, step.verb)(name)
    return None


def _check_names(value: Any) -> None:
    """The Supervisor builds its grammar from them."""
    try:
        _NAMES.validate_python(value)
    except ValidationError:
        raise BadInput("Names are, for each kind, spoken form to value") from None
