# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Soft-RoCE in the guest, as the device to compare with."""

from contextlib import contextmanager
from typing import Iterator

from support.port import Port
from support.process import run

ADDRESS = "192.0.2.1"
GID_INDEX = 1  # that of the IPv4 address


@contextmanager
def soft_roce() -> Iterator[Port]:
    """An rxe port of MTU 4096, on a network device that leads nowhere."""
    run("modprobe", "-a", "dummy", "rdma_rxe")
    run("ip", "link", "add", "roce", "mtu", 9000, "up", "type", "dummy")
    try:
        run("ip", "address", "add", f"{ADDRESS}/24", "dev", "roce")
        run("rdma", "link", "add", "rxe0", "type", "rxe", "netdev", "roce")
        port = Port("rxe0")
        port.wait_state("ACTIVE")
        yield port
        run("rdma", "link", "delete", "rxe0")
    finally:
        run("ip", "link", "delete", "roce")
