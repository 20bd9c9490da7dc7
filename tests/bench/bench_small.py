# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Message rate and latency at 8 bytes, beside rxe."""

from typing import Iterator

from bench import Peer, Work
from bench.versus_rxe import contenders

IN_GUEST = True
LATENCIES = (
    ("ib_read_lat", "median", 0.25),
    ("ib_send_lat", "median", 1),
    ("ib_send_lat", "p99", 1),
    ("ib_write_lat", "median", 1),
    ("ib_write_lat", "p99", 1),
)


def works() -> Iterator[Work]:
    with contenders() as both:
        weft, rxe = both.perftest("rate", "ib_write_bw", "-s", 8,
                                  "-n", 100_000, "--noPeak")
        yield Work("ib_write_bw, 8 bytes", "M/s", weft,
                   [Peer("rxe", rxe, at_least=10)])
        for program, column, target in LATENCIES:
            weft, rxe = both.perftest(column, program, "-s", 8, "-n", 1000)
            yield Work(f"{program}, 8 bytes, {column}", "us", weft,
                       [Peer("rxe", rxe, at_most=target)])
