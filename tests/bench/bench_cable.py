# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""RDMA writes between two processes, over a TCP cable on loopback."""

import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Iterator

from bench import Peer, Work
from support.network import free_ports, make_key
from support.paths import BUILD
from support.process import Process, run

IN_GUEST = False
MIB = 1 << 20
SECONDS = 2


def cable(count: int, *key: Path) -> float:
    output = run(f"{BUILD}/tests/bench/cable", count, *free_ports(2), *key)
    return count * MIB / float(output.split()[0]) / 1e6


def iperf() -> float:
    port, = free_ports(1)
    with Process("iperf3", "-s1", "-B", "127.0.0.1", "-p", port) as server:
        server.wait_listening(port)
        report = run("iperf3", "-Jc", "127.0.0.1", "-p", port, "-t", SECONDS)
    bits: float = json.loads(report)["end"]["sum_received"]["bits_per_second"]
    return bits / 8 / 1e6


def works() -> Iterator[Work]:
    yield Work("1 MiB writes over a TCP cable", "MB/s", partial(cable, 6000),
               [Peer("iperf3", iperf, at_least=0.5)])
    with tempfile.TemporaryDirectory() as folder:
        yield Work("1 MiB writes over a TCP cable, with TLS", "MB/s",
                   partial(cable, 3000, make_key(Path(folder, "key"))))
