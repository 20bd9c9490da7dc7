# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Large fabrics under opensm and ibnetdiscover, beside ibsim (5 minutes)."""

import os
import re
import tempfile
import time
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

from bench import Peer, Work
from support.discovery import Subnet
from support.process import run
from support.sim import Sim

IN_GUEST = False

LARGE = "fat-tree:36,3"  # 11,664 hosts and 1,620 switches
LARGEST = "fat-tree:56,3"  # 43,904 and 3,920: nearly all the LIDs there are
IBSIM_LIMITS = ("-N", 14000, "-S", 1700, "-P", 72000)
PATIENCE = 900


class Cost(NamedTuple):
    """Of the simulator's process."""
    load: float  # seconds from its start to its prompt
    cpu: float  # seconds, from then on
    kernel: float  # the part of that in system calls and scheduling
    memory: float  # its peak, in MiB
    ports: int


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def kernel_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[12]) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def measure(path: Path, *options: object, ibsim: bool = False,
            manage: bool = True) -> Cost:
    start = time.monotonic()
    with Sim(path, *options, ibsim=ibsim) as sim:
        load, loaded = time.monotonic() - start, cpu_seconds(sim.pid)
        in_kernel = kernel_seconds(sim.pid)
        seat = sim.at("host0")
        if manage:
            seat.start_sm("-R", "ftree", wait=False).wait_log(
                "SUBNET UP", timeout=PATIENCE)
        found = Subnet(seat.run("ibnetdiscover", timeout=PATIENCE))
        assert found.rates == Subnet(path.read_text()).rates
        return Cost(load, cpu_seconds(sim.pid) - loaded,
                    kernel_seconds(sim.pid) - in_kernel, peak_mib(sim.pid),
                    len(found.peer))


def write_shape(shape: str, directory: str) -> Path:
    path = Path(directory, shape)
    path.write_text(run("weft", "check", "--print", shape))
    return path


def work(title: str, unit: str, ours: float, peer: str, theirs: float,
         at_most: Optional[float] = None) -> Work:
    """One run gives several figures, so they are measured beforehand."""
    return Work(title, unit, lambda: ours,
                [Peer(peer, lambda: theirs, at_most=at_most)], rounds=1)


def beside_ibsim(path: Path) -> Iterator[Work]:
    ours, theirs = measure(path), measure(path, *IBSIM_LIMITS, ibsim=True)
    yield work(f"{LARGE}: loading its file", "s", ours.load, "ibsim",
               theirs.load, 0.1)
    yield work(f"{LARGE}: CPU to serve opensm and ibnetdiscover", "s",
               ours.cpu, "ibsim", theirs.cpu, 0.5)
    yield work(f"{LARGE}: of that, in the kernel", "s", ours.kernel, "ibsim",
               theirs.kernel)
    yield work(f"{LARGE}: of that, in the simulator", "s",
               ours.cpu - ours.kernel, "ibsim", theirs.cpu - theirs.kernel)
    yield work(f"{LARGE}: peak memory", "MiB", ours.memory, "ibsim",
               theirs.memory, 1)


def in_proportion(large: Path, largest: Path) -> Iterator[Work]:
    small, big = measure(large, manage=False), measure(largest, manage=False)
    for title, unit, scale, field in (
            ("loading", "us", 1e6, "load"),
            ("CPU to be discovered", "us", 1e6, "cpu"),
            ("peak memory", "KiB", 1024, "memory")):
        ours, theirs = (scale * getattr(cost, field) / cost.ports
                        for cost in (big, small))
        yield work(f"{LARGEST}, for each port: {title}", unit, ours,
                   "quarter size", theirs, 1.5)


def works() -> Iterator[Work]:
    with tempfile.TemporaryDirectory() as directory:
        large = write_shape(LARGE, directory)
        yield from beside_ibsim(large)
        yield from in_proportion(large, write_shape(LARGEST, directory))
