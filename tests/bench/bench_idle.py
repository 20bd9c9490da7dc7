# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The CPU that a large fabric takes while nothing happens (2 minutes)."""

import time
from typing import Iterator

from bench import Peer, Work
from bench.bench_scale import LARGE, PATIENCE, cpu_seconds
from support.sim import Sim

IN_GUEST = False
SECONDS = 10  # the time between two of opensm's sweeps


def percent_of_a_core(pid: int) -> float:
    before = cpu_seconds(pid)
    time.sleep(SECONDS)
    return 100 * (cpu_seconds(pid) - before) / SECONDS


def works() -> Iterator[Work]:
    with Sim(LARGE) as sim:
        sim.at("host0").start_sm(
            "-R", "ftree", "-s", SECONDS, wait=False).wait_log(
            "SUBNET UP", timeout=PATIENCE)
        yield Work(f"{LARGE}, Active and idle under opensm", "% core",
                   lambda: percent_of_a_core(sim.pid),
                   [Peer("budget", lambda: 1, at_most=1)])
