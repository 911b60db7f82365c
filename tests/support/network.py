"""A small network of namespaces, with no way out. It needs root, iproute2 and nftables.

with Lan() as lan:
    nas = lan.add("nas")                    # 10.77.0.x; `lan.unused` never answers
    Appliance(home, files=..., prefix=lan.prefix).start()
    nas.unplug()
"""

import ctypes
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dns.message
import dns.rcode
import dns.rdatatype
import dns.reversename
import dns.rrset
import pytest

_libc = ctypes.CDLL(None, use_errno=True)


class Machine:
    def __init__(self, namespace, address):
        self.namespace, self.address = namespace, address
        self.prefix = ["ip", "netns", "exec", namespace]

    def run(self, *command, **options):
        subprocess.run([*self.prefix, *command], check=True, text=True, **options)

    def ip(self, *commands):
        script = "\n".join(commands)
        subprocess.run(["ip", "-n", self.namespace, "-b", "-"], input=script, text=True, check=True)

    def unplug(self):
        self.ip("link set eth0 down")

    def plug_in(self):
        self.ip("link set eth0 up")

    def drop(self, *matches):
        """Drop what arrives and fits an nftables match, such as `tcp dport 554`. None clears."""
        rules = "".join(f"{match} drop\n" for match in matches)
        table = f"table inet t {{\nchain c {{\ntype filter hook input priority 0;\n{rules}}}\n}}"
        self.run("nft", "-f", "-", input=f"flush ruleset\n{table}\n")

    def allow_ping(self, allowed=True):
        with self.inside():
            Path("/proc/sys/net/ipv4/ping_group_range").write_text("0 65535" if allowed else "1 0")

    @contextmanager
    def inside(self):
        """Sockets, threads and processes that are made in here belong to this machine."""
        with (
            Path("/proc/thread-self/ns/net").open() as outer,
            Path("/run/netns", self.namespace).open() as inner,
        ):
            assert _libc.setns(inner.fileno(), 0) == 0
            try:
                yield
            finally:
                _libc.setns(outer.fileno(), 0)


class Lan(ExitStack):
    """`router` is the switch, the gateway and the DNS server, which answers from `names`."""

    unused = "10.77.0.250"

    def __enter__(self):
        super().__enter__()
        if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
            pytest.skip("network namespaces need root, iproute2 and nftables")
        self._id, self._machines, self.names = f"nora-{os.urandom(4).hex()}", 1, {}
        self.router = self._machine("router", "10.77.0.1")
        self.router.ip(
            "link add eth0 address 02:00:00:00:00:01 type bridge",
            "addr add 10.77.0.1/24 dev eth0",
            "link set eth0 up",
        )
        self.nora = self.add("nora")
        self.nora.ip("route add default via 10.77.0.1")
        self.nora.allow_ping()
        resolver = Path(self.enter_context(tempfile.TemporaryDirectory()), "resolv.conf")
        resolver.write_text("nameserver 10.77.0.1\noptions timeout:1 attempts:1\n")
        # `ip netns exec` has made the mounts private.
        bind = 'mount --bind "$0" /etc/resolv.conf && exec "$@"'
        self.prefix = [*self.nora.prefix, "sh", "-c", bind, str(resolver)]
        self.serve_datagrams(self.router, 53, self._answer_dns)
        return self

    def add(self, name, mac=None):
        self._machines += 1
        machine = self._machine(name, f"10.77.0.{self._machines}")
        self.router.ip(
            f"link add {name} type veth peer name eth0 netns {machine.namespace}",
            f"link set {name} master eth0 up",
        )
        machine.ip(
            *[f"link set eth0 address {mac}"] * bool(mac),
            f"addr add {machine.address}/24 dev eth0",
            "link set eth0 up",
        )
        return machine

    @contextmanager
    def cable_pulled(self):
        """Nora keeps her address and routes, and loses her carrier."""
        self.router.ip("link set nora down")
        try:
            yield
        finally:
            self.router.ip("link set nora up")

    def listen(self, machine, port):
        with machine.inside():
            return self.enter_context(socket.create_server(("", port), backlog=512))

    def serve_datagrams(self, machine, port, answer):
        with machine.inside():
            server = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        server.bind(("", port))

        def serve():
            with suppress(OSError):
                while True:
                    question, sender = server.recvfrom(65536)
                    server.sendto(answer(question), sender)

        threading.Thread(target=serve, daemon=True).start()
        return server

    def _machine(self, name, address):
        machine = Machine(f"{self._id}-{name}", address)
        if subprocess.run(["ip", "netns", "add", machine.namespace]).returncode:
            pytest.skip("this machine does not allow network namespaces")
        self.callback(subprocess.run, ["ip", "netns", "delete", machine.namespace])
        machine.ip("link set lo up")
        return machine

    def _answer_dns(self, wire):
        query = dns.message.from_wire(wire)
        asked, response = query.question[0], dns.message.make_response(query)
        records = {f"{name}.": ("A", ip) for name, ip in self.names.items()} | {
            str(dns.reversename.from_address(ip)): ("PTR", f"{name}.")
            for name, ip in self.names.items()
        }
        kind, value = records.get(str(asked.name), (None, None))
        if kind is None:
            response.set_rcode(dns.rcode.NXDOMAIN)
        elif kind == dns.rdatatype.to_text(asked.rdtype):
            response.answer.append(dns.rrset.from_text(asked.name, 0, "IN", kind, value))
        return response.to_wire()
