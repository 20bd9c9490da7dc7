# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a newcomer sees: two hosts on a switch, through the stock tools."""

import os
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from support import kernel
from support.discovery import Subnet
from support.port import DEVICES, weft_ports
from support.process import attempt, run


@pytest.mark.also_debug
def test_devinfo_shows_two_active_infiniband_devices(fabric):
    devices = run("ibv_devinfo").split("hca_id:")[1:]

    assert sorted(text.split()[0] for text in devices) == ["weft_0", "weft_1"]
    lids = set()
    for text in devices:
        fields = dict(re.findall(r"(\w+):\s+(\S+)", text))
        assert fields["state"] == "PORT_ACTIVE"
        assert fields["link_layer"] == "InfiniBand"
        assert int(fields["sm_lid"]) == fabric.sm.port.lid
        lids.add(int(fields["port_lid"]))
    # The SA is opensm's own record of the LIDs that it gave out.
    given = re.findall(r"\blid\.+(\d+)", run("saquery", "NodeRecord"))
    assert len(lids) == 2
    assert lids < set(map(int, given))


def test_lspci_shows_two_controllers_bound_to_the_driver(fabric):
    functions = run("lspci", "-k", "-d", "::0207")

    assert len(re.findall(r"^\S+ Infiniband controller", functions,
                          re.M | re.I)) == 2
    assert functions.count("Kernel driver in use: ib_weft") == 2


def test_tools_need_no_preloaded_library(fabric):
    assert "LD_PRELOAD" not in os.environ

    assert run("ibstat").count("State: Active") == 2
    assert Subnet(run("ibnetdiscover")).size == (1, 2, 2)
    for port in fabric.ports:
        assert run("cat", port.path / "link_layer") == "InfiniBand\n"


def test_each_card_is_a_pci_function(fabric):
    machine = ElementTree.fromstring(
        run("lstopo-no-graphics", "--of", "xml"))

    for port in fabric.hosts:
        function = (DEVICES / port.device / "device").resolve()
        assert (function / "subsystem").resolve().name == "pci"
        assert (function / "class").read_text() == "0x020700\n"
        assert int((function / "numa_node").read_text()) >= -1
        assert "GT/s" in (function / "current_link_speed").read_text()
        assert int((function / "current_link_width").read_text()) > 0
        assert machine.find(f".//object[@pci_busid='{function.name}']"
                            f"/object[@name='{port.device}']") is not None


@pytest.mark.fabric(sm=False)
@pytest.mark.disruptive
def test_ports_wait_for_a_subnet_manager_and_status_says_so(fabric):
    a, b = fabric.hosts
    stat = run("ibstat", a.device, a.number)
    for line in "State: Initializing", "state: LinkUp", "Base lid: 0\n":
        assert line in stat
    assert "no subnet manager" in run("weft", "status").lower()

    fabric.manage()

    assert (a.state, b.state) == ("ACTIVE", "ACTIVE")
    assert 0 != a.lid != b.lid != 0
    assert "no subnet manager" not in run("weft", "status").lower()
    assert a.run("ibtracert", a.lid, b.lid).count("-> switch") == 1


def assert_refused(done, advice):
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert re.search(advice, done.stderr)
    assert not weft_ports()


@pytest.mark.parametrize("module", kernel.MODULES)
def test_missing_module_is_named(no_fabric, module):
    run("rmmod", module)
    # weft would load it, if it were installed.
    installed = Path("/lib/modules", os.uname().release)
    hidden = installed.rename(installed.with_name("hidden"))
    try:
        done = attempt("weft", "up", "--detach")
    finally:
        hidden.rename(installed)
        kernel.load_modules()

    assert_refused(done, f"modprobe.* {module}")


@pytest.mark.local_slot("only that slot needs root")
def test_missing_rights_are_named(no_fabric):
    # The checkout may be in a home folder that others cannot enter.
    program = shutil.copy(shutil.which("weft"), "/run/weft-for-all")

    done = attempt(program, "up", "--detach", user=65534, group=65534, cwd="/")

    assert_refused(done, "root|sudo")


def test_bad_topology_is_named(no_fabric, tmp_path):
    file = tmp_path / "broken.topo"
    file.write_text('Switch 8 "edge"\n[1] "absent"[1]\n')

    assert_refused(attempt("weft", "up", file, "--detach"),
                   r"broken\.topo:2.*absent")
