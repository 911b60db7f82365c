"""`nora.toml`. Each module in this package declares one table, as a subclass of `Section`."""

import difflib
import importlib
import pkgutil
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo
from pydantic import create_model as model_of

from nora.errors import BadInput
from nora.files import read_text
from nora.home import Home


def _from_home(path: Path, info: ValidationInfo) -> Path:
    return info.context.root / path.expanduser() if info.context else path


HomePath = Annotated[Path, AfterValidator(_from_home)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Section(Table):
    table: ClassVar[str]


class _Top(Table):
    room: str = ""
    plugins: dict[str, dict[str, Any]] = {}


Wanted = TypeVar("Wanted", bound=Section)


class Settings:
    def __init__(self, home: Home, text: str = "") -> None:
        self.home = home
        tables: dict[str, Any] = {section.table: (section, section()) for section in sections()}
        whole = model_of("Settings", __base__=_Top, **tables)
        try:
            self._values = whole.model_validate(tomllib.loads(text), context=home)
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).partition(" (at ")
            line = re.search(r"line (\d+)", place)
            number = line[1] if line else len(text.splitlines())
            raise BadInput(f"{home.settings}, line {number}: {cause}") from None
        except ValidationError as error:
            faults = (_explain(home.settings, text, whole, fault) for fault in error.errors())
            raise BadInput("\n".join(faults)) from None
        self.room: str = self._values.room
        self.plugins: dict[str, dict[str, Any]] = self._values.plugins

    @classmethod
    def load(cls, home: Home) -> Self:
        present = home.settings.exists() or home.settings.is_symlink()
        return cls(home, read_text(home.settings) if present else "")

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
    return Section.__subclasses__()


def _explain(path: Path, text: str, whole: type[BaseModel], fault: Any) -> str:
    keys = [key for key in fault["loc"] if isinstance(key, str)]
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(keys[-1].lower(), _keys_beside(whole, keys), 1, 0.5)
        cause = "there is no such setting" + "".join(f"; did you mean {key}?" for key in nearest)
    return f"{path}, line {_line_of(text, keys)}: {'.'.join(keys)}: {cause}"


def _keys_beside(model: type[BaseModel], keys: list[str]) -> list[str]:
    for key in keys[:-1]:
        if field := model.model_fields.get(key):
            kinds: Any = (field.annotation, *get_args(field.annotation))
            model = next((k for k in kinds if k and hasattr(k, "model_fields")), model)
    return list(model.model_fields)


def _line_of(text: str, keys: list[str]) -> int:
    """tomllib keeps no positions, so look for each key after the one before it."""
    position = 0
    for key in keys:
        found = re.compile(rf"(?m)^[^#\n]*?\b({re.escape(key)})['\"]?\s*[=.\]]").search(
            text, text.rfind("\n", 0, position) + 1
        )
        position = found.start(1) if found else position
    return text.count("\n", 0, position) + 1
