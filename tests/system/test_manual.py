# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The manual's examples that need cards, as they are printed."""

import re

import pytest

from support import kernel
from support.manual import example, follow
from support.process import run


@pytest.fixture
def nothing_running(no_fabric):
    kernel.load_modules()


def test_the_weft_command(nothing_running, tmp_path):
    output = follow(tmp_path, example("command.md", "sudo weft up"))

    assert "links 2, up 2, active 2" in output


def test_routers(nothing_running, tmp_path):
    (tmp_path / "two.net").write_text(example("routers.md", "Hca"))
    crossing = re.sub(
        r"GID_OF_(.)", lambda name: "$(</sys/class/infiniband/weft_"
        f"{'AB'.index(name[1])}/ports/1/gids/0)",
        example("routers.md", "ucmatose"))

    output = follow(tmp_path, example("routers.md", "weft up"), crossing)

    assert "data transfers complete" in output


def test_events(nothing_running, tmp_path):
    *start, cable, module = example("events.md", "weft up").splitlines()

    follow(tmp_path, *(line.replace(" &", " &>>log &") for line in start),
           "grep -q 'subscribed to subnet' log",
           "grep -q 'subscribed to baseboard' log", cable, module,
           "grep -qw 128 log", "[ $(grep -cw 260 log) -ge 2 ]",
           XDG_STATE_HOME=str(tmp_path))

    assert re.search(r"\b128\b", (tmp_path / "log").read_text())


@pytest.mark.kernel_log("ib_srp", r"^sd \d", "^scsi ")
def test_the_tca(nothing_running, tmp_path):
    (tmp_path / "storage.net").write_text(example("tca.md", "#weft"))
    # tests/packages finds the disk as the manual does, on a machine with udev.
    steps = example("tca.md", "truncate").split('"$(lsblk')[0] + "/dev/sd?"

    follow(tmp_path, "modprobe sd_mod", steps, "rmmod ib_srp")

    assert "ext4" in run("blkid", tmp_path / "array.img")
