"""Declaring a surface and its effectors.

    class Kettle(Surface):
        name = "kettle"

        @changes(timeout=5)
        async def boil(self, degrees: Annotated[int, Field(ge=40, le=100)] = 100) -> str:
            '''Heat the water.'''

The JSON schema, the route, the model's tool and `nora call kettle.boil degrees=80` all follow.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from nora.bus.invocation import Invocation
from nora.bus.wire import EffectorSpec, Kind
from nora.cell import Cell
from nora.settings import Settings

# A model may fill a parameter of this type only with a host that the owner listed or named.
HostName = Annotated[str, Field(min_length=1, max_length=253, json_schema_extra={"format": "host"})]
ARGUMENTS = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])


@dataclass
class Effector:
    spec: EffectorSpec
    arguments: type[BaseModel]
    run: Callable[[Invocation], Awaitable[Any]]
    resumable: bool = False  # It changes things, but is safe to start again after a crash.


def _declare(
    kind: Kind, timeout: float | None = 10, endless: bool = False, resumable: bool = False
) -> Callable[[Method], Method]:
    def mark(method: Method) -> Method:
        method.__dict__["effector"] = kind, None if endless else timeout, endless, resumable
        return method

    return mark


reads = partial(_declare, "reads")
changes = partial(_declare, "changes")
guarded = partial(_declare, "guarded")  # The Supervisor first needs a yes, or the PIN.


class Surface:
    name: ClassVar[str]

    def __init__(self, settings: Settings, cell: Cell) -> None:
        self.settings, self.home, self.cell = settings, settings.home, cell
        self.reannounce: Callable[[], None] = lambda: None  # Call it after changing `effectors`.
        self.effectors = declared_effectors(self)

    @classmethod
    def enabled(cls, settings: Settings) -> bool:
        return True

    async def start(self) -> None:
        """Raise BadInput to stop `nora run`. Never wait here for another machine."""

    async def stop(self) -> None:
        pass

    def believe(self, key: str, value: Any) -> None:
        """Write `world/<surface>/<key>`. The cell adds the time."""
        self.cell.put(f"world/{self.name}/{key}", value)

    def belief(self, key: str, default: Any = None) -> Any:
        return self.cell.get(f"world/{self.name}/{key}", default)

    def describe(self, key: str, value: Any) -> None:
        """Like `believe`, for what has no age: an unchanged value is not written again."""
        if self.belief(key) != value:
            self.believe(key, value)

    def offer_names(self, **kinds: Mapping[str, str]) -> None:
        """Teach the grammar and the recogniser names: for each kind, spoken form to value."""
        self.describe("names", kinds)

    def report(self, event: Any) -> None:
        """Tell the skills that listen to this surface of something that nobody asked about."""
        self.cell.append(f"events/{self.name}", event)


def declared_effectors(surface: Surface) -> dict[str, Effector]:
    return {
        name: _effector(surface, name, getattr(surface, name))
        for name, method in inspect.getmembers(type(surface), inspect.isfunction)
        if hasattr(method, "effector")
    }


def _effector(surface: Surface, name: str, method: Any) -> Effector:
    kind, timeout, endless, resumable = method.effector
    hints = get_type_hints(method, include_extras=True)
    parameters = inspect.signature(method).parameters
    injected = [p for p in parameters if hints[p] is Invocation]
    fields: dict[str, Any] = {
        p.name: (hints[p.name], ... if p.default is p.empty else p.default)
        for p in parameters.values()
        if p.name not in injected
    }
    arguments = create_model(name, __config__=ARGUMENTS, **fields)
    description, schema = inspect.getdoc(method) or "", arguments.model_json_schema()
    return Effector(
        EffectorSpec(f"{surface.name}.{name}", description, kind, schema, timeout, endless),
        arguments,
        lambda invocation: method(**invocation.args, **dict.fromkeys(injected, invocation)),
        resumable,
    )
