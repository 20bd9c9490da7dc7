# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Loading, starting, stopping and unloading leave nothing behind."""

from contextlib import closing
from pathlib import Path

import pytest

from support import kernel
from support.fabric import Fabric, Plan

pytestmark = pytest.mark.debug
ROUNDS = 2


def pci_state():
    return [sorted(Path("/sys", folder).iterdir())
            for folder in ("bus/pci/devices", "class/pci_bus")]


def test_modules_and_fabric_come_and_go(no_fabric):
    kernel.unload_modules()
    pristine = pci_state()

    for number in range(1, ROUNDS + 1):
        with_traffic = number == ROUNDS
        # `weft up` loads the modules.
        with closing(Fabric(Plan(sm=with_traffic))) as fabric:
            assert [str(port) for port in fabric.ports] == ["weft_0:1",
                                                            "weft_1:1"]
            if with_traffic:
                fabric.pair("ibv_rc_pingpong", "-c", "-n", 5)
        kernel.unload_modules()
        assert pci_state() == pristine

    kernel.load_modules()


@pytest.mark.last
@pytest.mark.timeout(300)
def test_no_test_has_leaked(no_fabric):
    kernel.load_modules()
    kernel.unload_modules()

    leaks = kernel.leaks()
    assert not leaks, leaks
    assert Path("/sys/kernel/debug/dma-api/error_count").read_text() == "0\n"
    mapped = Path("/sys/kernel/debug/dma-api/dump").read_text()
    assert "weft" not in mapped
