"""Faults that are shown to a person as one line, with no traceback."""


class NoraError(Exception):
    """The message names the cause and, where there is one, the cure."""


class BadInput(NoraError):
    """A file, setting or argument that Nora cannot use."""


class Forbidden(NoraError):
    """The policy does not allow it."""


class CallFailed(NoraError):
    """An effector call ended without a result. `code` is one of `nora.bus.wire.Fault`."""

    def __init__(self, message: str, code: str = "failed") -> None:
        super().__init__(message)
        self.code = code


class DiskFull(NoraError):
    """A write to the cell found no room, and was undone. The message is fit to be spoken."""

    def __init__(self) -> None:
        super().__init__("My disk is full, so I couldn't save that.")


class CellGone(NoraError):
    """The cell's file was found damaged, or was replaced. Running processes start again."""


def missing_package(error: ModuleNotFoundError) -> str:
    return (
        f"The Python package {error.name} is not installed. This needs the whole of Nora:"
        " run scripts/setup, or `pip install .`, in its folder"
    )
