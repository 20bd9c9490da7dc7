# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Writes, reads and sends of 64 KiB, beside rxe and memcpy."""

from functools import partial
from typing import Iterator

from bench import Peer, Work
from bench.versus_rxe import contenders
from support.paths import BUILD
from support.process import run

IN_GUEST = True
PROGRAMS = ("ib_write_bw", "ib_read_bw", "ib_send_bw")
SIZE = 65536
ARGUMENTS = ("-s", SIZE, "-m", 4096, "--noPeak")
# So that each side runs for a second or two, and its start counts for little
MESSAGES = {"rxe": 2000, "weft": 30000}


def memcpy() -> float:
    return float(run(BUILD / "tests/bench/memcpy_rate", SIZE))


def works() -> Iterator[Work]:
    with contenders() as both:
        for program in PROGRAMS:
            run_of = partial(both.perftest, "bandwidth", program, *ARGUMENTS)
            weft, _ = run_of("-n", MESSAGES["weft"])
            _, rxe = run_of("-n", MESSAGES["rxe"])
            yield Work(f"{program}, 64 KiB", "MiB/s", weft,
                       [Peer("rxe", rxe, at_least=20),
                        Peer("memcpy", memcpy, at_least=0.6)])
