# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Registering memory and connecting a QP, beside rxe."""

from functools import partial
from typing import Iterator

from bench import Peer, Work
from bench.versus_rxe import contenders
from support import rxe
from support.port import Port
from support.process import run

IN_GUEST = True
COSTS = (("registration", "Registering 1 GiB"),
         ("connection", "Creating and connecting a QP"))


def milliseconds(scenario: str, a: Port, b: Port, gid_index: int = 0) -> float:
    return int(run("costs", "-s", scenario, "-g", gid_index, a.device,
                   b.device).split()[-1]) / 1e6


def works() -> Iterator[Work]:
    with contenders() as both:
        for scenario, title in COSTS:
            measure = partial(milliseconds, scenario)
            theirs = partial(measure, both.roce, both.roce, rxe.GID_INDEX)
            yield Work(title, "ms", partial(measure, *both.fabric.hosts),
                       [Peer("rxe", theirs, at_most=2)])
