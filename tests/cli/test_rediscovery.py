# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What goes in as a topology comes out of ibnetdiscover, under opensm."""

import re

import pytest

from support.discovery import Subnet
from support.paths import shared
from support.samples import SAMPLES, TWO_PLANES

pytest_plugins = ["support.sim"]

# Every width and every speed that the installed tools know, a router, a host
# with two ports, a cable from a switch to itself, and awkward names.
ASSORTED = """\
Ca 1 "first" # "login 'one' #1"
[1] "left"[1] # 4xFDR10
Switch 12 "left" # "MF0;left:SX6036/U1" enhanced port 0 lid 7 lmc 0
[2] "twin"[1] # 1xSDR
[3] "right"[3] # 12xQDR
[4] "right"[4] # 8xDDR
[5] "left"[6] # 4xFDR
Switch 8 "right" # "the \"right\" one" base port 0 lid 9 lmc 0
[1] "twin"[2] # 2xHDR
[2] "gate"[1] # 4xEDR
[8] "last"[1] # 4xNDR
caguid=0x500
Ca 2 "twin"
caguid=0x600
Ca 1 "last" # "lid 4 4xSDR"
Rt 1 "gate"
"""
ASSORTED_RATES = sorted(re.findall(r"# (\d+x\w+)", ASSORTED))


def cables(text):
    """From the form of -p: each end's GUID, port, rate, peer and names."""
    return sorted(re.findall(
        r"^(\w\w) +\d+ +(\d+ 0x\w+ \S+ \S+ - \w\w) +\d+ +(\d+ .*)", text,
        re.M))


def assert_all_active(sim, sm):
    assert sm.errors() == []
    status = sim.status()
    assert status["links_active"] == status["links"]


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_is_rediscovered(start_sim, name):
    path = shared(f"topologies/{name}")
    sim = start_sim(path)
    assert_all_active(sim, sim.at().start_sm())
    found = Subnet(sim.at().run("ibnetdiscover"))
    assert found.size == SAMPLES[name]

    if path.suffix == ".ports":
        assert cables(sim.at().run("ibnetdiscover", "-p")) == cables(
            path.read_text())
    elif path.suffix == ".net":
        assert {node.name for node in found.nodes.values()} == {
            "Switch1", "Switch2", "Hca1", "Hca2"}
        assert set(found.rates.values()) == {"4xSDR"}
    else:
        # One sample gives two cables as 1x at their later end only.
        dumped = Subnet(path.read_text())
        assert found.nodes == dumped.nodes
        assert found.rates == dumped.rates


def test_every_form_of_a_dump_loads_alike(start_sim, weft, tmp_path):
    sim = start_sim(ASSORTED)
    assert_all_active(sim, sim.at().start_sm())
    plain = sim.at().run("ibnetdiscover")
    expected = Subnet(plain)
    assert sorted(expected.rates.values()) == ASSORTED_RATES
    warning = "ibwarn: [812] _do_madrpc: recv failed: Connection timed out\n"
    path = tmp_path / "dump"

    def load(text):
        path.write_text(text)
        return weft("check", "--print", path)

    def without_sizes(subnet):
        return {guid: (kind, name)
                for guid, (kind, _, name) in subnet.nodes.items()}

    for flags in ((), ("-g",), ("-f",), ("-p",)):
        dump = sim.at().run("ibnetdiscover", *flags)
        for text in (dump, dump.expandtabs(), warning + dump):
            loaded = Subnet(load(text).stdout)
            assert without_sizes(loaded) == without_sizes(expected), flags
            assert loaded.rates == expected.rates, flags
            assert flags == ("-p",) or loaded.nodes == expected.nodes

        done = load(dump.replace("EDR", "GDR"))
        assert done.returncode == 1 and "unknown rate" in done.stderr

    record, = (part for part in plain.split("\n\n")
               if re.search('^Ca.*"twin"', part, re.M))
    damaged = plain.replace(record, "")
    line = damaged[:damaged.index("H-0000000000000500")].count("\n") + 1
    done = load(damaged)
    assert done.returncode == 1
    assert re.search(f'{path}:{line}: .*"H-0+500", which is missing',
                     done.stderr)


def test_planes_are_separate_subnets(start_sim):
    sim = start_sim(TWO_PLANES)
    for port, switch in ((1, "X"), (2, "Y")):
        seat = sim.at(f"a:{port}")
        found = Subnet(seat.run("ibnetdiscover", "-P", port))
        assert {node.name for node in found.nodes.values()} == {
            "a", "b", switch}
        assert sim.at(f"b:{port}").state == "Initializing"
        seat.start_sm()
    assert [sim.at(f"{host}:{port}").state
            for host in "ab" for port in (1, 2)] == ["Active"] * 4
