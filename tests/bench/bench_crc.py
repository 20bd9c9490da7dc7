# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The same as bandwidth with --always-crc, beside rxe."""

from typing import Iterator

from bench import Peer, Work
from bench.bench_bandwidth import ARGUMENTS, MESSAGES, PROGRAMS
from bench.versus_rxe import contenders

IN_GUEST = True


def works() -> Iterator[Work]:
    with contenders("--always-crc") as both:
        for program in PROGRAMS:
            weft, rxe = both.perftest("bandwidth", program, *ARGUMENTS,
                                      "-n", MESSAGES["rxe"])
            yield Work(f"{program}, 64 KiB, --always-crc", "MiB/s", weft,
                       [Peer("rxe", rxe, at_least=1)])
