# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
The benchmarks. Each module bench_NAME.py is one, and has:

    a docstring   whose first line says what it measures
    IN_GUEST      whether it runs in a guest (modules loaded, no fabric)
    works()       a generator of Work; each is measured while it is suspended

Each NAME.c here becomes the program build/tests/bench/NAME.
"""

from dataclasses import dataclass
from typing import Callable, Optional, Sequence

# Does the work once, and returns the figure.
Measure = Callable[[], float]


@dataclass
class Peer:
    """What Weft stands beside. The targets are for Weft's figure over its."""

    name: str
    measure: Measure
    at_least: Optional[float] = None
    at_most: Optional[float] = None


@dataclass
class Work:
    title: str
    unit: str
    weft: Measure
    peers: Sequence[Peer] = ()
    rounds: Optional[int] = None  # for figures that do not vary, or cost a lot
