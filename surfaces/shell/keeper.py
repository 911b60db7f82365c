"""The parent of every command. It is run as a script, and so imports nothing of Nora's.

Linux hands it each process below it that loses its parent, so neither setsid nor a double fork
leaves its tree. Once it has been told to stop, it exits only when that tree is empty. Being a
process of its own, it also clears up after a Nora that was killed.
"""

import ctypes
import os
import signal
import sys
from collections.abc import Container, Iterable, Iterator, Sequence

# Its orders. It has no child until it has blocked them, so one that comes sooner may just kill it.
INTERRUPT, END = signal.SIGUSR1, signal.SIGTERM
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_LISTS_CHILDREN = os.access("/proc/thread-self/children", os.R_OK)


def command(program: Sequence[str], leave_servers: bool = False) -> list[str]:
    """With `leave_servers`, what `program` has started outlives it, if it ends by itself."""
    mode = "leave" if leave_servers else "end"
    return [sys.executable, "-I", "-S", __file__, str(os.getpid()), mode, *program]


def descendants(pid: int, spared: Container[int] = ()) -> Iterator[int]:
    """Each process before its children, which are looked for only after it has been yielded."""
    parents = [pid]
    while parents:
        for child in _children(parents.pop()):
            if child not in spared:
                yield child
                parents.append(child)


def signal_each(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except (ProcessLookupError, PermissionError):
            continue


def status_of(pid: int | str) -> list[bytes]:
    """The fields of /proc/PID/stat that follow the name: its state, its parent, and so on."""
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _children(pid: int) -> list[int]:
    if not _LISTS_CHILDREN:
        everyone = filter(str.isdigit, _names("/proc"))
        return [int(other) for other in everyone if status_of(other)[1:2] == [b"%d" % pid]]
    lists = (_read(f"/proc/{pid}/task/{task}/children") for task in _names(f"/proc/{pid}/task"))
    return [int(child) for listed in lists for child in listed.split()]


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (pathlib is slow to import)
    except OSError:
        return []


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read()
    except OSError:
        return b""


def _take_terminal() -> None:
    if os.isatty(0):
        os.tcsetpgrp(0, os.getpid())


def _become(program: list[str]) -> None:
    try:
        os.setpgid(0, 0)
        _take_terminal()
        # Nora or Python ignores these, and a program would inherit that.
        for name in ("SIGINT", "SIGQUIT", "SIGHUP", "SIGPIPE", "SIGXFSZ"):
            signal.signal(signal.Signals[name], signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        os.execvp(program[0], program)
    except OSError as error:
        print(f"{program[0]}: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def _keep(nora: int, leave_servers: bool, program: list[str]) -> int:
    """Returns the program's exit status, as a shell would give it."""
    awaited = {signal.SIGCHLD, signal.SIGHUP, INTERRUPT, END}
    signal.pthread_sigmask(signal.SIG_BLOCK, {*awaited, signal.SIGTTOU})
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    prctl(_PR_SET_PDEATHSIG, END)
    if os.getppid() != nora:
        return 1
    if (first := os.fork()) == 0:
        _become(program)
    me, status, ending = os.getpid(), 1, False
    while True:
        # While ending, it looks again soon, since a process may have forked as it was killed.
        order = signal.sigtimedwait(awaited, 0.1) if ending else signal.sigwaitinfo(awaited)
        if order and order.si_signo != signal.SIGCHLD:
            leave_servers, ending = False, ending or order.si_signo != INTERRUPT
            if not ending:
                signal_each(tree := list(descendants(me)), signal.SIGINT)
                signal_each(tree, signal.SIGCONT)
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == first:
                    code = os.waitstatus_to_exitcode(ended[1])
                    status, ending = code if code >= 0 else 128 - code, True
        except ChildProcessError:
            return status
        if ending and leave_servers:
            _take_terminal()  # Its closing hangs up on whoever has it.
            return status
        if ending:
            signal_each(list(descendants(me)), signal.SIGKILL)


if __name__ == "__main__":
    os._exit(_keep(int(sys.argv[1]), sys.argv[2] == "leave", sys.argv[3:]))
