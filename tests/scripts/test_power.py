# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Suspending and shutting down each end a guest, so they have their own."""

import re

import pytest

from support.paths import TOP
from support.process import attempt

PATIENCE = 1800  # the debug kernel may have to be built


@pytest.mark.timeout(PATIENCE)
def test_suspend_and_shutdown_need_no_firmware(tmp_path):
    attempt(TOP / "scripts/guest", "--kernel", "debug", "--out", tmp_path,
            "--timeout", 90, "--", TOP / "tests/scripts/power.sh",
            timeout=PATIENCE)

    console = (tmp_path / "console.log").read_text(errors="replace")
    assert re.findall(r"(?:card stopped|test|reboot): (.*\S)", console) == [
        "the host suspends", "the host suspends", "the program has survived",
        "the cards are back", "the host shuts down", "the host shuts down",
        "Power down"], console
    assert not re.search("BUG:|WARNING:|UBSAN:|DMA-API:", console), console
