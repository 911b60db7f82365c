"""The workshop surface: makes effectors, keeps their versions, and serves them by name."""

import asyncio
import time
from functools import partial
from typing import Annotated, Any

from pydantic import Field, ValidationError, create_model
from pydantic_core import to_json

from nora.bus.async_caller import OnDemand
from nora.bus.invocation import Invocation
from nora.bus.wire import EffectorSpec
from nora.cell import Cell
from nora.errors import CallFailed
from nora.redaction import redact_values
from nora.settings import Settings
from nora.settings.workshop import WorkshopSettings
from nora.surface import ARGUMENTS, Effector, Surface, changes, reads
from surfaces.shell.sandbox import secret_folders
from surfaces.workshop import reading
from surfaces.workshop.execution import MOST_OUTPUT_BYTES, execute
from surfaces.workshop.made import Made, name_of
from surfaces.workshop.reach import Reach, WouldChange, usable

MOST_MADE = 200
VERSIONS_KEPT = 10
SANDBOXES_AT_ONCE = 4

Title = Annotated[str, Field(min_length=1, max_length=60)]
Description = Annotated[str, Field(min_length=1, max_length=300)]
Object = dict[str, Any]
Objects = list[Object]  # In the class, `list` is an effector.
_NO_ARGUMENTS = create_model("check", __config__=ARGUMENTS)


class WorkshopSurface(Surface):
    name = "workshop"

    def __init__(self, settings: Settings, cell: Cell) -> None:
        super().__init__(settings, cell)
        self._limits = settings.of(WorkshopSettings)
        self._built_in = set(self.effectors)
        self._made: dict[str, Made] = {}  # The latest version of each.
        self._bus = OnDemand(self.home, self.name)
        self._sandboxes = asyncio.Semaphore(SANDBOXES_AT_ONCE)
        if not self._limits.code:
            del self.effectors["define"]

    async def start(self) -> None:
        for item in self.cell.items(f"world/{self.name}/made/"):
            self._serve(Made.model_validate(item.value[-1]))
        self._announce()

    async def stop(self) -> None:
        self._bus.close()

    @changes(timeout=None)
    async def define(
        self,
        call: Invocation,
        name: Title,
        description: Description,
        code: Annotated[str, Field(max_length=20_000)],
        example: Object | None = None,
    ) -> Object:
        """Make a new effector, workshop.<name>, from Python code with one `def run(...)` that
        returns JSON. Type each parameter: str, int, float, bool, Host, list[str] or list[Host].
        The code has the standard library, but no network or files. It reaches the world only by
        `call("surface.effector", arg=value)`, which returns the result or raises CallFailed, and
        `call_each("surface.effector", [{"arg": value}, ...])`, which makes the calls at once and
        returns a list of {"value": ...} or {"error": ...}. It is tried once with the arguments in
        `example`, as far as its first change, and kept only if that works. The same name again
        makes a new version.
        """
        try:
            args = dict(reading.parameters(code).model_validate(example or {}))
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise CallFailed(f"The example does not fit: {'; '.join(faults)}", "invalid") from None
        uses = reading.effectors_used(code)
        made = Made(title=name, description=description, uses=uses, code=code)
        return await self._try_and_keep(made, call, args)

    @changes(timeout=None)
    async def define_check(
        self,
        call: Invocation,
        name: Title,
        probe: str,
        args: Object | None = None,
        description: Description | None = None,
        wording: Object | None = None,
    ) -> Object:
        """Give a name to one call of an effector that only reads. It is tried once, and is then
        workshop.<name>. Leave out `wording`, which is for skills.
        """
        spec, fixed = usable(await self._bus(), probe), args or {}
        if spec.kind != "reads":
            raise CallFailed(f"A check only looks, and {probe} changes something", "refused")
        made = Made(title=name, description=description or spec.purpose(fixed), uses=[probe])
        made.args, made.wording = fixed, {} if call.call.authority else wording or {}
        return await self._try_and_keep(made, call, {})

    @reads()
    async def list(self) -> Objects:
        """List the effectors that have been made."""
        shown = {"title", "description", "kind", "version"}
        return [
            {"name": name} | made.model_dump(include=shown) for name, made in self._made.items()
        ]

    @reads()
    async def show(self, name: Title, version: int | None = None) -> Object:
        """Show a made effector, with its code and the numbers of its versions."""
        made, numbers = self._version(name, version), [m.version for m in self._versions(name)]
        return {"name": made.name, "versions": numbers} | made.model_dump(exclude={"wording"})

    @changes()
    async def restore(self, call: Invocation, name: Title, version: int) -> Object:
        """Make an earlier version of a made effector the latest."""
        earlier = self._version(name, version)
        self._check_room(earlier, call)
        return self._keep(earlier)

    @changes()
    async def remove(self, call: Invocation, name: Title) -> str:
        """Remove a made effector, with all its versions."""
        made = self._version(name, None)
        self._check_room(made, call)
        with self.cell.transaction():
            for folder in ("made", "results"):
                self.cell.delete(f"world/{self.name}/{folder}/{made.name}")
        del self._made[made.name]
        self.effectors.pop(made.name, None)
        self._announce()
        return made.name

    async def _try_and_keep(self, made: Made, call: Invocation, args: Object) -> Object:
        self._check_room(made, call)
        bus = await self._bus()
        kinds = {usable(bus, effector).kind for effector in made.uses}
        made.kind = "changes" if "changes" in kinds else "reads"
        made.title = " ".join(made.title.removeprefix("workshop.").replace("_", " ").split())
        made.hosts = call.call.authority.hosts if call.call.authority else None
        try:
            trial = {"result": await self._perform(made, call, args, trial=True)}
        except WouldChange as change:
            trial = {"stopped_before": str(change), "note": "Nothing was changed. Call it to act."}
        self._check_room(made, call)
        kept = self._keep(made)
        if "result" in trial:
            self._note_result(made, trial["result"])
        return kept | {"trial": trial}

    async def _run(self, made: Made, call: Invocation) -> Any:
        result = await self._perform(made, call, call.args, trial=False)
        self._note_result(made, result)
        return result

    async def _perform(self, made: Made, call: Invocation, args: Object, trial: bool) -> Any:
        reach = Reach(await self._bus(), made, call, trial)
        if not made.code:
            return await reach.call(made.uses[0], made.args)
        async with self._sandboxes:
            secret = secret_folders(self.home)
            return await execute(made.code, args, reach.call_each, self._limits, secret)

    def _note_result(self, made: Made, result: Any) -> None:
        """For boards. One that is too large must not leave an older one showing."""
        if made.name in self._made:
            fits = len(to_json(result)) <= MOST_OUTPUT_BYTES
            with self.cell.transaction(synced=False):
                self.believe(f"results/{made.name}", redact_values(result) if fits else None)

    def _check_room(self, made: Made, call: Invocation) -> None:
        earlier = self._made.get(made.name)
        if made.name in self._built_in:
            raise CallFailed(f"{made.name} is one of the workshop's own names", "invalid")
        twins = {made.name.removesuffix("_check"), f"{made.name}_check"} - {made.name}
        if twin := next(filter(None, map(self._made.get, twins)), None):
            raise CallFailed(f"That would be mistaken for the {twin.title}", "invalid")
        if earlier is None and len(self._made) >= MOST_MADE:
            raise CallFailed(f"There are already {MOST_MADE}: remove one first", "refused")
        if earlier and earlier.hosts is None and call.call.authority:
            raise CallFailed(f"The owner made {made.name}, and only they may change it", "refused")

    def _keep(self, made: Made) -> Object:
        earlier = self.belief(f"made/{made.name}", [])
        made.version, made.made_at = earlier[-1]["version"] + 1 if earlier else 1, time.time()
        self.believe(f"made/{made.name}", [*earlier, made][-VERSIONS_KEPT:])
        self._serve(made)
        self._announce()
        return {"effector": f"{self.name}.{made.name}", "kind": made.kind, "version": made.version}

    def _serve(self, made: Made) -> None:
        self._made[made.name] = made
        self.effectors.pop(made.name, None)
        if self._limits.code or not made.code:
            arguments = reading.parameters(made.code) if made.code else _NO_ARGUMENTS
            name, schema = f"{self.name}.{made.name}", arguments.model_json_schema()
            spec = EffectorSpec(name, made.description, made.kind, schema, None)
            self.effectors[made.name] = Effector(spec, arguments, partial(self._run, made))

    def _announce(self) -> None:
        # The sentences supply the word "check".
        spoken = {m.title.removesuffix(" check"): name for name, m in self._made.items()}
        self.offer_names(check=spoken)
        self.reannounce()

    def _versions(self, name: str) -> tuple[Made, ...]:
        if not (stored := self.belief(f"made/{name_of(name)}")):
            raise CallFailed(f"Nothing called {name} has been made", "invalid")
        return tuple(map(Made.model_validate, stored))

    def _version(self, name: str, number: int | None) -> Made:
        versions = {made.version: made for made in self._versions(name)}
        if number is not None and number not in versions:
            raise CallFailed(f"{name} has versions {', '.join(map(str, versions))}", "invalid")
        return versions[number or max(versions)]
