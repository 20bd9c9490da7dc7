# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Routers under stock opensm, with the settings of `weft subnets`."""

import json
import re
from pathlib import Path

from support.routed import TWO_SUBNETS

pytest_plugins = ["support.sim"]


def manage(sim, directory):
    subnets = json.loads(sim.weft("subnets", "--json", "--opensm", directory))
    return [sim.at(host).start_sm(config="subnet_timeout 8\n" + Path(
                subnet["directory"], "opensm.conf").read_text())
            for host, subnet in zip("ab", subnets["subnets"])]


def test_the_sa_gives_a_path_through_the_router(start_sim, tmp_path):
    sim = start_sim(TWO_SUBNETS)
    managers = manage(sim, tmp_path)
    a, b = sim.at("a"), sim.at("b")
    assert [sm.errors() for sm in managers] == [[], []]
    for seat in a, b:
        assert len(seat.run("ibrouters").splitlines()) == 1

    def gid(subnet, guid):
        return f"fec0:0:0:{subnet}:" + ":".join(
            re.findall("....", f"{guid:016x}"))

    path = a.run("saquery", "--sgid-to-dgid",
                 f"{gid(1, a.guid)}-{gid(2, b.guid)}")
    assert re.search(rf"dlid\.+{sim.at('router:1').lid}\n", path)
    assert re.search(r"hop_flow_raw\.+0xFF\n", path)


def test_each_port_of_a_router_has_its_agents(start_sim, tmp_path):
    sim = start_sim(TWO_SUBNETS)
    managers = manage(sim, tmp_path)
    for number, (host, sm) in enumerate(zip("ab", managers), 1):
        seat, port = sim.at(host), f"router:{number}"
        lid = sim.at(port).lid
        node = seat.fields("smpquery", "nodeinfo", lid)
        assert (node["NodeType"], node["LocalPort"]) == ("Router", str(number))
        assert seat.fields("smpquery", "portinfo", lid, number)[
            "GidPrefix"] == f"0xfec000000000000{number}"

        sim.weft("fault", "errors", port, "crc", 9 * number)
        sm.wait_log(rf"num:129 .*Router.* LID:{lid} ")
        assert seat.fields("perfquery", lid, number)["PortRcvErrors"] == str(
            9 * number)
        assert "1 received" in seat.run("ibping", "-f", "-c", 1, lid)


def test_routes_lead_over_several_routers(start_sim, tmp_path):
    sim = start_sim(TWO_SUBNETS)
    sim.weft("node", "add", "router", "far", "--guid", "0x200")
    sim.weft("node", "add", "ca", "c")
    sim.weft("link", "add", "far:1", "right:3")
    sim.weft("link", "add", "far:2", "c")
    text = sim.weft("subnets", "--opensm", tmp_path / "my settings")
    assert "routers: router:2, far:1\n" in text
    assert f"-F '{tmp_path}/my settings/subnet2/opensm.conf'" in text

    def routes(number):
        path = tmp_path / f"my settings/subnet{number}/prefix-routes.conf"
        return {int(prefix[-1]): int(guid, 16) for prefix, guid in
                map(str.split, path.read_text().splitlines()[1:])}

    near, back = sim.at("router:1").guid, sim.at("router:2").guid
    assert routes(0) == {2: near, 3: near}
    assert routes(1) == {1: back, 3: 0x201}
    assert routes(2) == {1: 0x202, 2: 0x202}
