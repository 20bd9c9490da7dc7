# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""IP over the fabric, between two ports of the one guest."""

from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator, Optional, Sequence

from support.port import DEVICES, Port
from support.process import attempt, run, wait_until

ADDRESSES = ("198.51.100.1", "198.51.100.2")
ADDRESSES6 = ("2001:db8::1", "2001:db8::2")
HAS_IPV6 = Path("/proc/sys/net/ipv6").exists()
NAMESPACES = ("host0", "host1")
MTU = {"datagram": 2044, "connected": 65520}


def ip(*lines: str, namespace: str = "") -> None:
    """Runs several ip commands at the cost of one."""
    run("ip", *(("-n", namespace) if namespace else ()), "-batch", "-",
        input="\n".join(lines))


def interface(port: Port) -> str:
    """The port's IPoIB interface, while it is in the first namespace."""
    folder = DEVICES / port.device / "device/net"
    return wait_until(lambda: next(
        (path.name for path in folder.glob("*") if
         int((path / "dev_port").read_text()) == port.number - 1 and
         not (path / "parent").exists()), None), f"IPoIB on {port}")


def wait_carrier(name: str, namespace: str = "") -> None:
    """IPoIB has a carrier once it has joined the broadcast group."""
    options = ("-n", namespace) if namespace else ()
    wait_until(lambda: "state UP" in run("ip", *options, "link", "show", name),
               f"a carrier on {name}")


@contextmanager
def loaded(*parameters: str) -> Iterator[None]:
    """Unloading afterwards keeps IPoIB's chatter out of other tests."""
    run("modprobe", "ib_ipoib", *parameters)
    try:
        yield
    finally:
        run("rmmod", "ib_ipoib")


@contextmanager
def namespaces() -> Iterator[None]:
    ip(*(f"netns add {name}" for name in NAMESPACES))
    try:
        yield
    finally:
        ip(*(f"netns delete {name}" for name in NAMESPACES))


def on(host: int, *command: object) -> tuple[object, ...]:
    """The command, to be run in the namespace of host 0 or 1."""
    return ("ip", "netns", "exec", NAMESPACES[host], *command)


def hand_over(name: str, host: int, mtu: int) -> None:
    """Moves an interface to a host's namespace, and gives it its addresses."""
    ip(f"link set {name} netns {NAMESPACES[host]}")
    lines = [f"link set {name} mtu {mtu}", f"link set {name} up",
             f"address add {ADDRESSES[host]}/24 dev {name}"]
    if HAS_IPV6:
        lines.append(f"address add {ADDRESSES6[host]}/64 dev {name} nodad")
    ip(*lines, namespace=NAMESPACES[host])


@contextmanager
def apart(ports: Sequence[Port], mode: str,
          pkey: Optional[int] = None) -> Iterator[None]:
    """
    Makes two hosts: a network namespace for each port's interface or, given a
    P_Key, for a child of that.
    """
    with namespaces(), loaded():
        for host, port in enumerate(ports):
            name = interface(port)
            if pkey:
                parent, name = name, f"ibchild{host}"
                ip(f"link set {parent} up",
                   f"link add {name} link {parent} type ipoib pkey {pkey:#x}")
            ip(f"link set {name} type ipoib mode {mode}")
            hand_over(name, host, MTU[mode])
            wait_carrier(name, NAMESPACES[host])
        yield


@contextmanager
def crossed(a: Port, b: Port) -> Iterator[tuple[str, str]]:
    """
    Gives each port an address in the first namespace, where the kernel's own
    RDMA consumers live. Rules ahead of the local table make each address
    remote, and reached from the other port, so that IP and the RDMA CM cross
    the fabric and do not loop back.
    """
    with ExitStack() as stack:
        stack.enter_context(loaded())
        names = interface(a), interface(b)
        ip("rule add priority 100 table local", "rule delete priority 0",
           "rule add priority 10 iif lo table 10")
        stack.callback(ip, "rule add priority 0 table local",
                       "rule delete priority 10", "rule delete priority 100")
        for name, own, other in zip(names, ADDRESSES, ADDRESSES[::-1]):
            settings = Path("/proc/sys/net/ipv4/conf", name)
            (settings / "accept_local").write_text("1")
            (settings / "arp_ignore").write_text("1")
            ip(f"address add {own}/24 dev {name}", f"link set {name} up",
               f"route add {other} dev {name} src {own} table 10")
        for name in names:
            wait_carrier(name)
        wait_until(lambda: not attempt("ping", "-nc1", "-W1",
                                       ADDRESSES[0]).returncode, "a ping")
        yield ADDRESSES
