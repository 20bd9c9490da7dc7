# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The vfio-user slot, as well-behaved and other clients meet it."""

import contextlib
import errno
import json
import os
import re
import shutil
import signal
import socket
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import vfio_user as vfu
from support.process import run, wait_until
from support.vfio_user import (BAR0, CONFIG, PAGE, RAM_ADDR, RAM_SIZE, READY,
                               Client, Guest)

PCI_CAP_MSI, PCI_CAP_EXPRESS, PCI_CAP_MSIX = 0x05, 0x10, 0x11


@pytest.fixture
def folder():
    return Path(os.environ["WEFT_SOCKET"]).parent / "cards"


@pytest.fixture
def fabric(request, folder, spawn, weft):
    """It must end well, with its sanitizers content."""
    process = spawn("weft", "up", "--vfio-user", folder,
                    *getattr(request, "param", ()))
    process.wait_for("The fabric is up")
    yield process
    assert weft("down").returncode == 0
    process.finish()


@pytest.fixture
def connect(folder, fabric):
    with contextlib.ExitStack() as stack:
        yield lambda kind, card=0, *arguments: stack.enter_context(
            contextlib.closing(kind(folder / f"weft_{card}", *arguments)))


@pytest.fixture
def guest(connect):
    """Its card runs, and so must the other card, at the end."""
    guests = connect(Guest, 0), connect(Guest, 1)
    assert [each.enable() for each in guests] == [READY, READY]
    wait_until(lambda: links() == ["LinkUp", "LinkUp"], "the links")
    yield guests[0]
    assert guests[1].works()
    assert links()[1] == "LinkUp"


def cards():
    return json.loads(run("weft", "status", "--json"))["cards"]


def links():
    return [card["ports"][0]["physical_state"] for card in cards()]


def holdings(fabric):
    """Its descriptors, and its mappings of guests' memory."""
    proc = Path("/proc", str(fabric.pid))
    return (len(list((proc / "fd").iterdir())),
            (proc / "maps").read_text().count("memfd:ram"))


@contextlib.contextmanager
def refused(number):
    with pytest.raises(OSError) as failure:
        yield
    assert failure.value.errno == number


def test_it_states_its_limits_and_its_parts(connect):
    client = connect(Client)
    version = client.greet()

    assert struct.unpack_from("=HH", version) == (0, 0)
    assert json.loads(version[4:-1])["capabilities"] == {
        "max_msg_fds": 8, "max_data_xfer_size": 4096, "max_dma_maps": 64,
        "pgsizes": 4096}
    _, flags, regions, irqs = struct.unpack(
        "=4I", client.call(vfu.DEVICE_INFO, bytes(16)))
    assert flags == 3  # PCI, and can be reset
    assert [struct.unpack("=16xQ8x", client.call(
        vfu.REGION_INFO, struct.pack("=3I20x", 32, 0, index)))[0]
        for index in range(regions)] == [0x4000, 0, 0, 0, 0, 0, 0, 4096, 0]
    assert [struct.unpack("=12xI", client.call(
        vfu.IRQ_INFO, struct.pack("=4I", 16, 0, index, 0)))[0]
        for index in range(irqs)] == [0, 8, 0]


def test_lspci_reads_its_config_space(guest, tmp_path):
    space = guest.call(vfu.READ, vfu.access(CONFIG, 0, 4096))[16:]
    (tmp_path / "dump").write_text("00:00.0 card\n" + "".join(
        f"{at:03x}: {space[at:at + 16].hex(' ')}\n"
        for at in range(0, 4096, 16)))

    listing = run("lspci", "-nvv", "-F", tmp_path / "dump")

    for line in ("0207: 1af4:10f8", "64-bit, non-prefetchable",
                 "MSI: Enable- Count=1/8", "Express (v2) Endpoint", "FLReset+",
                 "Speed 32GT/s, Width x16", "ID=5746 Rev=0 Len=048"):
        assert line in listing
    assert space[0x108:0x148] == guest.call(
        vfu.READ, vfu.access(BAR0, 0, 64))[16:]


def test_what_is_the_cards_cannot_be_written(guest):
    for region, offset in (CONFIG, 0), (CONFIG, 0x100), (BAR0, 0), (BAR0, 4):
        before = guest.read(region, offset)
        guest.write(region, offset, before ^ 0xffffffff)
        assert guest.read(region, offset) == before
    guest.write(CONFIG, 0x10, 0xffffffff)
    assert guest.read(CONFIG, 0x10) == 0xffffc004


def test_commands_are_answered_with_interrupts(guest):
    # More than the kernel keeps completions for.
    assert all(guest.works() for _ in range(1000))

    guest.set_irqs(vfu.MSI, 0, 0, flags=vfu.TRIGGER_NONE)
    guest.post()
    wait_until(lambda: guest.answered, "the answer")
    assert guest.status == READY and not guest.interrupted(0)


@pytest.mark.parametrize("fabric", [["--msix"]], indirect=True)
def test_msix_in_place_of_msi(connect):
    guest = connect(Guest, 0, vfu.MSIX)

    assert guest.capability(PCI_CAP_MSIX)
    assert not guest.capability(PCI_CAP_MSI)
    assert guest.enable() == READY and guest.works()
    assert cards()[0]["interrupts"] == "MSI-X"


@pytest.mark.parametrize("fabric", [[], ["--msi"]], indirect=True)
def test_by_default_a_card_has_what_qemu_can_unplug(connect):
    guest = connect(Guest, 0, vfu.MSI)

    assert guest.capability(PCI_CAP_MSI)
    assert not guest.capability(PCI_CAP_MSIX)
    assert guest.enable() == READY and guest.works()
    assert cards()[0]["interrupts"] == "MSI"


def test_a_mapping_can_name_its_access_mode(connect):
    by_mmap, by_file_io = 3 | 4, 3 | 8
    guest = connect(Guest)
    guest.unmap(RAM_ADDR, RAM_SIZE)

    for flags in by_mmap, by_file_io:
        with refused(errno.EINVAL):
            guest.map(RAM_ADDR, RAM_SIZE, [], flags=flags)
    guest.map(0, PAGE, [guest.ram_fd], flags=by_file_io)
    guest.map(RAM_ADDR, RAM_SIZE, [guest.ram_fd], flags=by_mmap)

    assert cards()[0]["shared_memory"] == RAM_SIZE
    assert guest.enable() == READY and guest.works()


@pytest.mark.parametrize("fabric", [["star:3"]], indirect=True)
def test_cards_come_and_go_while_another_runs(connect, folder, weft):
    def hosts():
        return {card["name"]: card["description"] for card in cards()}

    other = connect(Guest, 1)
    assert other.enable() == connect(Guest, 0).enable() == READY
    first, second = hosts().values()
    spare, = {"host0", "host1", "host2"} - {first, second}

    assert run("weft", "card", "remove", "weft_0") == ""
    assert hosts() == {"weft_1": second}
    assert not (folder / "weft_0").exists()
    assert weft("link", "show", "weft_0").returncode == 1
    assert "weft_1" in run("weft", "map")

    added = json.loads(run("weft", "card", "add", spare, "--json"))
    assert added["socket"] == str(folder / "weft_0")
    assert run("weft", "card", "add", first).startswith("weft_2: GUID 0x")
    assert hosts() == {"weft_0": spare, "weft_1": second, "weft_2": first}
    for guest in connect(Guest, 0), connect(Guest, 2):
        assert guest.enable() == READY and guest.works()
    wait_until(lambda: links() == ["LinkUp"] * 3, "the links")
    assert other.works()


def test_a_scenario_takes_all_cards_out_and_adds_a_new_one(connect):
    run("weft", "fault", "play", "-", input="""weft-scenario 1
        0s card remove weft_0
        0s card remove weft_1
        0s node remove host0
        0s node add ca fresh
        0s card add fresh
        0s link add weft_0 switch0:1
    """)

    assert connect(Guest).enable() == READY
    wait_until(lambda: links() == ["LinkUp"], "the link")


@pytest.mark.parametrize("words, cause", [
    ("card add host0", "host0 is the card weft_0 already"),
    ("card add switch0", "no CA that a host can have"),
    ("card add disk", "no CA that a host can have"),
    ("card remove spare", "spare is no card"),
    ("card remove weft_7", "weft_7"),
    ("node remove weft_0", "'weft card remove' first"),
])
def test_what_cannot_come_or_go(fabric, weft, tmp_path, words, cause):
    (tmp_path / "disk").write_bytes(bytes(512))
    run("weft", "node", "add", "tca", "disk", "--disk", tmp_path / "disk")
    run("weft", "node", "add", "ca", "spare")

    done = weft(*words.split())

    assert done.returncode == 1 and cause in done.stderr
    assert len(cards()) == 2


def function_level_reset(guest):
    guest.write(CONFIG, guest.capability(PCI_CAP_EXPRESS) + 8, 0x8000, 2)


@pytest.mark.parametrize("take_away, status, errors", [
    (lambda guest: guest.call(vfu.RESET), 0, 0),
    (function_level_reset, 0, 0),
    (lambda guest: guest.write(BAR0, vfu.CONTROL, 0), 0, 0),
    (lambda guest: guest.write(CONFIG, vfu.PCI_COMMAND, vfu.MEMORY, 2),
     vfu.DMA_FAILED, 1),
    (lambda guest: guest.write(CONFIG, vfu.PCI_COMMAND, 0, 2),
     vfu.DMA_FAILED, 0),
    (lambda guest: guest.unmap(RAM_ADDR, RAM_SIZE), vfu.DMA_FAILED, 0),
    (lambda guest: guest.unmap(0, 0, flags=2), vfu.DMA_FAILED, 0),
], ids=["reset", "flr", "disable", "no-master", "off", "unmap", "unmap-all"])
def test_dma_ends_before_the_reply(guest, take_away, status, errors):
    take_away(guest)

    assert guest.status == status
    guest.post()
    assert links()[0] != "LinkUp"
    assert not guest.answered
    assert cards()[0]["dma_errors"] == errors

    guest.unmap(RAM_ADDR, RAM_SIZE)
    guest.map(RAM_ADDR, RAM_SIZE, [guest.ram_fd])
    assert guest.enable() == READY and guest.works()


def test_only_shared_writable_memory_is_in_reach(guest):
    guest.map(0, RAM_SIZE, [])
    guest.map(1 << 20, RAM_SIZE, [guest.ram_fd], flags=1)

    for addr in 0, 1 << 20, RAM_ADDR + RAM_SIZE - PAGE, RAM_ADDR - PAGE:
        assert guest.enable(addr) == vfu.QUEUE_FAILED
    assert guest.enable(command=vfu.MEMORY) == vfu.QUEUE_FAILED
    assert guest.enable() == READY
    guest.unmap(0, 2 << 20)
    assert guest.works()


def test_a_mapping_starts_at_its_offset(guest):
    guest.map(0, 4 * PAGE, [guest.ram_fd], offset=5 * PAGE)
    assert guest.enable(0) == READY

    guest.ram[5 * PAGE] = vfu.QUERY_CARD
    guest.ring()

    assert guest.interrupted()
    assert struct.unpack_from("<2xH8xI", guest.ram, 5 * PAGE) == (0, 1 << 31)


def test_a_truncated_memory_costs_one_card(guest):
    os.ftruncate(guest.ram_fd, 0)
    guest.ring()

    wait_until(lambda: guest.status == vfu.DMA_FAILED, "the card to fail")
    assert [(card["dma_errors"], card["shared_memory"])
            for card in cards()] == [(1, 0), (0, RAM_SIZE)]

    os.ftruncate(guest.ram_fd, RAM_SIZE)
    guest.map(RAM_ADDR, RAM_SIZE, [guest.ram_fd])
    assert guest.enable() == READY and guest.works()


def test_bad_mappings_are_refused(guest):
    ram = [guest.ram_fd]
    for number, arguments in [
            (errno.EINVAL, (0, 0, ram)),
            (errno.EINVAL, (1, PAGE, ram)),
            (errno.EINVAL, (2**64 - PAGE, 2 * PAGE, ram)),
            (errno.EINVAL, (0, RAM_SIZE, ram, PAGE)),
            (errno.EINVAL, (0, PAGE, ram, 2**64 - PAGE)),
            (errno.EINVAL, (0, PAGE, ram * 2)),
            (errno.EEXIST, (RAM_ADDR - PAGE, 2 * PAGE, ram)),
            (errno.ENOSPC, (1 << 40, 512 << 30, ram)),
            (errno.EMEDIUMTYPE, (0, PAGE, [guest.vector]))]:
        with refused(number):
            guest.map(*arguments)
    with refused(errno.EINVAL):
        guest.unmap(RAM_ADDR, PAGE)

    for page in range(63):
        guest.map(page * PAGE, PAGE, ram)
    with refused(errno.ENOSPC):
        guest.map(63 * PAGE, PAGE, ram)
    assert guest.works()


def test_lists_of_extents_take_bounded_memory(guest):
    def block(next_page, count):
        following = next_page and RAM_ADDR + next_page * PAGE
        return (struct.pack("<QI4x", following, count) +
                struct.pack("<QQ", RAM_ADDR, 1) * count)

    def register(key):
        return guest.command(vfu.CREATE_KEY, key,
                             struct.pack("<B15xQ", 1, 1) + block(4, 1))

    def fill():
        return next(key for key in range(2, 4000) if register(key)) - 2

    # A chain that never ends, and then one of 3,061 extents
    guest.ram[4 * PAGE:5 * PAGE] = block(4, 255)
    assert register(2) == vfu.NO_MEMORY
    for page in range(4, 16):
        guest.ram[page * PAGE:(page + 1) * PAGE] = block((page + 1) % 16, 255)

    keys = fill()
    assert 2**22 < keys * 3061 <= 2**23
    assert register(keys + 2) == vfu.NO_MEMORY
    assert guest.command(vfu.DESTROY_KEY, 2) == 0 and register(2) == 0
    assert guest.enable() == READY and fill() == keys


def test_bad_commands_are_refused(guest):
    for number, command, body in [
            (errno.EOPNOTSUPP, 0, b""),
            (errno.EOPNOTSUPP, 0xffff, b""),
            (errno.EOPNOTSUPP, vfu.VERSION, bytes(4)),
            (errno.EINVAL, vfu.DMA_MAP, bytes(31)),
            (errno.EINVAL, vfu.READ, vfu.access(1, 0, 4)),
            (errno.EINVAL, vfu.READ, vfu.access(CONFIG, 4093, 4)),
            (errno.EINVAL, vfu.READ, vfu.access(BAR0, 0, 4097)),
            (errno.EINVAL, vfu.READ, vfu.access(BAR0, 2**64 - 1, 2)),
            (errno.EINVAL, vfu.WRITE, vfu.access(BAR0, vfu.CONTROL, 4))]:
        with refused(number):
            guest.call(command, body)
    for arguments in [(vfu.MSI, 8, 1), (vfu.MSI, 1, 2**32 - 1), (3, 0, 0),
                      (vfu.MSIX, 0, 1), (vfu.MSI, 0, 2, [guest.vector])]:
        with refused(errno.EINVAL):
            guest.set_irqs(*arguments)
    assert guest.works()


@pytest.mark.parametrize("data, fds", [
    (vfu.HEADER.pack(7, vfu.RESET, 15, 0, 0), 0),
    (vfu.HEADER.pack(7, vfu.WRITE, 2**32 - 1, 0, 0), 0),
    (vfu.message(vfu.RESET, flags=vfu.REPLY), 0),
    (vfu.message(vfu.RESET), 9),
], ids=["short", "long", "reply", "descriptors"])
def test_bad_framing_ends_the_connection(guest, data, fds):
    socket.send_fds(guest.socket, [data], [guest.vector] * fds)

    with pytest.raises(EOFError):
        guest.reply(vfu.RESET)
    assert cards()[0]["state"] == "disabled"


def test_commands_may_come_in_pieces_and_want_no_reply(guest):
    write = vfu.access(BAR0, vfu.CONTROL, 4) + bytes(4)
    for byte in vfu.message(vfu.WRITE, write, vfu.NO_REPLY):
        guest.socket.send(bytes([byte]))

    assert guest.status == 0


def test_a_client_that_reads_nothing_holds_up_only_itself(guest):
    request = vfu.message(vfu.READ, vfu.access(CONFIG, 0, 4096))
    # Their replies are far more than a socket holds.
    guest.socket.sendall(request * 1000)

    assert links() == ["LinkUp", "LinkUp"]
    assert len({guest.reply(vfu.READ) for _ in range(1000)}) == 1
    assert guest.works()


def test_no_vector_can_make_the_fabric_wait(guest):
    os.eventfd_write(guest.vector, 2**64 - 2)
    unread, pipe = os.pipe2(os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while os.write(pipe, bytes(PAGE)):
            pass
    os.set_blocking(pipe, True)

    for vector in guest.vector, pipe:
        guest.set_irqs(vfu.MSI, 0, 1, [vector])
        guest.post()
        wait_until(lambda: guest.answered, "the answer")
        assert guest.status == READY
    os.close(unread)
    os.close(pipe)


def test_one_client_has_the_card_at_a_time(guest, connect):
    with refused(errno.EBUSY):
        connect(Client).greet()
    assert guest.works()

    guest.close()
    wait_until(lambda: not cards()[0]["connected"], "the hang-up")
    assert links()[0] != "LinkUp"
    client = connect(Client)
    with refused(errno.EINVAL):
        client.read(BAR0, 0)
    with refused(errno.EPROTONOSUPPORT):
        client.greet(major=1)

    successor = connect(Guest)
    assert successor.read(BAR0, vfu.ADMIN_ADDR, 8) == 0
    assert successor.enable() == READY and successor.works()


def test_clients_leave_nothing_behind(fabric, connect):
    before = holdings(fabric)
    for _ in range(20):
        guest = connect(Guest)
        guest.enable()
        guest.call(vfu.DEVICE_INFO, bytes(16), [guest.ram_fd] * 8)
        socket.send_fds(guest.socket, [b"half"], [guest.ram_fd] * 8)
        assert holdings(fabric)[1] == 1
        guest.close()
        wait_until(lambda: holdings(fabric) == before, "the clean-up")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_the_fabrics_end_resets_no_connection(folder, spawn, number):
    fabric = spawn("weft", "up", "--vfio-user", folder)
    fabric.wait_for("The fabric is up")
    with contextlib.closing(Guest(folder / "weft_0")) as guest:
        os.kill(fabric.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, fabric.pid, os.WSTOPPED)
        # More than the fabric serves in the turn in which it is told to end.
        guest.socket.sendall(vfu.message(vfu.RESET) * 100)
        os.killpg(fabric.pid, number)
        fabric.kill(signal.SIGCONT)

        errors = []
        for _ in range(100):
            try:
                guest.reply(vfu.RESET)
            except OSError as error:
                errors.append(error.errno)
        assert set(errors) == {errno.ENODEV}
        with pytest.raises(EOFError):
            guest.reply(vfu.RESET)


def test_status_says_what_a_card_waits_for(folder, connect, weft):
    connect(Client, 1).greet()

    assert re.search(rf'weft_0 "host0" at {folder}/weft_0\n  No virtual '
                     r"machine.*\nweft_1 .*\n.*share=on",
                     weft("status").stdout)


def test_it_needs_no_root_and_keeps_its_sockets_private(weft):
    user = {} if os.geteuid() else {"user": 65534, "group": 65534}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        os.chown(home, user.get("user", -1), -1)
        # The checkout may be in a home folder that others cannot enter.
        program = shutil.copy(shutil.which("weft"), home)
        options = {"cwd": home, "env": {"WEFT_SOCKET": f"{home}/control"},
                   **user}

        run(program, "up", "--vfio-user", "cards", "--detach", **options)
        try:
            card = home / "cards/weft_0"
            assert stat.S_IMODE(card.stat().st_mode) == 0o600
            with contextlib.closing(Guest(card)) as guest:
                assert guest.enable() == READY and guest.works()
        finally:
            run(program, "down", **options)
        assert not card.exists()


@pytest.mark.parametrize("arguments, cause", [
    (["--vfio-user", "{}"], "another fabric offers a card at"),
    (["--vfio-user", "{}/no/such"], "cannot make the folder"),
    (["--vfio-user", "{}/" + "x" * 100], "name too long"),
    (["--vfio-user", "{}/more", "star:130", "--attach", "129"], "at most 128"),
    (["--vfio-user", "{}", "--sim"], "--sim has no cards"),
    (["--msi"], "goes with --vfio-user"),
])
def test_bad_options_get_one_line(fabric, folder, weft, arguments, cause):
    done = weft("up", *(word.format(folder) for word in arguments),
                env={"WEFT_SOCKET": str(folder / "second")})

    assert done.returncode in (1, 2)
    line, = done.stderr.splitlines()
    assert cause in line
    assert (folder / "weft_0").is_socket()


def test_the_heir_is_forked_before_a_topology_can_start_threads(folder, spawn):
    """A disk's thread could hold a lock that the child then waits for."""
    fabric = spawn("weft", "up", "--vfio-user", folder, "/dev/stdin",
                   stdin=subprocess.PIPE)
    tasks = Path(f"/proc/{fabric.pid}/task")
    children = tasks / f"{fabric.pid}/children"
    heir = int(fabric.wait_until(children.read_text, "the heir"))
    wait_until(lambda: "heir" in Path(f"/proc/{heir}/comm").read_text())
    assert len(list(tasks.iterdir())) == 1

    fabric.popen.stdin.close()
    assert fabric.wait() == 1
    assert not Path(f"/proc/{heir}").exists()
