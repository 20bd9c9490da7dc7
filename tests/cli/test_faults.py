# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""weft link, node and fault, as the stock tools see their effects."""

import json
import re
import signal

import pytest

from support.process import attempt, wait_until

pytest_plugins = ["support.sim"]

QUICK_TRAPS = "subnet_timeout 8\n"


@pytest.fixture
def managed(start_sim):
    """star:3 with opensm on host0; switch0's port N + 1 has hostN."""
    sim = start_sim("star:3")
    sim.seat = sim.at("host0")
    sim.sm = sim.seat.start_sm(config=QUICK_TRAPS)
    sim.switch = sim.seat.fields("smpquery", "-D", "portinfo", "0,1", 0)["Lid"]
    return sim


def show(sim, port):
    return json.loads(sim.weft("link", "show", port, "--json"))


def wait_active(sim, port):
    wait_until(lambda: show(sim, port)["state"] == "Active", f"{port} Active")


def counters(sim, port):
    return sim.seat.fields("perfquery", sim.switch, port)


def faults(sim):
    return json.loads(sim.weft("fault", "list", "--json"))


def test_silent_node_and_stuck_counters(managed):
    sim, seat = managed, managed.seat
    silent = sim.at("host1").lid

    sim.weft("fault", "silence", "host1", "--agents", "pma")
    done = seat.attempt("ibqueryerrors", "-t", 100)
    assert set(re.findall(r"query failed on (\S+),", done.stderr)) == {"host1"}
    assert set(re.findall(r"Lid (\d+)", done.stderr)) == {str(silent)}
    assert faults(sim)["silenced"] == [{"node": "host1", "agents": ["pma"]}]
    sim.weft("fault", "silence", "host1")
    assert seat.attempt("smpquery", "-t", 20, "nodeinfo", silent).returncode
    assert show(sim, "host1")["state"] == "Active"
    sim.weft("fault", "clear", "host1")
    seat.run("perfquery", silent)

    sim.weft("fault", "errors", "switch0:2", "symbol", 70000)
    assert counters(sim, 2)["SymbolErrorCounter"] == "65535"

    for _ in range(3):
        since = len(sim.sm.log)
        sim.weft("link", "down", "switch0:3")
        sim.sm.wait_log(r"num:128 ", since)
        sim.weft("link", "up", "host2")
        wait_active(sim, "switch0:3")
    assert counters(sim, 3)["LinkDownedCounter"] == "3"

    for port in (2, 3):
        seat.run("perfquery", "-R", sim.switch, port)
    assert counters(sim, 2)["SymbolErrorCounter"] == "0"
    assert counters(sim, 3)["LinkDownedCounter"] == "0"


def test_errors_raise_their_traps(managed):
    for kind, count, trap, counter in (
            ("crc", 9, 129, "LocalLinkIntegrityErrors"),
            ("overrun", 8, 130, "ExcessiveBufferOverrunErrors")):
        managed.weft("fault", "errors", "switch0:2", kind, count)
        managed.sm.wait_log(rf"num:{trap} .* Port 2 ")
        assert counters(managed, 2)[counter] == "1"
    managed.weft("fault", "errors", "switch0:2", "watchdog")
    managed.sm.wait_log(r"num:131 ")

    managed.weft("fault", "counter", "switch0:3", "portxmitwait", "0x10")
    assert counters(managed, 3)["PortXmitWait"] == "16"


def test_packet_faults(managed):
    lid = managed.at("host1").lid

    def answers():
        return not managed.seat.attempt("smpquery", "-t", 20, "nodeinfo",
                                        lid).returncode

    managed.weft("fault", "drop", "host1")
    assert answers(), "SMPs are spared unless they are named"
    managed.weft("fault", "corrupt", "switch0:2", "--qp", 0,
                 "--direction", "in")
    assert not answers()
    struck = faults(managed)["faults"][1]["strikes"]
    assert counters(managed, 2)["PortRcvErrors"] == str(struck)
    assert managed.status()["drops"]["bad_vcrc"] == struck > 0
    assert f"fault 2: corrupt at switch0:2, in, QP 0, VL 15; struck {struck}" \
        in managed.weft("fault", "list")

    managed.weft("fault", "clear", "--id", 2)
    assert answers()
    managed.weft("fault", "clear")
    assert managed.weft("fault", "list") == "No faults.\n"


def test_degraded_link_shows_in_iblinkinfo(managed):
    assert "1xQDR" in managed.weft("link", "degrade", "host1", "1xqdr")
    wait_active(managed, "host1")
    assert re.search(r"1X +10.0 Gbps Active.*host1.*Could be 4X",
                     managed.seat.run("iblinkinfo"))
    assert "4xDDR" in managed.weft("link", "degrade", "host1", "DDR")
    assert "4xEDR" in managed.weft("link", "restore", "host1")


def test_names(managed):
    host = managed.at("host1")
    for name in ("host1", "host1:1", host.lid, f"{host.lid}:1", hex(host.guid),
                 f"{host.guid:016x}"):
        assert show(managed, name)["port"] == "host1:1"
    assert show(managed, f"{managed.switch}:2")["peer"] == "host1:1"

    managed.weft("node", "add", "ca", "twin mlx5_0")
    assert show(managed, "twin")["port"] == "twin mlx5_0:1"
    managed.weft("node", "add", "ca", "twin mlx5_1")
    assert '2 nodes answer to "twin"' in attempt(
        "weft", "link", "show", "twin", env=managed.env).stderr


def test_reboot(managed):
    managed.weft("fault", "counter", "host2", "PortRcvErrors", 5)
    managed.weft("fault", "reboot", "host2", "--time", "60m")
    assert show(managed, "switch0:3")["physical_state"] == "Polling"
    assert managed.at("host2").lid == 0
    managed.weft("fault", "clear")
    wait_active(managed, "host2")
    after = managed.seat.fields("perfquery", managed.at("host2").lid)
    assert after["PortRcvErrors"] == "0"


def test_nodes_come_and_go(managed):
    def discovered():
        return set(re.findall(r'^(?:Switch|Ca|Rt)\s.*# "(.*?)"',
                              managed.seat.run("ibnetdiscover"), re.M))

    before = discovered()
    managed.weft("link", "remove", "host2")
    managed.weft("node", "add", "switch", "new switch", "--ports", 8)
    managed.weft("node", "add", "ca", "new:host")
    managed.weft("link", "add", "new switch:1", "new:host", "4xHDR")
    managed.weft("link", "add", "new switch:2", "host2")
    managed.weft("link", "add", "new switch:8", "switch0:3")
    wait_active(managed, "new:host")
    assert discovered() == before | {"new switch", "new:host"}
    assert show(managed, "new:host:1")["rate"] == "4xHDR"

    managed.weft("fault", "delay", "host2", "1ms")
    managed.weft("node", "remove", "new switch")
    assert discovered() == before - {"host2"}
    assert show(managed, "host2")["cable"] == "none"
    assert faults(managed)["faults"] == []


def test_a_disk_comes_and_goes(managed, tmp_path):
    (tmp_path / "disk").write_bytes(bytes(1 << 20))
    managed.weft("link", "remove", "host2")
    for _ in range(2):
        managed.weft("node", "add", "tca", "disk", "--disk", tmp_path / "disk")
        managed.weft("link", "add", "disk", "switch0:3")
        assert "IsDeviceManagementSupported" in managed.seat.run(
            "smpquery", "-D", "portinfo", "0,1,3")
        managed.weft("node", "remove", "disk")


SCENARIO = """\ufeff# As an editor on Windows saves it\r
weft-scenario 1\r
seed 7\r
\r
0      fault drop 'host0' --rate=5%  # a comment\r
10ms   weft link flap switch0:2 --count 2 --down 1ms --up 1ms\r
+10ms\tnode add ca "late comer"\r
0.03s  link remove host0\r
+0     link add "late comer" switch0:1\r
+0     fault corrupt "late comer" --rate 0.5\r
"""


def test_scenario_plays_alike_each_time(start_sim, tmp_path):
    path = tmp_path / "scenario"
    path.write_bytes(SCENARIO.encode())
    seeds = set()
    for fabric_seed in (1, 2):
        sim = start_sim("star:2", "--seed", fabric_seed)
        assert sim.weft("fault", "play", "--check", path) == ""
        assert faults(sim)["faults"] == []
        assert '0.020s  node add ca "late comer"\n' in sim.weft(
            "fault", "play", path)
        flap, corrupt = faults(sim)["faults"]
        assert (flap["kind"], corrupt["port"]) == ("flap", "late comer:1")
        seeds.add(corrupt["seed"])
    assert len(seeds) == 1


@pytest.fixture
def unmanaged(start_sim):
    return start_sim("star:2")


def refusal(sim, *arguments, **options):
    done = attempt("weft", *arguments, env=sim.env, **options)
    assert done.returncode in (1, 2)
    assert done.stderr.count("\n") == 1
    assert sim.status()["links_up"] == 2
    return done.stderr


@pytest.mark.parametrize("command, cause", [
    ("link down nobody:1", 'no node is called "nobody"'),
    ("link down switch0", "name one, as NODE:PORT"),
    ("link down switch0:300", "has no port 300"),
    ("link down switch0:0", "switch0:0 has no cable"),
    ("link degrade host0 3xEDR", "'3xEDR' is no rate"),
    ("link degrade host0 12xXDR", "is 4xEDR, and 12xXDR is no lower"),
    ("link degrade host0 HDR", "is 4xEDR, and HDR is no lower"),
    ("fault drop host0 --vl 9", "VLs 0 to 7 and 15"),
    ("fault silence host0 --agents sma,snmp", "has no snmp agent"),
    ("link flap host0 --down 5", "'5' is not a time"),
    ("link add host0 host1", "host0:1 has a cable already"),
    ("node add ca host1", "host1 has that name or GUID already"),
    ("node add hub x", "choose from ca, switch, router"),
    ("node add tca x", "a tca needs --disk"),
    ("node add tca x --disk /nonexistent/x", "/nonexistent/x"),
    ("fault drop host0 --rate 0", "must be above 0"),
    ("fault drop host0 --rate nan", "must be above 0"),
    ("fault drop host0 --opcode 256", "from 0 to 255"),
    ("fault counter host0 Errors 1", "SymbolErrorCounter"),
    ("fault silence host0 --agents sma,", "choose from sma"),
    ("fault clear --id 9", "there is no fault 9"),
    ("capture host0 /nonexistent/x", "cannot write /nonexistent/x"),
])
def test_bad_commands(unmanaged, command, cause):
    assert cause in refusal(unmanaged, *command.split())


def test_capture_to_a_full_disk(unmanaged):
    done = attempt("weft", "capture", "host0", "/dev/full",
                   env=unmanaged.env)
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.parametrize("line, cause", [
    ("2 link up host0", "'2' is not a time"),
    ("0.5s link up host0", "the time goes backwards"),
    ("2s down", "expected a link, fault or node command"),
    ("2s link up", "'link up' takes PORT"),
    ("2s link up 'host0", "a quote is not closed"),
    ("2s link up host7", 'no node is called "host7"'),
    ("2s fault drop host0 --rate", "--rate needs a value"),
    ("2s fault drop host0 --rate 2", "the rate must be above 0"),
    ("2s fault drop host0 --fast", "'fault drop' has no option --fast"),
])
def test_bad_scenario_plays_nothing(unmanaged, line, cause):
    text = f"weft-scenario 1\n1s link down host0\n{line}\n"
    assert f"standard input:3: {cause}" in refusal(
        unmanaged, "fault", "play", "-", input=text)


def test_scenario_in_utf16_that_is_damaged(unmanaged, tmp_path):
    file = tmp_path / "scenario"
    text = "weft-scenario 2\n# \ud800 is half of a pair\n"
    file.write_bytes(text.encode("utf-16", "surrogatepass"))
    assert "starts as UTF-16, and is damaged" in refusal(
        unmanaged, "fault", "play", file)


def test_scenario_of_another_version(unmanaged):
    assert "up to version 2, not 3" in refusal(
        unmanaged, "fault", "play", "-", input="weft-scenario 3\n")
    assert "start with 'weft-scenario 2'" in refusal(
        unmanaged, "fault", "play", "-",
        input="weft-scenario 1\npacket 1 at host0 link down host0\n")


@pytest.mark.parametrize("line, cause", [
    ("packet 1 host0 link up host0", "expected 'packet N at PORT'"),
    ("packet 0 at host0 link up host0", "the nth must be a number from 1"),
    ("packet 1 at host7 link up host0", 'no node is called "host7"'),
    ("packet 1 at switch0:8 link up host0", "switch0:8 has no cable"),
    ("packet 1 at host0 --rate 1 link up host0", "'packet' has no option"),
    ("+packet 1 at host0 --vl 9 link up host0", "a link has VLs 0 to 7"),
    ("packet 1 at host0 --qp", "--qp needs a value"),
    ("packet 1 at host0", "expected a link, fault or node command"),
])
def test_a_bad_packet_plays_nothing(unmanaged, line, cause):
    text = f"weft-scenario 2\n0 link down host0\n{line}\n"
    assert f"standard input:3: {cause}" in refusal(
        unmanaged, "fault", "play", "-", input=text)


def test_a_long_scenario_is_refused_at_its_line(unmanaged):
    text = "weft-scenario 2\n" + "packet 1 at host0 link up host0\n" * 20000
    assert ":1026: at most 1,024 lines" in refusal(
        unmanaged, "fault", "play", "-", input=text)


def start_play(sim, path, *lines):
    path.write_text("\n".join(["weft-scenario 2", "0 fault list", *lines]))
    play = sim.at().spawn("weft", "fault", "play", path,
                          env={"LD_PRELOAD": ""})
    play.wait_for("fault list")
    return play


def test_a_cable_is_pulled_at_an_exact_packet(unmanaged, tmp_path):
    """The second query is lost once, so the fourth takes the fifth packet."""
    requests = "host0 --vl 15 --direction out"
    play = start_play(unmanaged, tmp_path / "scenario",
                      f"packet 5 at {requests}  link down host0",
                      "+1ms  node add ca witness",
                      f"packet 2 at {requests}  fault drop {requests} --nth 1")
    answered = [not unmanaged.at("host0").attempt(
        "smpquery", "-D", "nodeinfo", "0,1").returncode for _ in range(4)]
    assert answered == [True, True, True, False]
    assert play.finish().endswith("node add ca witness\n")


def test_a_scenario_ends_with_its_cable_or_its_client(unmanaged, tmp_path):
    line = "packet 1 at host0 --vl 15  link down host1"
    start_play(unmanaged, tmp_path / "killed", line).kill()
    unmanaged.at("host0").run("smpquery", "-D", "nodeinfo", "0,1")
    assert show(unmanaged, "host1")["cable"] == "plugged"

    play = start_play(unmanaged, tmp_path / "left", line)
    unmanaged.weft("link", "remove", "host0")
    play.wait_for("left:3: the cable was removed before the packet came")
    assert play.popen.wait() == 1


def test_a_scenario_adds_a_disk_and_cables_it(unmanaged, tmp_path):
    (tmp_path / "disk").write_bytes(bytes(1 << 20))
    start_play(unmanaged, tmp_path / "scenario",
               f"0 node add tca disk --disk {tmp_path}/disk",
               "0 link add disk switch0:5").finish()
    assert show(unmanaged, "disk")["peer"] == "switch0:5"


def start_capture(sim, *arguments):
    capture = sim.at().spawn("weft", "capture", *arguments,
                             env={"LD_PRELOAD": ""})
    capture.wait_for("Capturing on ")
    return capture


def test_tshark_reads_a_capture(managed, tmp_path):
    lid = managed.at("host1").lid
    capture = start_capture(managed, "host1", tmp_path / "all")
    first = start_capture(managed, "switch0:2", tmp_path / "first",
                          "--count", 1, "--snap", 28)
    managed.seat.run("smpquery", "nodedesc", lid)
    capture.kill(signal.SIGINT)
    assert "4 packets captured, 0 missed" in capture.finish()
    assert "1 packets captured" in first.finish()
    assert (tmp_path / "first").stat().st_size == 24 + 16 + 16 + 28

    fields = ("erf.flags.cap", "infiniband.lrh.vl", "infiniband.mad.method",
              "infiniband.nodedescription.nodestring", "_ws.malformed")
    done = attempt("tshark", "-r", tmp_path / "all", "-T", "fields",
                   *(f"-e{field}" for field in fields))
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["1", "0x0f", "0x01"], ["0", "0x0f", "0x81"],  # NodeInfo
        ["1", "0x0f", "0x01"], ["0", "0x0f", "0x81", "host1"]]


def test_capture_ends_with_its_cable(start_sim, tmp_path):
    sim = start_sim("star:2")
    capture = start_capture(sim, "host0", tmp_path / "one")
    start_capture(sim, "host1", tmp_path / "killed").kill()
    sim.weft("node", "remove", "host0")
    assert "0 packets captured" in capture.finish()


def test_version_1_may_have_lines_without_effect(start_sim):
    sim = start_sim("star:2")
    lines = ("0s link degrade host0 12xXDR\n0s fault drop host0 --vl 9\n"
             "0s link down host1\n")

    refused = attempt("weft", "fault", "play", "-", env=sim.env,
                      input="weft-scenario 2\n" + lines)
    played = attempt("weft", "fault", "play", "-", env=sim.env,
                     input="weft-scenario 1\n" + lines)

    assert refused.returncode == 1 and played.returncode == 0, played.stderr
    assert show(sim, "host1")["cable"] == "pulled"
