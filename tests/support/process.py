# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running programs, and waiting for things to happen."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Optional, TypeVar

T = TypeVar("T")
DEADLINE = 60.0


def wait_until(condition: Callable[[], Optional[T]], what: str = "",
               timeout: float = DEADLINE) -> T:
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


def _environment(extra: Optional[dict[str, str]]) -> Optional[dict[str, str]]:
    return {**os.environ, **extra} if extra else None


def attempt(*command: object, timeout: float = DEADLINE,
            env: Optional[dict[str, str]] = None,
            **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a program that may fail. env adds to the environment."""
    return subprocess.run([str(word) for word in command], timeout=timeout,
                          env=_environment(env), capture_output=True,
                          encoding="utf-8", errors="replace", **options)


def run(*command: object, **options: Any) -> str:
    """Runs a program that must succeed, and returns its standard output."""
    done = attempt(*command, **options)
    assert done.returncode == 0, (
        f"{shlex.join(done.args)} exited with {done.returncode}:\n"
        f"{done.stdout}{done.stderr}")
    return done.stdout


class Process:
    """A program in the background, with both its streams in `output`."""

    def __init__(self, *command: object,
                 env: Optional[dict[str, str]] = None, **options: Any):
        words = [str(word) for word in command]
        self.name = shlex.join(words)
        self._log = open(os.memfd_create("output"), "ab")
        options.setdefault("stdin", subprocess.DEVNULL)
        self.popen = subprocess.Popen(
            words, env=_environment(env), stdout=self._log, stderr=self._log,
            start_new_session=True, **options)
        self.pid = self.popen.pid

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def __del__(self) -> None:
        self._log.close()

    @property
    def output(self) -> str:
        path = Path(f"/proc/self/fd/{self._log.fileno()}")
        return path.read_text(errors="replace")

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    def wait_until(self, condition: Callable[[], Optional[T]], what: str,
                   timeout: float = DEADLINE) -> T:
        """Like wait_until(), but gives up as soon as the program ends."""
        def check() -> Optional[T]:
            running = self.running
            value = condition()
            assert value or running, (
                f"{self.name} ended before {what}:\n{self.output}")
            return value

        try:
            return wait_until(check, what, timeout)
        except TimeoutError as error:
            raise TimeoutError(
                f"{error}; {self.name} said:\n{self.output}") from None

    def wait_for(self, pattern: str,
                 timeout: float = DEADLINE) -> "re.Match[str]":
        """Waits until the output matches."""
        return self.wait_until(lambda: re.search(pattern, self.output, re.M),
                               repr(pattern), timeout)

    def wait_listening(self, port: int) -> None:
        """Waits until its network namespace has a listener on a TCP port."""
        listener = re.compile(rf":{port:04X} 0+:0000 0A ")
        tables = Path(f"/proc/{self.pid}/net")
        self.wait_until(
            lambda: any(listener.search(table.read_text())
                        for table in tables.glob("tcp*")),
            f"a listener on port {port}")

    def wait_cm_listening(self) -> None:
        """Waits until the program listens through the RDMA CM."""
        self.wait_until(
            lambda: re.search(rf"state LISTEN .*pid {self.pid} ",
                              run("rdma", "resource", "show", "cm_id")),
            "an RDMA CM listener")

    def wait(self, timeout: float = DEADLINE) -> int:
        """Waits for the end, and returns the exit status."""
        self.wait_until(lambda: not self.running, "its end", timeout)
        return self.popen.returncode

    def finish(self, timeout: float = DEADLINE) -> str:
        """Waits for a successful end, and returns the output."""
        status = self.wait(timeout)
        assert status == 0, f"{self.name} exited with {status}:\n{self.output}"
        return self.output

    def kill(self, number: int = signal.SIGKILL) -> None:
        """Signals the program and its children, and waits for its end."""
        if self.running:
            os.killpg(self.pid, number)
            self.popen.wait(DEADLINE)
