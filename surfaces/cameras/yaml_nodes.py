"""A YAML file, read as nodes rather than values: they know their lines, and `007` stays text."""

from pathlib import Path
from typing import TypeVar

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from nora.errors import BadInput
from nora.files import read_text, slip_in
from nora.tables import Remark, Remarks

MAX_DEPTH, MAX_ALIASES, MAX_VISITS = 40, 10_000, 2_000_000

T = TypeVar("T")


def text_of(node: Node | None) -> str:
    return node.value.strip() if isinstance(node, ScalarNode) else ""


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


class Document:
    def __init__(self, path: Path) -> None:
        self._path, self._visits = path, 0
        self.remarks, self.root = Remarks(path), _compose(path)

    def remark_on(self, node: Node) -> Remark:
        return self.remarks.on(line_of(node))

    def at(self, node: Node | None, *keys: str) -> Node | None:
        for key in keys:
            node = self.fields(node).get(key)
        return node

    def fields(self, node: Node | None) -> dict[str, Node]:
        """A mapping's entries, with those that it merges in by `<<`."""
        found: dict[str, Node] = {}
        queue, seen = [node], set()
        for mapping in queue:
            if isinstance(mapping, MappingNode) and id(mapping) not in seen:
                seen.add(id(mapping))
                own: dict[str, Node] = {}
                for key, value in self._visit(mapping.value):
                    if (name := text_of(key)) == "<<":
                        queue += self.items(value)
                        continue
                    if name in own:
                        self.remark_on(own[name])(f"{name[:60]} comes again below, which is used")
                    own[name] = value
                found = own | found
        return found

    def items(self, node: Node | None) -> list[Node]:
        alone = [node] if node else []
        return self._visit(node.value if isinstance(node, SequenceNode) else alone)

    def _visit(self, entries: list[T]) -> list[T]:
        """Aliases let a small file be walked without end."""
        self._visits += len(entries) + 1
        if self._visits > MAX_VISITS:
            raise BadInput(f"{self._path}: its aliases or streams refer to each other too often")
        return entries


def _compose(path: Path) -> Node | None:
    text, depth, aliases = read_text(path), 0, 0
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_DEPTH or aliases > MAX_ALIASES:
                raise BadInput(f"{path}: it nests over {MAX_DEPTH} deep, or has too many aliases")
        root: Node | None = yaml.compose(text, yaml.CBaseLoader)
        return root
    except yaml.MarkedYAMLError as error:  # Its own message would quote the line.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        # A key with no proper ": " is noticed only on the line below it.
        near = text.split("\n")[max(line - 2, 0) : line]
        slip = max(slip_in(s) or "; indent with spaces" * s.startswith("\t") for s in ["", *near])
        raise BadInput(f"{path}, line {line}: {error.problem}{slip}") from None
    except yaml.YAMLError:
        raise BadInput(f"{path}: it holds characters that YAML does not allow") from None
