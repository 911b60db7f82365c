"""One version of a made effector."""

import re
import unicodedata
from typing import Any, Literal

from pydantic import BaseModel

from nora.errors import CallFailed


class Made(BaseModel):
    """Either a model's `code`, or a check: the one effector in `uses`, called with `args`."""

    title: str  # As it is spoken.
    description: str
    uses: list[str]
    code: str = ""
    args: dict[str, Any] = {}
    wording: dict[str, Any] = {}  # The goal that a check was made from, which words its result.
    kind: Literal["reads", "changes"] = "reads"
    hosts: list[str] | None = None  # Those that the model's goal could reach; None if a person's.
    version: int = 1
    made_at: float = 0

    @property
    def name(self) -> str:
        return name_of(self.title)


def name_of(title: str) -> str:
    """ "Dashboard check" is the effector `workshop.dashboard_check`."""
    plain = unicodedata.normalize("NFKD", title.removeprefix("workshop.").casefold())
    name = "_".join(re.findall(r"[a-z0-9]+", re.sub(r"['’\u0300-\u036f]", "", plain)))
    if not name:
        raise CallFailed("A name needs a letter from a to z, or a digit", "invalid")
    return name
