"""What a model's code declares: its parameters and the effectors that it uses. None of it runs."""

import ast
import warnings
from typing import Any

from pydantic import BaseModel, create_model

from nora.errors import CallFailed
from nora.surface import ARGUMENTS, HostName

MOST_PARAMETERS = 12
_SCALARS: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": bool, "Host": HostName}
TYPES = _SCALARS | {
    "list[str]": list[str],
    "list[int]": list[int],
    "list[float]": list[float],
    "list[Host]": list[HostName],
}


def parameters(code: str) -> type[BaseModel]:
    """From the signature of its `run`."""
    runs = [n for n in _parse(code).body if isinstance(n, ast.FunctionDef) and n.name == "run"]
    if len(runs) != 1:
        raise _invalid("The code needs exactly one `def run(...)`")
    signature = runs[0].args
    if signature.vararg or signature.kwarg or signature.posonlyargs or signature.kwonlyargs:
        raise _invalid("`run` takes plain named parameters, with no * or /")
    if len(signature.args) > MOST_PARAMETERS:
        raise _invalid(f"`run` may have {MOST_PARAMETERS} parameters at most")
    defaults = [None] * (len(signature.args) - len(signature.defaults)) + signature.defaults
    fields = {arg.arg: _field(arg, d) for arg, d in zip(signature.args, defaults, strict=True)}
    model: type[BaseModel] = create_model("run", __config__=ARGUMENTS, **fields)
    return model


def effectors_used(code: str) -> list[str]:
    used = set()
    for node in ast.walk(_parse(code)):
        match node:
            case ast.Call(ast.Name("call" | "call_each"), [ast.Constant(str(name)), *_]):
                used.add(name)
            case ast.Call(ast.Name("call" | "call_each")):
                raise _invalid(f"Line {node.lineno}: write the effector's name out, in quotes")
    return sorted(used)


def _parse(code: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        raise _invalid(f"Line {error.lineno or 1} of the code: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise _invalid("The code is nested too deeply, or is not text") from None


def _field(arg: ast.arg, default: ast.expr | None) -> Any:
    if arg.arg.startswith(("_", "model_")) or hasattr(BaseModel, arg.arg):
        raise _invalid(f"A parameter cannot be called {arg.arg}")
    try:
        kind = TYPES[ast.unparse(arg.annotation) if arg.annotation else ""]
    except (KeyError, RecursionError):
        raise _invalid(f"Give {arg.arg} one of these types: {', '.join(TYPES)}") from None
    if default is None:
        return kind, ...
    try:
        value = ast.literal_eval(default)
        optional: Any = kind | None
        trial = create_model("default", __config__=ARGUMENTS, value=(optional, ...))
        return kind, dict(trial(value=value))["value"]
    except (ValueError, TypeError, RecursionError):
        raise _invalid(f"The default of {arg.arg} must be a plain value of its type") from None


def _invalid(cause: str) -> CallFailed:
    return CallFailed(cause, "invalid")
