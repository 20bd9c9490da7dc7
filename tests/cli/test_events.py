# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""weft manage, event and bma, beside a stock opensm on a simulated port."""

import json
import signal
from ipaddress import IPv6Address

import pytest

from support.events import notices, wait_notice, wait_subscribed

pytest_plugins = ["support.sim"]


class Subnet:
    """opensm runs on host0 and the manager on host1; host4 has the events."""

    def __init__(self, sim, file):
        self.sim = sim
        self.file = file
        self.sm = sim.at("host0").start_sm(config="subnet_timeout 8\n")
        self.lid = self.at("host4").lid

    def at(self, host):
        seat = self.sim.at(host)
        # libumad2sim copies past the end of its own buffer.
        seat.env["ASAN_OPTIONS"] += ":replace_intrin=0"
        return seat

    def manage_command(self, *options):
        # libumad2sim cannot receive the SA's table of all ports.
        return ("weft", "manage", "--lids", "1-8", "--json",
                "--subscriptions", self.file, *options)

    def manage(self, *options):
        manager = self.at("host1").spawn(*self.manage_command(*options))
        manager.wait_for("^managing")
        return manager

    def watch_command(self, name, *options):
        return "weft", "event", "watch", "--json", "--class", name, *options

    def watch(self, host, name, *options):
        watcher = self.at(host).spawn(*self.watch_command(name, *options))
        wait_subscribed(watcher, name)
        return watcher

    def cause(self, *arguments):
        self.sim.weft("event", "raise", "host4", *arguments)

    def attempt(self, *arguments):
        return self.at("host2").attempt("weft", *arguments)

    def ask(self, *arguments):
        return self.at("host2").run("weft", *arguments)

    def bma(self, command, *options):
        return json.loads(
            self.ask("bma", command, "host4", "--json", *options))

    @property
    def stored(self):
        return json.loads(self.file.read_text())["subscriptions"]


@pytest.fixture
def subnet(start_sim, tmp_path):
    return Subnet(start_sim("star:5"), tmp_path / "subscriptions.json")


def test_a_notice_reaches_the_subscribers_that_asked(subnet):
    manager = subnet.manage()
    gid = IPv6Address(0xfe80 << 112 | subnet.at("host4").guid)
    by_gid = subnet.watch("host2", "baseboard", "--gid", gid, "--count", 1)
    other = subnet.watch("host3", "baseboard", "--trap", 7)
    subnet.cause("module", "--celsius", 90.5, "--faults", "fan")

    by_gid.finish()
    notice, = notices(by_gid)
    assert (notice["trap"], notice["lid"], notice["producer"]) == (
        260, subnet.lid, "ca")
    assert notice["details"] == {
        "alarms": ["fan", "warm"], "celsius": 90.5, "watts": 12}
    assert len(notices(manager)) == 1

    subnet.cause(7, "--class", "baseboard", "--details", "c0ffee")
    assert wait_notice(other)["data"].startswith("c0ffee00")
    other.kill(signal.SIGINT)
    assert other.wait() == 0
    assert subnet.stored == []


def test_subscriptions_and_traps_outlast_a_killed_manager(subnet):
    manager = subnet.manage()
    watcher = subnet.watch("host2", "baseboard", "--trap", 260)
    # Stopped, it cannot subscribe again.
    watcher.popen.send_signal(signal.SIGSTOP)
    manager.kill()
    subnet.cause("module", "--celsius", 110)
    subnet.file.write_bytes(
        b"\xef\xbb\xbf" + subnet.file.read_bytes().replace(b"\n", b"\r\n"))

    manager = subnet.manage()
    assert "with 1 subscribers" in manager.output
    wait_notice(manager, trap=260)
    watcher.popen.send_signal(signal.SIGCONT)
    assert "hot" in wait_notice(watcher)["details"]["alarms"]


def test_a_full_disk_denies_a_subscription_and_loses_none(subnet):
    manager = subnet.manage()
    watcher = subnet.watch("host2", "baseboard")
    before = subnet.file.read_text()
    subnet.file.with_suffix(".json.new").symlink_to("/dev/full")

    done = subnet.at("host3").attempt(*subnet.watch_command("baseboard"))
    assert done.returncode == 1
    assert "cannot write its subscriptions file" in done.stderr
    assert "No space left on device" in manager.output
    assert subnet.file.read_text() == before
    subnet.cause("module", "--faults", "power")
    wait_notice(watcher, trap=260)


def test_a_file_that_is_not_understood_is_left_alone(subnet):
    head = '{"format": "weft-subscriptions", "version": '
    for text, error in [
            ("nonsense", "line 1"), ("[]", "not a subscriptions file"),
            (head + "2}", "has version 2"),
            (head + '1, "subscriptions": [{"lid": 1}]}', "1 is not valid")]:
        subnet.file.write_text(text)
        done = subnet.at("host1").attempt(*subnet.manage_command())
        assert done.returncode == 1 and error in done.stderr
        assert subnet.file.read_text() == text

    subnet.file.unlink()
    subnet.manage()
    done = subnet.at("host2").attempt(*subnet.manage_command())
    assert "in use by another" in done.stderr


def test_notices_queue_while_there_is_no_manager(subnet):
    def queue(*options):
        return [json.loads(line)["trap"] for line in subnet.ask(
            "event", "queue", "host4", "--class", "performance", "--json",
            *options).splitlines()]

    def cause(*numbers):
        for number in numbers:
            subnet.cause(number, "--class", "performance")

    cause(1, 2, 3)
    assert queue() == queue() == [1]
    assert queue("--clear") == [1, 2, 3]
    assert queue() == []

    cause(4, 5)
    manager = subnet.manage()
    assert [notice["trap"] for notice in notices(manager)] == [4, 5]
    manager.kill(signal.SIGINT)
    cause(6)
    assert queue("--clear") == [6]


def test_opensm_reports_to_a_watcher(subnet):
    watcher = subnet.at("host2").spawn(
        "weft", "event", "watch", "--trap", 145, "--count", 1)
    wait_subscribed(watcher, "subnet")
    assert "InformInfoRecord" in subnet.at("host3").run("saquery", "IIR")
    subnet.cause("system-guid", "--guid", "0xabc")
    assert (f"subnet trap 145 (info) from ca LID {subnet.lid}: system image "
            f"GUID changed: lid={subnet.lid} guid=0x0000000000000abc"
            ) in watcher.finish()
    assert not subnet.at("host2").run("saquery", "IIR")

    done = subnet.attempt("event", "watch", "--trap", 256)
    assert done.returncode == 1 and "--sa-key" in done.stderr
    done = subnet.attempt("event", "watch", "--trap", 256, "--sa-key", 1,
                          "--count", 1, "--timeout", 0.3)
    assert done.returncode == 1 and "0 of 1 notices" in done.stderr


def test_baseboard_commands(subnet):
    subnet.cause("module", "--celsius", -5.25, "--watts", 30)
    assert subnet.bma("module", "--attention", "blink") == {
        "celsius": -5.25, "watts": 30, "alarms": [], "attention": "blink",
        "removal": "in-service", "module_power": "on", "unit_power": "on"}

    text = "rack 7 \033[2J" + "é" * 100
    assert subnet.bma("vpd", "--write", text)["description"] == "host4"
    assert subnet.bma("vpd")["user"] == text
    assert "rack 7 \\x1b[2J" in subnet.ask("bma", "vpd", subnet.lid)

    assert subnet.bma("key", "--set", "0x55", "--protect", "on",
                      "--lease", 9) == {
        "key": "0x0000000000000055", "protect": True,
        "lease": 9, "violations": 0}
    assert subnet.bma("module", "--b-key", "0x55")["attention"] == "blink"


def test_what_is_not_there_is_named(subnet):
    for arguments, error in [
            (("bma", "module", "nobody"), "knows no node or port 'nobody'"),
            (("bma", "module", "host4:2"), "knows no node or port"),
            (("bma", "module", "host4", "--ca", "x"), "no such CA"),
            (("snmp", "host4"), "has no SNMP agent"),
            (("event", "raise", "nobody", "overrun"), "nobody"),
            (("event", "raise", "switch0", "overrun"), "needs a port"),
            (("event", "raise", "host4", 1, "--class", "device"), "no agent")]:
        done = subnet.attempt(*arguments)
        assert done.returncode == 1 and error in done.stderr, arguments


@pytest.mark.parametrize("arguments, error", [
    ("event raise a fire", "must be one of"),
    ("event raise a module", "needs --celsius"),
    ("event raise a overrun --celsius 1", "does not go with"),
    ("event raise a 1 --details xyz", "hex digits"),
    ("event watch --lids 9-3", "the last LID"),
    ("event watch --gid 1.2.3.4", "--gid must be"),
    ("event watch --trap 1 --vendor-id 2", "do not go with"),
    ("manage --class subnet", "must be one of performance"),
    ("bma module a --attention red", "off, on, blink"),
])
def test_misuse(weft, arguments, error):
    done = weft(*arguments.split())
    assert done.returncode == 2 and error in done.stderr
