# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Cards go away under load, in every way there is. WEFT_ROUNDS sets how often the
firmware is struck at a random moment, and WEFT_SEED picks the moments.
"""

import os
import random
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import ipoib, kernel
from support.fabric import STOPS_THE_FIRMWARE
from support.port import DEVICES, EXCHANGE_PORT, Traffic, weft_ports
from support.process import Process, attempt, run, wait_until
from support.storage import Setup, log_in_srp

# What the kernel's consumers say when their card goes
COMPLAINTS = ("ib_srp", "I/O error", r"(?i:ext\d)", r"^sd \d", "^scsi ",
              r"^ib\w+: ", "^infiniband ", "^device offline")
pytestmark = pytest.mark.kernel_log(*COMPLAINTS)

ROUNDS = int(os.environ.get("WEFT_ROUNDS", 2))
SEED = int(os.environ.get("WEFT_SEED", 0))
TIMEOUT = Path("/sys/module/ib_weft/parameters/cmd_timeout_ms")
DRIVER = Path("/sys/bus/pci/drivers/ib_weft")
TOPOLOGY = """#weft: version=1
Switch 3 "switch"
[1] "a"[1] # 4xEDR
[2] "b"[1] # 4xEDR
[3] "disk"[1] # 4xEDR

Ca 1 "a"
[1] "switch"[1]

Ca 1 "b"
[1] "switch"[2]

#weft: disk="{}"
Ca 1 "disk"
[1] "switch"[3]
"""


@contextmanager
def busy(scenario):
    with Process("survivor", "-s", scenario, "weft_0", "weft_1") as program:
        program.wait_for("busy")
        yield program


@contextmanager
def survivor():
    """A program that must see weft_1 die, and its requests flushed."""
    with busy("outlive_the_card") as program:
        yield
        program.finish()


@contextmanager
def full_load(fabric):
    """perftest, IPoIB and a mounted SRP disk, all on the move."""
    a, b = fabric.hosts
    with Setup() as setup:
        disk = log_in_srp(setup, b)
        mount = setup.folder(Path("/run/resilience"))
        setup.mount("-t", "ext2", "-o", "noatime", disk, mount)
        address = setup.enter_context(ipoib.crossed(a, b))[0]

        def start(*command):
            return setup.enter_context(Process(*command))

        start("sh", "-c", f"while dd if=/dev/zero of={mount}/file bs=96k "
              "count=20 oflag=direct conv=notrunc; do :; done")
        start("ping", "-qn", "-i", 0.01, "-s", 8000, address)
        perftest = ("ib_write_bw", "-F", "-t", 2, "--run_infinitely")
        start(*perftest, *a.verbs).wait_listening(EXCHANGE_PORT)
        start(*perftest, *b.verbs, "127.0.0.1").wait_for("#bytes")
        traffic = Traffic(b)
        wait_until(lambda: traffic.sent > 1 << 20, "traffic")
        yield


@contextmanager
def impatient_driver():
    before = TIMEOUT.read_text()
    TIMEOUT.write_text("1000")
    try:
        yield
    finally:
        TIMEOUT.write_text(before)


def card_states(fabric):
    return [card["state"] for card in fabric.status()["cards"]]


def assert_works(fabric):
    wait_until(lambda: len(weft_ports()) == 2, "both cards")
    for port in fabric.hosts:
        port.wait_state("ACTIVE")
    fabric.pair("ibv_rc_pingpong", "-c", "-n", 5)


def kill(fabric):
    with survivor():
        os.kill(fabric.pid, signal.SIGKILL)
    wait_until(lambda: not weft_ports(), "the cards to go")


def stop(fabric):
    with impatient_driver(), survivor():
        os.kill(fabric.pid, signal.SIGSTOP)
    os.kill(fabric.pid, signal.SIGCONT)
    wait_until(lambda: card_states(fabric)[1] == "disabled", "the news")


@pytest.mark.local_slot(STOPS_THE_FIRMWARE)
def test_a_short_stop_costs_nothing(fabric):
    with busy("churn") as program:
        for _ in range(10):
            os.kill(fabric.pid, signal.SIGSTOP)
            time.sleep(0.05)
            os.kill(fabric.pid, signal.SIGCONT)
            traffic = Traffic(fabric.hosts[0])
            program.wait_until(lambda: traffic.sent, "traffic")
    assert card_states(fabric) == ["running", "running"]


def test_programs_are_killed_in_the_middle_of_verbs(fabric):
    def resources():
        return run("rdma", "resource", "show")

    moments = random.Random(SEED)
    before = resources()
    for _ in range(3 * ROUNDS):
        with busy("churn") as program:
            time.sleep(moments.random() / 10)
            assert program.running, program.output
    wait_until(lambda: resources() == before, "their objects to be freed")
    assert_works(fabric)


@pytest.mark.disruptive
def test_the_host_takes_a_card_away_and_back(fabric):
    device = (DEVICES / "weft_1/device").resolve()
    ways = [
        ((device / "reset", "1"), None),
        ((DRIVER / "unbind", device.name), (DRIVER / "bind", device.name)),
        ((device / "remove", "1"), (Path("/sys/bus/pci/rescan"), "1")),
    ]
    for (away, text), back in ways:
        with survivor():
            away.write_text(text)
        if back:
            assert [port.device for port in weft_ports()] == ["weft_0"]
            back[0].write_text(back[1])
        assert_works(fabric)

    with survivor():
        run("rmmod", "ib_weft")
    if kernel.LOCAL_SLOT:
        assert "in use" in attempt("rmmod", "weft_slot").stderr
    assert card_states(fabric) == ["disabled", "disabled"]
    fabric.managers.pop().kill()
    kernel.load_modules()
    for port in fabric.hosts:
        port.wait_state("INIT")
    fabric.manage()
    assert_works(fabric)
    assert not any(card["dma_errors"] for card in fabric.status()["cards"])


@pytest.mark.kernel_log("^ib_weft ")
def test_the_firmware_is_killed_while_it_plugs(no_fabric):
    kernel.load_modules()
    moments = random.Random(SEED)
    for _ in range(3 * ROUNDS):
        with Process("weft", "up") as firmware:
            firmware.wait_until(lambda: any(DRIVER.glob("*:*")), "a probe")
            time.sleep(moments.random() / 20)
        wait_until(lambda: not any(DRIVER.glob("*:*")), "the cards to go")


@pytest.mark.disruptive
@pytest.mark.timeout(120 * ROUNDS)
def test_the_firmware_is_killed_or_stopped(start_fabric, firmware_path):
    moments = random.Random(SEED)
    image = firmware_path / "disk"
    blows = (kill, stop) if kernel.LOCAL_SLOT else (kill,)

    for number in range(ROUNDS):
        image.write_bytes(bytes(4 << 20))
        run("mke2fs", "-q", image)
        fabric = start_fabric(TOPOLOGY.format(image), "a,b")
        with full_load(fabric):
            time.sleep(moments.random())
            blows[number % len(blows)](fabric)
            if fabric.running:
                run("weft", "down")
        wait_until(lambda: not fabric.running, "the firmware's end")
        fabric.managers[0].kill()
        kernel.unload_modules()

    assert_works(start_fabric())
