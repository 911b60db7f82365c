"""Home Assistant's value templates. They come from strangers, so they cannot loop or grow.

Jinja's sandbox keeps a template from Python. What bounds its time and memory is here: a short
list of syntax, filters and methods, and a check on the size of everything that they make.
"""

import json
import math
import operator
import re
import time
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from surfaces.home.entity import MALFORMED, Message, NoValue, is_nothing, number

MAX_TEMPLATE_CHARACTERS, MAX_NODES = 4_000, 400
MAX_INPUT_BYTES, MAX_VALUE_CHARACTERS = 32_000, 8_000
MAX_SECONDS = 0.05
NONE = "None"  # What a template makes of a missing value.

_SYNTAX = frozenset(
    "Output TemplateData If Assign Name Const List Tuple Dict Pair Getattr Getitem Slice Filter"
    " Test Call Keyword CondExpr Compare Operand Concat And Or Not Neg Pos Add Sub Mul Div FloorDiv"
    " Mod Pow".split()
)
_JINJA_FILTERS = (
    "abs capitalize count d default first last length list lower max min string title trim upper"
)
_METHODS = frozenset(
    "get split rsplit lower upper title capitalize strip lstrip rstrip startswith endswith find"
    " index count isdigit replace".split()
)
_HOME_ASSISTANTS = frozenset({"entity_id", "name", "states"})
_TRUTHS = dict.fromkeys(("1", "true", "yes", "on", "enable"), True)
_TRUTHS |= dict.fromkeys(("0", "false", "no", "off", "disable"), False)
_NO_DEFAULT = object()
_ARITHMETIC = {"*": operator.mul, "**": lambda a, b: float(a) ** b, "%": operator.mod}

Template = Callable[..., str]


class TemplateFailed(ValueError):
    pass


def _bounded(value: Any) -> Any:
    if isinstance(value, str | list | tuple | dict) and len(str(value)) > MAX_VALUE_CHARACTERS:
        raise TemplateFailed("its template makes too much text")
    return value


def _grown(pieces: int, filler: Any) -> None:
    if pieces * len(str(filler)) > MAX_VALUE_CHARACTERS:
        raise TemplateFailed("its template makes too much text")


def _replace(text: Any, old: Any, new: Any) -> str:
    _grown(str(text).count(str(old)), new)
    return str(text).replace(str(old), str(new))


def _join(items: Any, separator: Any = "") -> str:
    _grown(len(items), separator)
    return str(separator).join(map(str, items))


def _format(pattern: str, *values: Any) -> str:
    if re.search(r"\d{3}|\*|%\(", pattern):
        raise TemplateFailed("its template makes too much text")
    return pattern % values


def _or_default(convert: Callable[..., Any]) -> Callable[..., Any]:
    """As in Home Assistant, a missing number is no reading unless a default is given."""

    def conversion(value: Any, default: Any = _NO_DEFAULT, *more: Any, **options: Any) -> Any:
        try:
            return convert(value, *more, **options)
        except Exception:
            if default is not _NO_DEFAULT:
                return default
            if is_nothing(value):
                raise NoValue from None
            raise

    return conversion


def _round(
    value: Any, precision: int = 0, method: str = "common", default: Any = _NO_DEFAULT
) -> Any:
    def rounded(value: Any) -> float:
        digits = min(max(int(precision), -9), 9)
        if method == "half":
            return round(number(value) * 2) / 2
        if towards := {"ceil": math.ceil, "floor": math.floor}.get(method):
            value = towards(number(value) * 10**digits) / 10**digits
        return round(number(value), digits or None)

    return _or_default(rounded)(value, default)


def _arithmetic(apply: Callable[[float, float], float]) -> Callable[..., Any]:
    convert = _or_default(lambda value, amount: apply(number(value), number(amount)))
    return lambda value, amount, default=_NO_DEFAULT: convert(value, default, amount)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "float": _or_default(float),
    "int": _or_default(lambda v, base=10: int(float(v)) if base == 10 else int(v[:20], base)),
    "bool": _or_default(lambda v: _TRUTHS[v.strip().lower()] if isinstance(v, str) else v + 0 != 0),
    "is_number": lambda value: _or_default(lambda v: math.isfinite(float(v)))(value, False),
    "now": lambda: time.time(),
    "as_timestamp": lambda at: (
        at if isinstance(at, float) else datetime.fromisoformat(at).timestamp()
    ),
    "timestamp_local": lambda at: f"{datetime.fromtimestamp(min(number(at), 1e10)):%Y-%m-%d %H:%M}",
    "iif": lambda test, if_true=True, if_false=False, if_none=_NO_DEFAULT: (
        if_none if test is None and if_none is not _NO_DEFAULT else if_true if test else if_false
    ),
}
_FILTERS: dict[str, Callable[..., Any]] = _FUNCTIONS | {
    "round": _round,
    "multiply": _arithmetic(operator.mul),
    "add": _arithmetic(operator.add),
    "bitwise_and": operator.and_,
    "replace": _replace,
    "join": _join,
    "format": _format,
    "tojson": lambda value: json.dumps(value),
    "to_json": lambda value: json.dumps(value),
    "from_json": lambda text: json.loads(text),
    "bounded": _bounded,
}


@cache
def _environment() -> Any:
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Bounded(ImmutableSandboxedEnvironment):
        intercepted_binops = frozenset(_ARITHMETIC)

        def call_binop(self, context: Any, sign: str, left: Any, right: Any) -> Any:
            if sign == "%" and isinstance(left, str):
                return _format(left, *(right if isinstance(right, tuple) else [right]))
            if not all(isinstance(n, int | float) and abs(n) < 1e30 for n in (left, right)):
                raise (NoValue if is_nothing(left) or is_nothing(right) else ValueError)()
            return _ARITHMETIC[sign](left, right)

        def getattr(self, owner: Any, name: str) -> Any:
            if isinstance(owner, dict) and name in owner:
                return owner[name]
            if isinstance(owner, str) and name == "replace":
                return lambda old, new: _replace(owner, old, new)
            known = isinstance(owner, str | dict | list) and name in _METHODS
            known |= isinstance(owner, self.undefined) and not name.startswith("_")  # It raises.
            return super().getattr(owner, name) if known else self.undefined(name=name)

        def getitem(self, owner: Any, key: Any) -> Any:
            return self.getattr(owner, key) if isinstance(key, str) else super().getitem(owner, key)

    environment = Bounded(optimized=False)
    kept = {name: environment.filters[name] for name in _JINJA_FILTERS.split()}
    environment.filters = kept | _FILTERS
    # Calling what is undefined raises.
    environment.filters["is_defined"] = lambda v: v() if isinstance(v, environment.undefined) else v
    environment.globals = _FUNCTIONS | {"max": max, "min": min, "pi": math.pi, "e": math.e}
    environment.tests["is_number"] = _FUNCTIONS["is_number"]
    del environment.tests["divisibleby"], environment.tests["odd"], environment.tests["even"]
    return environment


def _variables(tree: Any) -> set[str]:
    """Those that a template uses and does not set."""
    from jinja2 import nodes

    names = list(tree.find_all(nodes.Name))
    return {name.name for name in names} - {name.name for name in names if name.ctx == "store"}


def _checked(source: str) -> Any:
    from jinja2 import nodes, visitor

    environment = _environment()
    tree = environment.parse(source)
    parts = list(tree.find_all(nodes.Node))
    if len(parts) > MAX_NODES:
        raise ValueError("its template is too long")
    for part in parts:
        if (syntax := type(part).__name__) not in _SYNTAX:
            raise ValueError(f"its template uses {syntax.lower()}, which is not allowed")
        if isinstance(part, nodes.Filter) and part.name not in environment.filters:
            raise ValueError(f"its template uses the filter {part.name}, which Nora lacks")
        if isinstance(part, nodes.Getattr) and part.attr.startswith("__"):
            raise ValueError("its template reaches for Python's internals")
        called = part.node if isinstance(part, nodes.Call) else None
        if isinstance(called, nodes.Name) and called.name not in environment.globals:
            raise ValueError(f"its template calls {called.name}, which Nora lacks")
        if isinstance(called, nodes.Getattr) and called.attr not in _METHODS:
            raise ValueError(f"its template calls {called.attr}, which Nora lacks")
    if needed := _variables(tree) & _HOME_ASSISTANTS:
        raise ValueError(f"its template needs Home Assistant's {min(needed)}")

    class Bounding(visitor.NodeTransformer):
        def generic_visit(self, node: Any, *_: Any, **__: Any) -> Any:
            node = super().generic_visit(node)
            grows = (
                nodes.Filter,
                nodes.Call,
                nodes.Concat,
                nodes.Add,
                nodes.Mod,
                nodes.Dict,
                nodes.List,
            )
            if isinstance(node, grows) or (isinstance(node, nodes.Tuple) and node.ctx == "load"):
                return nodes.Filter(node, "bounded", [], [], None, None, lineno=node.lineno)
            return node

    return environment.from_string(Bounding().visit(tree).set_environment(environment))


@lru_cache(maxsize=4_000)
def template(source: str) -> Template:
    """Raises ValueError with the reason if the template cannot be used."""
    from jinja2 import TemplateError, UndefinedError

    if len(source) > MAX_TEMPLATE_CHARACTERS:
        raise ValueError("its template is too long")
    try:
        compiled, overruns = _checked(source), 0
    except (TemplateError, SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"its template is malformed: {error}") from None

    def render(**variables: Any) -> str:
        nonlocal overruns
        if overruns >= 3:
            raise TemplateFailed("its template takes too long")
        start = time.thread_time()
        try:
            return str(_bounded(compiled.render(variables))).strip()
        except TemplateFailed:
            raise
        except (UndefinedError, OSError, *MALFORMED) as error:
            # Devices share topics, so many messages lack what a template looks for. But a
            # value that is there, and null, is a report that there is none.
            null = isinstance(error, TypeError) and "NoneType" in str(error)
            return NONE if null or isinstance(error, NoValue) else ""
        except TemplateError as error:
            raise TemplateFailed(f"its template failed: {error}") from None
        finally:
            overruns = overruns + 1 if time.thread_time() - start > MAX_SECONDS else 0

    return render


def extractor(source: str | None, **variables: Any) -> Callable[[Message], str]:
    """The text that a value template makes of a message."""
    if not source:
        return lambda message: message.text
    render, wants_json = template(source), "value_json" in source
    wrapped = re.search(r"\bvalue_json\.value\b", source)

    def extract(message: Message) -> str:
        if len(message.payload) > MAX_INPUT_BYTES:
            raise TemplateFailed(f"a report for its template was over {MAX_INPUT_BYTES:,} bytes")
        if wants_json and message.json is None:
            return NONE if is_nothing(message.text) else render(value=message.text, **variables)
        report = message.json if wrapped and isinstance(message.json, dict) else {}
        if report.get("value", "") is None or report.keys() == {"time"}:
            return NONE  # Z-Wave JS UI's templates would take its lack of a value for "on".
        return render(value=message.text, value_json=message.json, **variables)

    return extract


@lru_cache(maxsize=4_000)
def command_template(source: str) -> Template:
    """One that makes nothing has failed: an empty command could mean anything to a device."""
    render = template(source)
    # A value template reads `this` to keep the old state, as making nothing does here.
    if "this" in _variables(_environment().parse(source)):
        raise ValueError("its template needs Home Assistant's this")
    if re.search(r"""(^|%})\s*b["']""", source):  # Home Assistant reads that as Python does.
        raise ValueError("its command template makes raw bytes")

    def command(**variables: Any) -> str:
        if (payload := render(**variables)) in ("", NONE):
            raise TemplateFailed("its command template made nothing")
        return payload

    return command
