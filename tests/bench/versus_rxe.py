# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Weft and Soft-RoCE side by side in one guest, under perftest."""

from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Iterator

from bench import Measure
from support import rxe
from support.fabric import Fabric, Plan
from support.perftest import perftest
from support.port import Port


@dataclass
class Contenders:
    fabric: Fabric
    roce: Port

    def perftest(self, column: str, program: str,
                 *arguments: object) -> tuple[Measure, Measure]:
        """The same run on Weft, through one switch, and on rxe."""
        a, b = self.fabric.hosts
        return (lambda: perftest(a, b, program, *arguments)[column],
                lambda: perftest(self.roce, self.roce, program, *arguments,
                                 "-x", rxe.GID_INDEX)[column])


@contextmanager
def contenders(*options: str) -> Iterator[Contenders]:
    """The options are for `weft up`."""
    with closing(Fabric(Plan(options=options))) as fabric:
        with rxe.soft_roce() as roce:
            yield Contenders(fabric, roce)
