# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""opensm's routing engines on the shapes that they are made for."""

import re

import pytest

from support.discovery import Subnet
from support.manual import example

pytest_plugins = ["support.sim"]


def switch_guids(subnet):
    return {node.name: guid for guid, node in subnet.nodes.items()
            if node.kind == "Switch"}


def torus_options(guids, path):
    path.write_text(example("topologies.md", "torus"))
    return "-Q", "--torus_config", path


def root_options(guids, path):
    path.write_text("".join(f"{guid:#x}\n" for name, guid in guids.items()
                            if name.startswith("spine")))
    return "-a", path


def switches_between(seat, to):
    return re.findall(r'-> switch.*"(.*)"',
                      seat.run("ibtracert", seat.lid, to.lid))


@pytest.mark.parametrize("engine, shape, options, far_host, switches", [
    ("minhop", "fat-tree:8,2", None, 31, 3),
    ("updn", "fat-tree:6,3", root_options, 53, 5),
    ("ftree", "fat-tree:6,3", None, 53, 5),
    ("dfsssp", "dragonfly:4,2,2", lambda *_: ("-Q",), 8, 3),
    # Half way round each ring: 1 + 2 + 2 hops.
    ("torus-2QoS", "torus:3x4x5", torus_options, 1 + 2 * 3 + 2 * 12, 6),
])
def test_engine_routes_its_shape(start_sim, tmp_path, engine, shape, options,
                                 far_host, switches):
    sim = start_sim(shape)
    here = sim.at("host0")
    subnet = Subnet(here.run("ibnetdiscover"))
    extra = options(switch_guids(subnet), tmp_path / "conf") if options else ()
    sm = here.start_sm("-R", f"{engine},no_fallback", *extra)
    assert f"{engine} tables configured on all switches" in sm.log
    assert sm.errors() == []
    assert len(switches_between(here, sim.at(f"host{far_host}"))) == switches

    # By LID, so each query and its answer follow the tables.
    report = here.run("ibqueryerrors", "--skip-sl")
    assert f"{len(subnet.nodes)} nodes checked, 0 bad nodes" in report


def test_routes_go_round_a_lost_spine(start_sim):
    sim = start_sim("fat-tree:4,2")
    here, there = sim.at("host0"), sim.at("host7")
    sm = here.start_sm()
    _, spine, _ = switches_between(here, there)

    since = len(sm.log)
    sim.console(f'Unlink "{spine}"')
    sm.wait_up(since)
    assert switches_between(here, there) == [
        "leaf0", ({"spine0", "spine1"} - {spine}).pop(), "leaf3"]
    assert "host7" in here.run("smpquery", "nodedesc", there.lid)
