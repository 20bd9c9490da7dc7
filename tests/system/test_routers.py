# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Two subnets, each with its own opensm, and traffic across their router."""

import ipaddress
import json
import re
from pathlib import Path

import pytest
from pyverbs import enums
from pyverbs.addr import AH, GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

from support.port import Traffic
from support.process import attempt, run, wait_until
from support.routed import TWO_SUBNETS

pytestmark = pytest.mark.fabric(TWO_SUBNETS, attach="a,b", sm=False)

QKEY = 0x1234
GRH_SIZE = 40


@pytest.fixture
def routed(fabric, tmp_path):
    """The fabric, managed with the settings of `weft subnets`."""
    if not fabric.managers:
        found = json.loads(run("weft", "subnets", "--json", "--opensm",
                               tmp_path))
        for host, subnet in zip(fabric.hosts, found["subnets"]):
            fabric.start_sm(host, config=Path(subnet["directory"],
                                              "opensm.conf").read_text())
        for host in fabric.hosts:
            host.wait_state("ACTIVE")
            wait_until(lambda: host.gid.startswith("fec0"), "its prefix")
        wait_until(lambda: fabric.status()["links_active"] == 4, "all links")
    return fabric


def router_lid(host):
    assert len(host.run("ibrouters").splitlines()) == 1
    (lid,) = re.findall(r'^RT +(\d+) ', host.run("ibnetdiscover", "-p"), re.M)
    return int(lid)


class Datagrams:
    def __init__(self, port):
        self.context = Context(name=port.device)
        self.pd = PD(self.context)
        self.cq = CQ(self.context, 8)
        self.mr = MR(self.pd, 256, enums.IBV_ACCESS_LOCAL_WRITE)
        attr = QPAttr(port_num=port.number)
        attr.qkey = QKEY
        self.qp = QP(self.pd, QPInitAttr(enums.IBV_QPT_UD, scq=self.cq,
                                         rcq=self.cq, cap=QPCap(4, 4)), attr)

    def completion(self):
        (done,) = wait_until(lambda: self.cq.poll(1)[1], "a completion")
        assert done.status == enums.IBV_WC_SUCCESS
        return done

    def send(self, text, lid, gid, qp, hop_limit):
        route = GlobalRoute(dgid=GID(gid), hop_limit=hop_limit)
        handle = AH(self.pd, attr=AHAttr(dlid=lid, is_global=1, gr=route))
        self.mr.write(text, len(text))
        request = SendWR(num_sge=1,
                         sg=[SGE(self.mr.buf, len(text), self.mr.lkey)])
        request.set_wr_ud(handle, qp, QKEY)
        self.qp.post_send(request)
        self.completion()

    def post_receive(self):
        self.qp.post_recv(
            RecvWR(num_sge=1, sg=[SGE(self.mr.buf, 256, self.mr.lkey)]))


def test_a_datagram_crosses_unless_its_hop_limit_is_spent(routed):
    a, b = routed.hosts
    assert a.lid == b.lid
    sender, receiver = Datagrams(a), Datagrams(b)
    with sender.context, receiver.context:
        receiver.post_receive()
        to_b = router_lid(a), b.gid, receiver.qp.qp_num
        sender.send("lost", *to_b, hop_limit=1)
        sender.send("hello", *to_b, hop_limit=64)
        done = receiver.completion()
        got = receiver.mr.read(done.byte_len, 0)

    assert done.wc_flags & enums.IBV_WC_GRH
    assert done.slid == router_lid(b)
    assert got[7] == 63
    assert got[8:24] == ipaddress.IPv6Address(a.gid).packed
    assert got[GRH_SIZE:] == b"hello"
    assert routed.status()["drops"]["hop_limit"] == 1


def test_rc_crosses(routed):
    a, b = routed.hosts
    assert router_lid(a) == router_lid(b)
    traffic = Traffic(a)
    routed.pair("ib_write_bw", "-x", 0, "--dlid", router_lid(a), "-n", 50)
    assert traffic.received > 50 * 65536


def test_the_cm_connects_across_by_the_sa_s_path(routed, spawn):
    a, b = routed.hosts
    options = ("-f", "gid", "-P", "ib", "-C", 5)
    server = spawn("ucmatose", *options, "-b", b.gid)

    def connect():
        """`rdma resource` does not show listeners on GIDs, so just try."""
        client = attempt("ucmatose", *options, "-b", a.gid, "-s", b.gid,
                         timeout=15)
        print(client.stdout, client.stderr)
        return "data transfers complete" in client.stdout

    server.wait_until(connect, "a connection", 15)
    assert "data transfers complete" in server.finish()


def test_the_router_s_baseboard_agent_answers_on_each_port(routed):
    run("weft", "event", "raise", "router:1", "module", "--celsius", 61)
    for host in routed.hosts:
        module = run("weft", "bma", "module", "--ca", host.device,
                     router_lid(host))
        assert re.search(r"^celsius +61$", module, re.M)
