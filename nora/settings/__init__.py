"""`nora.toml`. Each module in this package declares one table, as a subclass of `Section`."""

import difflib
import importlib
import os
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic import create_model as model_of

from nora.errors import BadInput
from nora.files import optional_text, read_toml
from nora.home import Home

MAX_FAULTS_SHOWN = 10
_SECRET = re.compile(r"(?i)(api_?)?key$|password|token$|secret")


def _from_home(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("this is not a path")
    return info.context.root / os.path.expanduser(path) if info.context else path  # noqa: PTH111


def _plain(word: str) -> str:
    return re.sub(r"[- ]", "_", word.strip().lower())


HomePath = Annotated[Path, AfterValidator(_from_home)]
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_letter_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = {}
        for written, value in given.items():
            field = cls.model_fields.get(_plain(written))
            key = _plain(written) if field else written
            if key in values:
                raise ValueError(f"{key} is set twice")
            if field and get_origin(field.annotation) is Literal and isinstance(value, str):
                choices = {_plain(str(choice)): choice for choice in get_args(field.annotation)}
                value = choices.get(_plain(value), value)
            values[key] = value
        return values


class Section(Table):
    table: ClassVar[str]


class Top(Table):
    room: str = Field("", description='Where "the lights" means')
    plugins: dict[str, dict[str, Any]] = Field(
        {},
        description="A table for each plug-in, `[plugins.NAME]`, with the settings that it takes",
    )


Wanted = TypeVar("Wanted", bound=Section)


class Settings:
    def __init__(self, home: Home, text: str = "") -> None:
        self.home = home
        tables: dict[str, Any] = {
            section.table: (section, Field({}, validate_default=True)) for section in sections()
        }
        whole = model_of("Settings", __base__=Top, **tables)
        try:
            self._values = whole.model_validate(read_toml(home.settings, text), context=home)
        except ValidationError as error:
            faults = error.errors()[:MAX_FAULTS_SHOWN]
            explained = (_explain(home.settings, text, whole, fault) for fault in faults)
            raise BadInput("\n".join(explained)) from None
        self.room: str = self._values.room
        self.plugins: dict[str, dict[str, Any]] = self._values.plugins

    @classmethod
    def load(cls, home: Home) -> Self:
        return cls(home, optional_text(home.settings))

    def of(self, section: type[Wanted]) -> Wanted:
        found: Wanted = getattr(self._values, section.table)
        return found

    def file(self, chosen: Path | None, default_name: str) -> Path | None:
        """The file that a setting names, or else the home's file of the usual name, if any."""
        default = self.home.root / default_name
        return chosen or (default if default.exists() else None)


def sections() -> list[type[Section]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return [kind for kind in Section.__subclasses__() if kind.__module__.startswith(__name__)]


def _explain(path: Path, text: str, whole: type[BaseModel], fault: Any) -> str:
    # Pydantic also names the member of a union that it tried, which the file does not hold.
    keys = [key for key in fault["loc"] if isinstance(key, str) and "[" not in key]
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        cause = f"there is no such setting{_hint(whole, keys)}"
    elif fault["type"] in ("model_type", "dict_type"):
        cause = f"it must be a table: write [{'.'.join(keys)}] on a line of its own"
    return f"{path}, line {_line_of(text, keys)}: {'.'.join(keys) or 'at the top'}: {cause}"


def _hint(whole: type[BaseModel], keys: list[str]) -> str:
    wrong = _plain(keys[-1])[:100]
    tables = {name: _table_in(whole, name) for name in whole.model_fields}
    owners = [
        f"under [{n}]" for n, table in tables.items() if table and wrong in table.model_fields
    ]
    if wrong in tables:
        owners = ["at the top, above every [table]"]
    beside = whole
    for key in keys[:-1]:
        beside = _table_in(beside, key) or beside
    near = difflib.get_close_matches(wrong, beside.model_fields, 1, 0.8 if owners else 0.5)
    if _SECRET.search(wrong):
        return "; secrets go in the environment, not in this file"
    if near:
        return f"; did you mean {near[0]}?"
    return f" here; it belongs {' or '.join(owners)}" if owners else ""


def _table_in(model: type[BaseModel], key: str) -> type[BaseModel] | None:
    field = model.model_fields.get(key)
    return next(models_in(field.annotation), None) if field else None


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if hasattr(annotation, "model_fields") and get_origin(annotation) is None:
        yield annotation
    for inner in get_args(annotation):
        yield from models_in(inner)


def _line_of(text: str, keys: list[str]) -> int:
    """tomllib keeps no positions, so look for each key after the one before it."""
    lines, number = [_plain(line) for line in text.split("\n")], 0
    for key in keys:
        assigned = re.compile(rf"(?<![^\W_]){re.escape(_plain(key)[:100])}['\"]?_*[=.\]]")
        later = (
            n for n in range(number, len(lines)) if assigned.search(lines[n].partition("#")[0])
        )
        number = next(later, number)
    return number + 1
