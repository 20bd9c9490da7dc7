# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
A fabric without a guest: `weft up --sim`, and stock tools under libumad2sim.

A test module gets the fixture with: pytest_plugins = ["support.sim"]
"""

import itertools
import json
import os
import re
import signal
import subprocess
import sysconfig
import tempfile
from contextlib import ExitStack, chdir
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, Iterator, Sequence, Union, cast
from unittest.mock import patch

import pytest

from support.opensm import Opensm
from support.port import Port
from support.process import DEADLINE, Process, attempt, run

PRELOAD = (f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
           "/umad2sim/libumad2sim.so")
_numbers = itertools.count()


class Seat:
    """A place at which programs run: NODE, NODE:PORT, or the first node."""

    def __init__(self, sim: "Sim", name: str):
        self.sim = sim
        self.env = {
            **sim.env, "LD_PRELOAD": PRELOAD,
            # The library has to come before a sanitizer's, and leaks.
            "ASAN_OPTIONS":
                "exitcode=99:verify_asan_link_order=0:detect_leaks=0",
            **({"SIM_HOST": name} if name else {})}

    def _options(self, options: dict[str, Any]) -> dict[str, Any]:
        """The library makes a folder in the current one."""
        return {"cwd": self.sim.directory, **options,
                "env": {**self.env, **options.get("env", {})}}

    def run(self, *command: object, **options: Any) -> str:
        return run(*self.sim.within, *command, **self._options(options))

    def attempt(self, *command: object,
                **options: Any) -> "subprocess.CompletedProcess[str]":
        return attempt(*self.sim.within, *command, **self._options(options))

    def spawn(self, *command: object, **options: Any) -> Process:
        """Starts a program that ends with the fabric at the latest."""
        process = Process(*self.sim.within, *command, **self._options(options))
        self.sim.programs.append(process)
        return process

    def fields(self, *command: object) -> dict[str, str]:
        """The "Name:....value" lines of smpquery and perfquery."""
        return dict(re.findall(r"^(\w[^:\n]*):\.+(.*)$", self.run(*command),
                               re.M))

    def _ibstat(self, name: str) -> str:
        return str(re.findall(rf"\t{name}: (.*)", self.run("ibstat"))[0])

    @property
    def guid(self) -> int:
        return int(self._ibstat("Port GUID"), 16)

    @property
    def lid(self) -> int:
        return int(self._ibstat("Base lid"))

    @property
    def state(self) -> str:
        return self._ibstat("State")

    def start_sm(self, *arguments: object, config: str = "",
                 wait: bool = True) -> Opensm:
        port = cast(Port, SimpleNamespace(guid=self.guid))
        with patch.dict(os.environ, self.env), chdir(self.sim.directory):
            sm = Opensm(port, *arguments, config=config)
        self.sim.programs.append(sm)
        if wait:
            sm.wait_up()
        return sm


class Sim(Process):
    """
    topology is a shape, a path, or a file's text. With ibsim, that program
    runs in Weft's place. No subnet manager runs until Seat.start_sm().
    within is a command that runs the rest in a network namespace.
    """

    def __init__(self, topology: Union[str, Path], *options: object,
                 ibsim: bool = False, within: Sequence[object] = ()):
        self.within = within
        self._directory = tempfile.TemporaryDirectory(prefix="sim-")
        self.directory = Path(self._directory.name)
        self.programs: list[Process] = []
        self._is_ibsim = ibsim
        self.env = {"IBSIM_SOCKNAME": f"test{os.getpid()}-{next(_numbers)}",
                    "WEFT_SOCKET": str(self.directory / "control")}
        if "\n" in str(topology):
            (self.directory / "fabric.net").write_text(str(topology))
            topology = self.directory / "fabric.net"
        command = ("ibsim", "-s") if ibsim else ("weft", "up", "--sim")
        super().__init__(*within, *command, *options, topology, env=self.env,
                         stdin=subprocess.PIPE)
        try:
            self.wait_for("sim> ")
        except BaseException:
            self.kill()
            raise

    def at(self, name: str = "") -> Seat:
        return Seat(self, name)

    def weft(self, *arguments: object) -> str:
        """Runs a command, such as `weft link`, on this fabric."""
        return run("weft", *arguments, env=self.env)

    def status(self) -> Any:
        return json.loads(self.weft("status", "--json"))

    def console(self, command: str, timeout: float = DEADLINE) -> str:
        """Runs one console command, and returns what it printed."""
        assert self.popen.stdin
        start = len(self.output)
        self.popen.stdin.write(f"{command}\n".encode())
        self.popen.stdin.flush()
        self.wait_until(lambda: "sim> " in self.output[start:], "the prompt",
                        timeout)
        return self.output[start:].partition("sim> ")[0]

    def __enter__(self) -> "Sim":
        return self

    def __exit__(self, *_: object) -> None:
        """A clean stop is part of every test: sanitizers report then."""
        for program in reversed(self.programs):
            program.kill()
        self.kill(signal.SIGTERM)
        assert self.popen.stdin
        self.popen.stdin.close()
        self._directory.cleanup()
        assert self._is_ibsim or self.popen.returncode == 0, self.output


@pytest.fixture
def start_sim() -> Iterator[Callable[..., Sim]]:
    """Takes the arguments of Sim."""
    with ExitStack() as stack:
        yield lambda *args, **more: stack.enter_context(Sim(*args, **more))
