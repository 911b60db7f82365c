"""`python confined.py UNIT_FILE… -- COMMAND` runs it under those units' system-call filters."""

import ctypes
import errno
import os
import re
import subprocess
import sys
from pathlib import Path

ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000


def calls_in(names):
    listed = subprocess.check_output(
        ["systemd-analyze", "syscall-filter"], text=True, stderr=subprocess.DEVNULL
    )
    blocks = (re.sub("#.*", "", block).split() for block in listed.split("\n\n"))
    groups = {words[0]: words[1:] for words in blocks if words}

    def expand(name):
        return {c for each in groups[name] for c in expand(each)} if name in groups else {name}

    return set().union(*map(expand, names))


def load(default, action, calls):
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(default))
    for call in calls:
        seccomp.seccomp_rule_add(
            rules, action, seccomp.seccomp_syscall_resolve_name(call.encode()), 0
        )
    assert seccomp.seccomp_load(rules) == 0  # This also sets no_new_privs.


if __name__ == "__main__":
    end = sys.argv.index("--")
    unit = "".join(Path(name).read_text() for name in sys.argv[1:end])
    if re.search("(?m)^RestrictSUIDSGID=yes", unit):  # It cannot see this call's mode, so bars it.
        load(ALLOW, FAIL_WITH | errno.ENOSYS, ["openat2"])
    allowed = " ".join(re.findall("(?m)^SystemCallFilter=([^~].*)", unit)).split()
    load(FAIL_WITH | errno.EPERM, ALLOW, calls_in(allowed))
    os.execv(sys.argv[end + 1], sys.argv[end + 1 :])
